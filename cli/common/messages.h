/* The command's messages, and the ways that every subcommand words a text. */
#ifndef GPUZONE_CLI_COMMON_MESSAGES_H
#define GPUZONE_CLI_COMMON_MESSAGES_H

#include "analysis/common.h"
#include "base/text.h"

#include <stdio.h>

/* One line on stderr. Whatever in it could steer a terminal, or is not UTF-8, shows as \xNN. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
/* Has the calling thread's say() keep its latest message in `*text`, which the caller frees, and
 * print nothing. NULL ends that. */
void say_into(char **text);
/* The text as say() would show it. The caller frees it. */
char *plain_text(const char *text);

/* With lines of at most `width` bytes where spaces allow, and all but the first indented by
 * `indent` more. The caller frees it. */
char *wrapped_text(const char *text, size_t width, int indent);

/* As one word of a shell command that is not taken for an option. The caller frees it. */
char *shell_word(const char *path);

/* What to print around a word. Both are empty unless the stream is a terminal that has colour,
 * and NO_COLOR is unset or empty. */
struct paint {
    const char *on;
    const char *off;
};
enum color { COLOR_RED, COLOR_YELLOW, COLOR_GREEN };
struct paint paint_on(FILE *stream, enum color color);

struct number_text {
    char text[32];
};

/* A finite number as scripts get it: the shorter of two forms, if that reads back the same. */
struct number_text double_text(double value);

/* The ending of a regular plural. */
const char *plural(uint64_t count);

#endif
