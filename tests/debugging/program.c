#include <stdio.h>

int main(int argc, char **argv) {
    int *volatile nowhere = NULL;
    printf("hello %s\n", argv[argc - 1]); /* greeting */
    if (argc > 2)
        *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference): null */
    return 3;         /* end */
}
