/* Intel's other name for <stdint.h>. */
#include <stdint.h>
