#include "seven.hpp"

#include <cstdio>

int main() {
    return std::printf("%s %d\n", __FILE__, seven()) < 0;
}
