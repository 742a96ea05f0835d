/* The results file. Each piece is on disk before the next step starts, so a hang or a crash of the
 * machine leaves all that came before it. */
#ifndef TESTS_HARDWARE_RESULTS_H
#define TESTS_HARDWARE_RESULTS_H

#include <stddef.h>

void results_open(const char *path);

/* From now on, this folder's path is written as `name`. Those given first are replaced first. */
void results_hide_folder(const char *folder, const char *name);

/* Writes to the file and to standard output. The names of the user and the host are left out, and
 * of a path outside the system's folders, all but its last part. */
__attribute__((format(printf, 1, 2))) void results_add(const char *format, ...);

/* The same for what a program printed: indented, and cut short after about `limit` bytes. */
void results_quote(const char *text, size_t limit);

#endif
