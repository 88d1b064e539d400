// An app that was linked with an older libsgx_urts.a gets today's monitor and cell, and expects these.
#include "abi/monitor.h"

#include <gtest/gtest.h>

namespace {

TEST(ReleasedProtocol, KeepsItsNumberAndLayout) {
    EXPECT_EQ(NSGX_MONITOR_PROTOCOL, 1);
    const nsgx_area area{.base = 0, .slot_count = 4, .slot_size = 0x20000, .shared_heap_size = 0x1000};
    EXPECT_EQ(nsgx_buffer_base(&area), 0x32000U);
    EXPECT_EQ(nsgx_slot_base(&area, 1), 0x62000U);
    EXPECT_EQ(nsgx_area_end(&area), 0xc3000U);
    EXPECT_EQ(NSGX_MAILBOX_SIZE, 0x300U);
    EXPECT_EQ(NSGX_WINDOW_SIZE, 0x4400000U);
    EXPECT_EQ(sizeof(nsgx_monitor_request), 0x460U);
    EXPECT_EQ(sizeof(nsgx_monitor_reply), 0x398U);
    EXPECT_EQ(sizeof(nsgx_quote_reply), 0x1fd0U);
    EXPECT_EQ(sizeof(nsgx_plan), 0x68U);
    EXPECT_EQ(sizeof(nsgx_region), 0x20U);
    EXPECT_EQ(sizeof(nsgx_mailbox), 0x300U);
    EXPECT_EQ(offsetof(nsgx_mailbox, values), 0x18U);
    EXPECT_EQ(offsetof(nsgx_mailbox, to_app), 0x8U);
    EXPECT_EQ(offsetof(nsgx_mailbox, to_cell), 0U);
    EXPECT_EQ(offsetof(nsgx_mailbox, registers), 0x100U);
    EXPECT_EQ(offsetof(nsgx_mailbox, ranges), 0x100U);
}

} // namespace
