// A compartment in C++.
#include "house_t.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace {

std::vector<std::string> words{"from a constructor, and long enough for the heap"};

struct Increment {
    int &value;
    ~Increment() { value++; }
};

} // namespace

int count_words(const char *text) {
    words.emplace_back();
    for (const char letter : std::string(text)) {
        if (letter == ' ')
            words.emplace_back();
        else
            words.back() += letter;
    }
    return static_cast<int>(words.size());
}

int catch_own_exception(int value) {
    try {
        const Increment on_unwinding{value};
        return static_cast<int>(words.at(words.size()).size());
    } catch (const std::logic_error &) {
        return value;
    }
}

void throw_uncaught() {
    throw std::runtime_error("nobody catches this");
}
