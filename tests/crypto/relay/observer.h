/* Watches what a relayed call does with the heap and the stack. The enclave is linked with
 * --wrap=malloc,--wrap=free. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void begin_observing(void);
void end_observing(void);

/* From now on, counts the freed blocks and the abandoned stacks that hold these 16 bytes. */
void watch_for(const uint8_t secret[16]);
uint32_t sightings(void);

/* Adds the copies that the enclave's zero-initialized variables hold now. */
void search_statics(void);

/* Careless handling of the watched bytes, to show that it is seen. */
void leave_on_stack(void);
void leave_on_heap(void);
void leave_in_statics(void);

/* Makes the next call's allocation of that number fail, counting from 1. */
void fail_allocation(uint32_t number);

/* Blocks that relayed calls have allocated and not freed. */
int32_t live_blocks(void);

/* The most bytes that those blocks have held at once, and a bound past which allocations fail. */
size_t peak_heap(void);
void limit_heap(size_t size);
