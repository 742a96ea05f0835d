/* The process's id and names, and its host's. */
#include "cpu/identity.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"

#include <stdio.h>

static struct {
    uint32_t pid;
    uint64_t instance;
    char host[256];
    char boot_id[64];
} identity;

void identity_read(void)
{
    identity.pid = os_process_id();
    identity.instance = os_process_instance();
    os_host_name(identity.host, sizeof identity.host);
    os_boot_id(identity.boot_id, sizeof identity.boot_id);
}

uint64_t identity_instance(void)
{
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
