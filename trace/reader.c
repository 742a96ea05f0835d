/* Opening a trace takes two passes over it, scan.c and prepass.c. Each read is another: pass.c. */
#include "trace/reader.h"

#include "trace/pass.h"
#include "trace/prepass.h"
#include "trace/scan.h"

struct trace *trace_open(const char *path, trace_warning_fn *warn, void *warn_context,
                         struct trace_error *error)
{
    struct trace *trace = trace_scan(path, SCAN_PAYLOADS, warn, warn_context, error);
    if (!trace)
        return NULL;
    prepass_run(trace);
    return trace_unless_failed(trace, error);
}

void trace_close(struct trace *trace)
{
    if (trace)
        trace_destroy(trace);
}

bool trace_read(struct trace *trace, const struct trace_visitor *visitor, void *context,
                struct trace_error *error)
{
    trace->errors.failed = false;
    trace->errors.error = (struct trace_error){0};
    pass_run(trace, visitor, context);
    *error = trace->errors.error;
    return !trace->errors.failed;
}

bool trace_cut_of(const struct trace *trace, const struct trace_process *process,
                  struct trace_cut *cut)
{
    return cuts_find(&trace->cuts, process, cut);
}
