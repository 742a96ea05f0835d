/* Copies a pipe to a temporary file, which has no name and so goes with the process. */
#include "cli/common/pipes.h"

#include "cli/common/messages.h"
#include "os/command/files.h"

#include <errno.h>

struct pipe_copy {
    const char *path;
    const char *file;
};

static ARRAY(struct pipe_copy) copies;

struct readable readable_of(const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct readable readable = {is_stdin ? "standard input" : path, NULL};
    for (size_t i = 0; i < copies.count; i++)
        if (strcmp(copies.items[i].path, path) == 0)
            return (struct readable){readable.name, copies.items[i].file};
    if (!is_stdin && os_path_status(path).kind != OS_PIPE)
        return (struct readable){path, path};

    FILE *stream = is_stdin ? stdin : os_open(path, "r");
    FILE *copy = stream ? tmpfile() : NULL;
    if (copy && os_stream_copy(stream, copy)) {
        readable.file = allocated(os_temporary_file_path(copy));
        ARRAY_APPEND(copies, ((struct pipe_copy){path, readable.file}));
    } else {
        say("%s: %s", readable.name, strerror(errno));
        if (copy)
            fclose(copy);
    }
    if (stream && !is_stdin)
        fclose(stream);
    return readable;
}
