/* From options to an outlet. */
#include "cpu/target.h"

#include "cpu/definitions.h"
#include "cpu/notice.h"
#include "cpu/thread_guard.h"
#include "os/process.h"

static int sink_call(void *context, const void *data, size_t size)
{
    const struct target *target = context;
    const bool was_guarded = thread_guard_set(true);
    const int refused = os_call_sink(target->sink, target->sink_context, data, size);
    thread_guard_set(was_guarded);
    return refused;
}

bool target_choose(struct target *target, const gpuzone_options *options, const char *pattern)
{
    const char *name = options->name ? options->name : os_variable("GPUZONE_NAME");
    target->session_name = name && *name ? name_id(name) : 0;
    target->sink = options->sink;
    target->sink_context = options->sink_context;
    target->outlet.sink = options->sink ? sink_call : NULL;
    target->outlet.sink_context = target;
    if (options->output_path)
        pattern = options->output_path;
    const int error =
        options->sink ? 0 : pattern_anchor(pattern ? pattern : "", target->outlet.pattern);
    if (error)
        notice("not recording: cannot place %s: %s", pattern ? pattern : "the trace",
               os_error_text(error));
    return !error;
}
