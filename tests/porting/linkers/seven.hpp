// What depends on how a linker lays things out: constructors, thread-local data and the unwinder's tables.
#pragma once

#include <typeinfo>

struct Number {
    explicit Number(int start) : value(start) {}
    virtual ~Number() = default;
    int value;
};

static Number constructed(3);
static thread_local Number per_thread(4);

static int seven() {
    try {
        throw Number(constructed.value + per_thread.value);
    } catch (const Number &caught) {
        return typeid(caught) == typeid(Number) ? caught.value : 0;
    }
}
