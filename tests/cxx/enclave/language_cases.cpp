// What the compiler needs from the run-time library.
#include "cases.h"

#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <typeinfo>

extern "C" size_t get_heap_size();

namespace {

struct Shape {
    virtual ~Shape() = default;
};
struct Named {
    virtual ~Named() = default;
    std::string name = "circle";
};
struct Circle : Shape, Named {};

struct Counter {
    int &count;
    ~Counter() { count++; }
};

void throw_from_depth(int depth, int &destroyed) {
    Counter counter{destroyed};
    if (depth == 0)
        throw std::out_of_range("the bottom");
    throw_from_depth(depth - 1, destroyed);
}

const std::string built_before_the_first_ecall(40, 'x');

} // namespace

CASE(exceptions_unwind_the_stack) {
    int destroyed = 0;
    std::exception_ptr kept;
    try {
        throw_from_depth(9, destroyed);
    } catch (const std::logic_error &) {
        kept = std::current_exception();
    }
    EXPECT(destroyed == 10 && kept);
    try {
        std::rethrow_exception(kept);
    } catch (const std::exception &error) {
        EXPECT(error.what() == std::string("the bottom") && typeid(error) == typeid(std::out_of_range));
    }
}

CASE(types_are_known_at_run_time) {
    std::unique_ptr<Shape> shape(new Circle), plain(new Shape);
    EXPECT(dynamic_cast<Named &>(*shape).name == "circle" && !dynamic_cast<Named *>(plain.get()));
}

CASE(static_objects_are_constructed) {
    static const std::string on_first_use = built_before_the_first_ecall + "y";
    EXPECT(on_first_use.size() == 41);
}

CASE(new_honours_alignment) {
    struct alignas(256) Aligned {
        char byte;
    };
    auto first = std::make_unique<Aligned>(), second = std::make_unique<Aligned>();
    volatile uintptr_t addresses =
        reinterpret_cast<uintptr_t>(first.get()) | reinterpret_cast<uintptr_t>(second.get());
    EXPECT(addresses % 256 == 0);
}

CASE(bad_alloc_is_thrown_with_no_byte_left) {
    static void *volatile block;
    for (size_t size = get_heap_size(); size > 0; size /= 2)
        do
            block = operator new(size, std::nothrow);
        while (block);
    bool caught = false;
    try {
        block = operator new(1);
    } catch (const std::bad_alloc &) {
        caught = true;
    }
    EXPECT(caught);
}

CASE(fatal_uncaught_exception) {
    throw std::invalid_argument("nobody catches this");
}
