/* Choosing a trace's destination, and describing its process. */
#include "cpu/target.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/notice.h"
#include "cpu/thread_guard.h"
#include "os/process.h"

#include <stdio.h>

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
    target->destination.sink = options->sink ? sink_call : NULL;
    target->destination.sink_context = target;
    if (options->output_path)
        pattern = options->output_path;
    const int error =
        options->sink ? 0 : pattern_anchor(pattern ? pattern : "", target->destination.pattern);
    if (error)
        notice("not recording: cannot place %s: %s", pattern ? pattern : "the trace",
               os_error_text(error));
    return !error;
}

static struct {
    uint32_t pid;
    uint64_t instance;
    char host[256];
    char boot_id[64];
} identity;

uint64_t identity_read(void)
{
    identity.pid = os_process_id();
    identity.instance = os_process_instance();
    os_host_name(identity.host, sizeof identity.host);
    os_boot_id(identity.boot_id, sizeof identity.boot_id);
    return identity.instance;
}

struct trace_owner identity_as_owner(void)
{
    struct trace_owner owner = {.pid = identity.pid};
    snprintf(owner.program, sizeof owner.program, "%s", os_program_name());
    return owner;
}

size_t identity_put(uint8_t fields[process_record_max_size], uint32_t session_name)
{
    const struct process_record process = {
        .pid = identity.pid,
        .name = name_id(os_program_name()),
        .host = name_id(identity.host),
        .boot_id = name_id(identity.boot_id),
        .realtime_offset_ns = clock_realtime_lead_ns(),
        .session = session_name,
        .boottime_offset_ns = os_boottime_ns() - os_monotonic_ns(),
        .instance = identity.instance,
    };
    return (size_t)(process_record_put(fields, &process) - fields);
}
