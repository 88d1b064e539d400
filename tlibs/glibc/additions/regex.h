int regcomp(regex_t *__restrict, const char *__restrict, int) __asm__("__tlibc_regcomp");
int regexec(const regex_t *__restrict, const char *__restrict, size_t, regmatch_t *__restrict,
            int) __asm__("__tlibc_regexec");
