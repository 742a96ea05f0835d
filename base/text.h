/* Texts on the heap, for the command. The caller frees each; running out of memory ends it. */
#ifndef GPUZONE_BASE_TEXT_H
#define GPUZONE_BASE_TEXT_H

#include "base/allocate.h"

#include <stdarg.h>

__attribute__((format(printf, 1, 2), returns_nonnull)) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *text_format_list(const char *format,
                                                                              va_list arguments);

/* Lengthens `*text`, which starts as NULL, by one more item, with the separator between items. */
__attribute__((format(printf, 3, 4))) void text_append(char **text, const char *separator,
                                                       const char *format, ...);

bool ends_with(const char *text, const char *ending);

/* A formatted path that lasts until the end of the enclosing block, and is not to be freed. One
 * that does not fit is cut, but is then still too long for the system to accept. */
enum { PATH_TEXT_SIZE = 4096 + 32 };
#define PATH_OF(...) path_format((char[PATH_TEXT_SIZE]){0}, __VA_ARGS__)
__attribute__((format(printf, 2, 3))) char *path_format(char *buffer, const char *format, ...);

/* What follows the last slash, if there is one. */
const char *path_name(const char *path);

/* Owns its texts. Starts as zero. */
struct text_list {
    char **items;
    size_t count;
    size_t capacity;
};

/* Takes the text, and returns it. */
char *text_list_add(struct text_list *list, char *text);
#define text_list_format(list, ...) text_list_add(list, text_format(__VA_ARGS__))
/* The pieces between any of the separators, less the empty ones. */
struct text_list text_split(const char *text, const char *separators);
void text_list_free(struct text_list *list);

#endif
