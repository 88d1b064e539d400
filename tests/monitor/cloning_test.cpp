// Copies of an enclave under the service, and what their user is charged for them.
#include "fixture.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>

namespace {

using Limits = Service;

TEST_F(Limits, CountCopiesAsEnclavesAndTheirSnapshotOnce) {
    start({"--max-memory", "64M", "--max-enclaves", "5"});
    std::filesystem::copy(NSGX_ENCLAVE_SOCIABLE_TENANT, folder / "sociable");
    chmod((folder / "sociable").c_str(), 0644);
    // Twice, since all of it must come back when the app exits without destroying anything.
    for (int app = 0; app < 2; app++) {
        as_user(alice, [&] {
            sgx_enclave_id_t original = 0, copy = 0;
            ASSERT_EQ(
                sgx_create_enclave((folder / "sociable").c_str(), 0, nullptr, nullptr, &original, nullptr),
                SGX_SUCCESS);
            ASSERT_EQ(touch_heap(original, 24 * mebibyte), SGX_SUCCESS);
            for (int count = 0; count < 4; count++)
                ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);
            EXPECT_EQ(level_of(copy), NSGX_LEVEL_SERVICE);
            EXPECT_EQ(try_call(copy), SGX_SUCCESS);
            EXPECT_EQ(nsgx_clone_enclave(original, &copy), SGX_ERROR_OUT_OF_EPC);
            ASSERT_EQ(sgx_destroy_enclave(copy), SGX_SUCCESS);

            // 24 stored and 24 more touched leave no room to store those, and the enclave lives on.
            ASSERT_EQ(touch_heap(original, 24 * mebibyte), SGX_SUCCESS);
            testing::internal::CaptureStderr();
            EXPECT_EQ(nsgx_clone_enclave(original, &copy), SGX_ERROR_OUT_OF_EPC);
            EXPECT_PRED_FORMAT2(IsSubstring, "snapshot does not fit", testing::internal::GetCapturedStderr());
            EXPECT_EQ(try_call(original), SGX_SUCCESS);
        });
        ASSERT_TRUE(
            test::eventually([&] { return cells().empty() && status_of(service->pid(), "Threads") == 1; }));
    }
}

TEST_F(Limits, LeaveTheHeapWholeWhenAFirstSnapshotDoesNotFit) {
    start({"--max-memory", "48M"});
    constexpr size_t size = 20 * mebibyte, pages = size / NSGX_PAGE_SIZE;
    const Enclave original(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    ASSERT_EQ(touch_heap(original, size), SGX_SUCCESS);
    ASSERT_EQ(fill_statics(original, 1), SGX_SUCCESS);
    sgx_enclave_id_t copy = 0;
    ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_ERROR_OUT_OF_EPC);
    EXPECT_EQ(cells().size(), 1U);
    EXPECT_EQ(value_of(add_to_heap, original, size, 1), 2 * pages);

    // There is room only if the first attempt has left nothing behind, and the heap is not stored twice.
    ASSERT_EQ(fill_statics(original, 0), SGX_SUCCESS);
    ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);
    EXPECT_EQ(value_of(add_to_heap, copy, mebibyte, 0), 2 * mebibyte / NSGX_PAGE_SIZE);
    sgx_destroy_enclave(copy);
}

TEST_F(Limits, GiveBackWhatACloneableEnclaveHasFreed) {
    start({"--max-memory", "64M"});
    const Enclave first(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release),
        second(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    const auto has_room = [&] { return value_of(offer_region, second, 40 * mebibyte) == SGX_SUCCESS; };
    ASSERT_EQ(touch_heap(first, 40 * mebibyte), SGX_SUCCESS);
    // Freeing asks the monitor for the file, which it first charges in full.
    ASSERT_EQ(free_heap(first), SGX_SUCCESS);
    EXPECT_TRUE(test::eventually(has_room));
}

TEST_F(Limits, ChargeNothingForTheHolesInAClonedHeap) {
    start({"--max-memory", "32M"});
    const Enclave original(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    ASSERT_EQ(touch_heap_sparsely(original, 100 * mebibyte, mebibyte), SGX_SUCCESS);
    for (int round = 0; round < 3; round++) {
        sgx_enclave_id_t copy = 0;
        ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);
        EXPECT_EQ(value_of(add_to_heap, copy, 3 * mebibyte, 0), 3U);
        sgx_destroy_enclave(copy);
        ASSERT_EQ(try_call(original), SGX_SUCCESS);
    }
}

TEST_F(Limits, HideThePageMapFromACellWhichThenComparesItsPages) {
    start();
    constexpr size_t size = 8 * mebibyte, pages = size / NSGX_PAGE_SIZE;
    const Enclave original(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(cells().at(0)) + "/fd/" +
                                         std::to_string(NSGX_PAGE_MAP_FD)));
    ASSERT_EQ(touch_heap(original, size), SGX_SUCCESS);
    for (size_t round = 0; round < 3; round++) {
        sgx_enclave_id_t copy = 0;
        ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);
        EXPECT_EQ(value_of(add_to_heap, original, size / 8, 1), (2 + round) * pages / 8);
        EXPECT_EQ(value_of(add_to_heap, copy, size, 0), pages + round * pages / 8);
        sgx_destroy_enclave(copy);
    }
}

