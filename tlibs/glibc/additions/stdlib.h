#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
unsigned arc4random(void);
unsigned arc4random_uniform(unsigned);
void arc4random_buf(void *, size_t);
#endif
#ifdef _GNU_SOURCE
char *canonicalize_file_name(const char *);
#endif
