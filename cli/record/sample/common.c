/* What all of the sampler uses: its clock, the kernel's small files, and maps that cannot fail. */
#include "cli/record/sample/common.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

bool kernel_text(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    text[0] = '\0';
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t count = read(file, text, size - 1);
    close(file);
    if (count > 0)
        text[count - (text[count - 1] == '\n')] = '\0';
    return count >= 0;
}

void *map_at(struct map *map, uint64_t number, size_t size)
{
    return allocated(map_get(map, NULL, number, size));
}
