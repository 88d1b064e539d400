#include "cases.h"

#include <atomic>
#include <future>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace {

std::atomic<int> constructed, destroyed;

struct Tracked {
    Tracked() {
        std::this_thread::sleep_for(1ms);
        constructed++;
    }
    ~Tracked() { destroyed++; }
    int uses = 0;
};

template <typename Function>
void run_in_threads(Function function) {
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread(function);
    for (std::thread &thread : threads)
        thread.join();
}

} // namespace

CASE(thread_locals_are_destroyed_before_join_returns) {
    for (int round = 1; round <= 3; round++) {
        run_in_threads([] {
            thread_local Tracked own;
            EXPECT(own.uses++ == 0);
        });
        EXPECT(constructed == 4 * round && destroyed == 4 * round);
    }
}

CASE(a_static_is_constructed_once_and_locks_exclude) {
    std::shared_mutex mutex;
    std::recursive_mutex nested;
    int total = 0;
    run_in_threads([&] {
        static Tracked shared;
        for (int i = 0; i < 5000; i++) {
            std::scoped_lock lock(mutex, nested);
            std::lock_guard again(nested);
            total = ++shared.uses;
        }
    });
    EXPECT(constructed == 1 && total == 20000);
}

CASE(futures_carry_exceptions_and_time_out) {
    std::promise<void> go;
    auto result = std::async(std::launch::async, [ready = go.get_future()] {
        ready.wait();
        throw std::domain_error("from afar");
    });
    EXPECT(result.wait_for(2ms) == std::future_status::timeout);
    go.set_value();
    bool caught = false;
    try {
        result.get();
    } catch (const std::domain_error &) {
        caught = true;
    }
    EXPECT(caught);
}
