/* The records of samples, scheduling, topology, load and power. */
#include "cpu/api/struct_size.h"
#include "cpu/definitions.h"
#include "cpu/event.h"
#include "os/process.h"

#include <gpuzone/system.h>

_Static_assert((int)GPUZONE_TASK_EXITED == (int)TASK_EXITED, "the states are numbered alike");

static uint64_t time_or_now(int64_t time_ns)
{
    return (uint64_t)(time_ns ? time_ns : os_monotonic_ns());
}

static int32_t core_field(int32_t core)
{
    return core < 0 ? -1 : core;
}

static uint32_t pid_of(gpuzone_task task)
{
    return task.pid || !task.tid ? task.pid : os_process_id();
}

void gpuzone_system_sample(const gpuzone_sample *sample)
{
    gpuzone_sample own = {0};
    struct event_record record;
    if (!argument_check(
            sample &&
            struct_read(&own, sizeof own, sample, SIZE_THROUGH(gpuzone_sample, frame_count)) &&
            (own.frames || !own.frame_count) && own.time_ns >= 0) ||
        !event_open(&record))
        return;
    const gpuzone_task task = own.task.tid ? own.task : (gpuzone_task){0, thread_own_id()};
    if (own.frame_count > STACK_MAX_DEPTH) {
        loss_count(LOSS_TOO_DEEP, 1);
        own.frame_count = STACK_MAX_DEPTH;
    }
    EVENT_ADD(&record, sample_record, .when = time_or_now(own.time_ns), .pid = pid_of(task),
              .tid = task.tid, .core = core_field(own.core),
              .kind = name_id(own.kind ? own.kind : "cpu"), .unit = name_id(own.unit),
              .weight = own.weight ? own.weight : 1, .frame_count = own.frame_count);
    for (size_t i = 0; i < own.frame_count; i++) {
        const gpuzone_stack_frame *frame = &own.frames[i];
        EVENT_ADD(&record, sample_frame, .function = name_id(frame->function),
                  .module = name_id(frame->module), .file = name_id(frame->file),
                  .line = frame->line, .address = frame->address);
    }
    const bool is_blocked =
        own.kind && own.unit && strcmp(own.kind, "blocked") == 0 && strcmp(own.unit, "ns") == 0;
    event_close(&record, is_blocked ? RECORD_BLOCKED_SAMPLE : RECORD_SAMPLE);
}

void gpuzone_system_switch(int64_t time_ns, int32_t core, gpuzone_task from,
                           gpuzone_task_state state, gpuzone_task to)
{
    if (!argument_check(time_ns >= 0))
        return;
    if (!argument_check((unsigned)state <= GPUZONE_TASK_EXITED))
        state = GPUZONE_TASK_UNKNOWN;
    EVENT_WRITE(RECORD_SWITCH, switch_record, .when = time_or_now(time_ns),
                .core = core_field(core), .from_pid = pid_of(from), .from_tid = from.tid,
                .state = state, .to_pid = pid_of(to), .to_tid = to.tid);
}

void gpuzone_system_wakeup(int64_t time_ns, int32_t core, gpuzone_task waker, gpuzone_task woken)
{
    if (argument_check(woken.tid && time_ns >= 0))
        EVENT_WRITE(RECORD_WAKEUP, wakeup_record, .when = time_or_now(time_ns),
                    .core = core_field(core), .waker_pid = pid_of(waker), .waker_tid = waker.tid,
                    .woken_pid = pid_of(woken), .woken_tid = woken.tid);
}

void gpuzone_system_load(int64_t time_ns, int32_t core, double busy)
{
    if (finite_check(busy) && argument_check(busy >= 0 && busy <= 1 && time_ns >= 0))
        EVENT_WRITE(RECORD_LOAD, load_record, .when = time_or_now(time_ns),
                    .core = core_field(core), .busy = busy);
}

void gpuzone_system_power(int64_t time_ns, const char *domain, double watts)
{
    if (finite_check(watts) && argument_check(time_ns >= 0))
        EVENT_WRITE(RECORD_POWER, power_record, .when = time_or_now(time_ns),
                    .domain = name_id(domain), .watts = watts);
}

void gpuzone_system_task(gpuzone_task task, const char *name)
{
    if (argument_check(name))
        KEYED_RECORD_SET(RECORD_TASK_NAME, task_name_record,
                         .task = (uint64_t)(task.pid ? task.pid : os_process_id()) << 32 | task.tid,
                         .name = name_id(name));
}

void gpuzone_system_core(uint32_t core, uint32_t package, uint32_t die, uint32_t physical_core)
{
    KEYED_RECORD_SET(RECORD_CORE, core_record, .core = core, .package = package, .die = die,
                     .physical_core = physical_core);
}
