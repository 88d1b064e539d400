#ifdef _GNU_SOURCE
#ifdef __cplusplus
extern "C" {
#endif

/* Choose which FE_ exceptions trap. Each returns those that did before the call. */
int feenableexcept(int exceptions);
int fedisableexcept(int exceptions);
int fegetexcept(void);

#ifdef __cplusplus
}
#endif
#endif
