/* Intel's other name for <limits.h>. */
#include <limits.h>
