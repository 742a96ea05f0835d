/* The copies have no name, so they go with the process. */
#include "cli/common/pipes.h"

#include "cli/common/base.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct copy {
    const char *path;
    const char *file;
};

static ARRAY(struct copy) copies;

static FILE *copy_of(FILE *stream)
{
    FILE *copy = stream ? tmpfile() : NULL;
    char buffer[BUFSIZ];
    while (copy && !feof(stream) && !ferror(stream) && !ferror(copy))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, stream), copy);
    int cause = errno;
    if (copy && (ferror(stream) || ferror(copy) || fflush(copy) != 0)) {
        fclose(copy);
        errno = cause;
        return NULL;
    }
    return copy;
}

struct readable readable_of(const char *path)
{
    struct stat status;
    const bool is_stdin = strcmp(path, "-") == 0;
    struct readable readable = {is_stdin ? "standard input" : path, NULL};
    for (size_t i = 0; i < copies.count; i++)
        if (strcmp(copies.items[i].path, path) == 0)
            return (struct readable){readable.name, copies.items[i].file};
    if (!is_stdin && (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode)))
        return (struct readable){path, path};

    FILE *stream = is_stdin ? stdin : fopen(path, "re");
    FILE *copy = copy_of(stream);
    if (copy) {
        const size_t index = copies.count;
        readable.file = text_format("/proc/self/fd/%d", fileno(copy));
        *ARRAY_AT(copies, index) = (struct copy){path, readable.file};
    } else {
        say("%s: %s", readable.name, strerror(errno));
    }
    if (stream && !is_stdin)
        fclose(stream);
    return readable;
}
