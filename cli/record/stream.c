/* Sends a finished trace to standard output, a pipe or a device. */
#include "cli/record/stream.h"

#include "cli/common/base.h"
#include "cli/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int stream_open(const char *path)
{
    const bool is_dash = strcmp(path, "-") == 0;
    const int stream = is_dash ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    const char *name = is_dash ? "standard output" : path;
    if (stream < 0 || (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        say("cannot write to %s: %s", name, strerror(stream < 0 ? errno : EBADF));
    } else if (isatty(stream)) {
        say("a trace is not text, and %s is a terminal", name);
    } else {
        if (is_dash || output_is_same_file("-", path))
            dup2(STDERR_FILENO, STDOUT_FILENO);
        return stream;
    }
    if (stream >= 0)
        close(stream);
    return -1;
}

static bool copy(FILE *from, FILE *to)
{
    static char piece[64 * 1024];
    for (size_t size; (size = fread(piece, 1, sizeof piece, from)) > 0;) {
        if (fwrite(piece, 1, size, to) != size)
            return false;
    }
    return !ferror(from) && fflush(to) == 0;
}

bool stream_send(int stream, const char *trace_path)
{
    FILE *to = allocated(fdopen(stream, "w"));
    FILE *from = fopen(trace_path, "re");
    const bool is_sent = from && copy(from, to);
    if (is_sent)
        unlink(trace_path);
    else
        say("cannot send the trace: %s; it is kept in %s", strerror(errno), trace_path);
    if (from)
        fclose(from);
    fclose(to);
    return is_sent;
}
