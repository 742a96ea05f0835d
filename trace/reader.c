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

struct trace *trace_open_parts(const struct trace_parts *parts, const atomic_bool *is_cancelled,
                               trace_warning_fn *warn, void *warn_context,
                               struct trace_error *error)
{
    struct trace *trace = trace_create(NULL, warn, warn_context);
    if (trace && check_memory(&trace->errors, trace_parts_borrow(&trace->own_parts, parts))) {
        trace->errors.is_cancelled = is_cancelled;
        scan_run(trace, SCAN_PAYLOADS);
    }
    if (trace && !trace->errors.failed)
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
