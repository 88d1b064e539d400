/* Older names that Intel's C library and glibc have. */
#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
#ifdef __cplusplus
extern "C" {
#endif

/* lgamma, not tgamma. */
double gamma(double);
float gammaf(float);
long double gammal(long double);
double gamma_r(double, int *);
float gammaf_r(float, int *);
long double gammal_r(long double, int *);

/* remainderl. */
long double dreml(long double, long double);

int finitel(long double);
int isinff(float);
int isinfl(long double);
int isnanf(float);
int isnanl(long double);

#ifdef __cplusplus
}
#endif
#endif