TEST_F(Limits, NameTheLimitThatAFirstCopyMeets) {
    start({"--max-enclaves", "2"});
    const Enclave original(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    sgx_enclave_id_t copy = 0;
    {
        const Enclave other(tenant, test::release);
        testing::internal::CaptureStderr();
        EXPECT_EQ(nsgx_clone_enclave(original, &copy), SGX_ERROR_OUT_OF_EPC);
        EXPECT_PRED_FORMAT2(IsSubstring, "at most 2 enclaves", testing::internal::GetCapturedStderr());
    }
    ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);
    EXPECT_EQ(try_call(copy), SGX_SUCCESS);
    sgx_destroy_enclave(copy);
}

TEST_F(Limits, CountACellThatAwaitsASnapshotAndEndItIfNoneComes) {
    start({"--max-enclaves", "2"});
    RawClient client(socket);
    const int original = client.load(NSGX_ENCLAVE_SOCIABLE_TENANT);
    for (int reply = 0; reply < 2; reply++)
        ASSERT_EQ(RawClient::receive(original).status, SGX_SUCCESS);

    const std::pair<uint32_t, const char *> sequels[] = {
        {NSGX_MONITOR_CLONE, "no snapshot"}, {NSGX_MONITOR_PREPARE_CLONE, "destroyed"}, {0, "destroyed"}};
    for (const auto &[kind, cause] : sequels) {
        nsgx_monitor_request request{};
        request.kind = NSGX_MONITOR_PREPARE_CLONE;
        request.image_address = 1UL << 41;
        request.area.base = 1UL << 42;
        const int channel = client.open_channel();
        ASSERT_TRUE(RawClient::send(channel, &request, sizeof request));
        ASSERT_TRUE(test::eventually([&] { return cells().size() == 2; }));
        expect_refusal(SGX_ERROR_OUT_OF_EPC, "at most 2 enclaves");

        request.kind = kind;
        ASSERT_TRUE(kind ? RawClient::send(channel, &request, sizeof request)
                         : shutdown(channel, SHUT_WR) == 0);
        EXPECT_PRED_FORMAT2(IsSubstring, cause, RawClient::receive(channel).text);
        EXPECT_EQ(cells().size(), 1U);
    }
}

TEST_F(Limits, LetNoAppCopyAnothersEnclave) {
    start();
    const Enclave original(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    const std::string maps = test::read_file("/proc/self/maps");
    const uint64_t buffer = std::stoull(maps.substr(maps.rfind('\n', maps.find("nsgx-buffer"))), nullptr, 16);
    sgx_enclave_id_t copy = 0;
    ASSERT_EQ(nsgx_clone_enclave(original, &copy), SGX_SUCCESS);

    const nsgx_area four_slots{0, 4, 0, 0};
    nsgx_monitor_request request{};
    request.kind = NSGX_MONITOR_CLONE;
    request.image_address = buffer - nsgx_buffer_base(&four_slots);
    request.area.base = 1UL << 41;
    ASSERT_EQ(request.image_address % NSGX_CELL_CODE_SIZE, 0U);

    RawClient client(socket);
    const int channel = client.open_channel();
    ASSERT_TRUE(RawClient::send(channel, &request, sizeof request));
    EXPECT_PRED_FORMAT2(IsSubstring, "no such enclave", RawClient::receive(channel).text);
    sgx_destroy_enclave(copy);
}

} // namespace
