/* Strings, files and the time. */
#include "tests/hardware/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vdprintf(2, format, arguments);
    va_end(arguments);
    dprintf(2, "\n");
    exit(EXIT_USAGE);
}

char *text_of(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const bool made = vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    if (!made)
        die("out of memory");
    return text;
}

char *contents_of(const char *path, size_t *size)
{
    char *bytes;
    size_t length;
    FILE *copy = open_memstream(&bytes, &length), *file = fopen(path, "rbe");
    for (int byte; copy && file && (byte = getc_unlocked(file)) != EOF;)
        putc_unlocked(byte, copy);
    if (file)
        fclose(file);
    if (!copy || fclose(copy) != 0)
        die("out of memory");
    if (size)
        *size = length;
    return bytes;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
