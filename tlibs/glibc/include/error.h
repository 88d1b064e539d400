/* glibc's way to report an error: the program's name, the text, the error in words, and exit unless status is
 * 0. */
#ifndef _ERROR_H
#define _ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((__format__(__printf__, 3, 4))) void error(int status, int number, const char *format, ...);
__attribute__((__format__(__printf__, 5, 6))) void error_at_line(int status, int number, const char *file,
                                                                 unsigned line, const char *format, ...);

extern unsigned error_message_count;
extern int error_one_per_line;
extern void (*error_print_progname)(void);

#ifdef __cplusplus
}
#endif

#endif
