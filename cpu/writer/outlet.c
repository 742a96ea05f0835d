/* Writing to a file or a sink, and the words for a failure of either. */
#include "cpu/writer/outlet.h"

#include "cpu/notice.h"

#include <errno.h>

int outlet_write(struct outlet *outlet, const void *data, size_t size)
{
    if (!outlet->sink)
        return os_file_append(&outlet->file, data, size);
    return outlet->sink(outlet->sink_context, data, size) ? ECANCELED : 0;
}

void outlet_complain(const struct outlet *outlet, const char *what, int error)
{
    const char *name = outlet->sink ? "the trace" : outlet->file.path;
    if (error == ECANCELED)
        notice("%s: the program's sink refused the trace", what);
    else if (error == ENOENT && !outlet->sink && outlet->file.size)
        notice("%s: %s was deleted or moved", what, name);
    else
        notice("%s: cannot write %s: %s", what, name, os_error_text(error));
}
