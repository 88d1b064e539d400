#include "where_t.h"

// __FILE__ could carry the name of a folder into MRENCLAVE.
void describe(void) {
    int number = 7;
    print(__FILE__, &number);
}
