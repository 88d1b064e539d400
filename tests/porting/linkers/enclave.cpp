#include "seven.hpp"
#include "where_t.h"

void describe() {
    int number = seven();
    print(__FILE__, &number);
}
