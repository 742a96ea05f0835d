/* Writes Perfetto's clock snapshot, perf samples and ftrace events. */
#include "cli/export/perfetto_system.h"

#include "format/hash.h"

enum {
    MAX_KNOWN_STACKS = 1 << 18, /* past it they are described anew */
    MAX_CORES = 1024,           /* Perfetto takes no more */
    USUAL_PRIORITY = 120,
};

static Pf__Clock clock_at(Pf__Clock__Id id, int64_t ns, int64_t offset_ns)
{
    Pf__Clock clock = PF__CLOCK__INIT;
    int64_t sum;
    clock.id = id;
    clock.time =
        __builtin_add_overflow(ns, offset_ns, &sum) || sum < 0 ? (uint64_t)ns : (uint64_t)sum;
    return clock;
}

void perfetto_write_clocks(struct perfetto_system *system, const struct trace_process *process)
{
    Pf__Clock clocks[] = {
        clock_at(PF__CLOCK__ID__MONOTONIC, process->start_ns, 0),
        clock_at(PF__CLOCK__ID__BOOTTIME, process->start_ns, process->boottime_offset_ns),
        clock_at(PF__CLOCK__ID__REALTIME, process->start_ns, process->realtime_offset_ns),
    };
    Pf__Clock *list[] = {&clocks[0], &clocks[1], &clocks[2]};
    Pf__Clocks snapshot = PF__CLOCKS__INIT;
    snapshot.clocks = list;
    snapshot.n_clocks = COUNT_OF(list);
    snapshot.primary = PF__CLOCK__ID__MONOTONIC;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.clocks = &snapshot;
    packets_write(system->packets, &packet);
    system->ftrace_ns = process->start_ns;
    system->ftrace_boot_ns = (int64_t)clocks[1].time;
}

static uint64_t intern_module(struct perfetto_system *system, const char *path)
{
    Pf__Mapping mapping = PF__MAPPING__INIT;
    if (!perfetto_intern(&system->modules, hash_bytes(0, path, strlen(path)), &mapping.iid))
        return mapping.iid;
    /* Perfetto puts a slash in front. */
    Pf__Name name = perfetto_name(mapping.iid, path + (path[0] == '/'));
    Pf__Interned interned = PF__INTERNED__INIT;
    mapping.path_iid = name.iid;
    interned.mapping_path = &name;
    interned.mapping = &mapping;
    packets_write_interned(system->packets, &interned);
    return mapping.iid;
}

/* A flame graph shows functions, so all the frames of one are the same frame. */
static uint64_t intern_function(struct perfetto_system *system,
                                const struct trace_stack_frame *frame)
{
    const uint64_t iid = (uint64_t)frame->function_index + 1;
    bool *is_interned = ARRAY_AT(system->functions_interned, frame->function_index);
    if (*is_interned)
        return iid;
    *is_interned = true;
    Pf__Name name = perfetto_name(iid, frame->function);
    Pf__Frame described = PF__FRAME__INIT;
    described.iid = described.function_name_iid = described.address = iid;
    described.mapping_iid = intern_module(system, frame->module);
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.function_name = &name;
    interned.frame = &described;
    packets_write_interned(system->packets, &interned);
    return iid;
}

static uint64_t intern_stack(struct perfetto_system *system, const struct trace_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const uint64_t iid = intern_function(system, stack->frames[stack->count - 1 - i]);
        *ARRAY_AT(system->frame_iids, i) = iid;
    }
    Pf__Callstack callstack = PF__CALLSTACK__INIT;
    callstack.frame_iids = system->frame_iids.items;
    callstack.n_frame_iids = stack->count;
    if (map_count(&system->stacks) == MAX_KNOWN_STACKS) {
        system->forgotten_stacks += MAX_KNOWN_STACKS;
        map_clear(&system->stacks);
    }
    const bool is_new = perfetto_intern(
        &system->stacks, hash_bytes(0, callstack.frame_iids, stack->count * sizeof(uint64_t)),
        &callstack.iid);
    callstack.iid += system->forgotten_stacks;
    if (is_new) {
        Pf__Interned interned = PF__INTERNED__INIT;
        interned.callstack = &callstack;
        packets_write_interned(system->packets, &interned);
    }
    return callstack.iid;
}

static bool is_core(int32_t core)
{
    return core >= 0 && core < MAX_CORES;
}

bool perfetto_write_sample(void *context, const struct trace_sample *sample)
{
    struct perfetto_system *system = context;
    Pf__PerfSample described = PF__PERF_SAMPLE__INIT;
    described.cpu = is_core(sample->core) ? (uint32_t)sample->core : 0;
    described.pid = sample->thread->process->pid;
    described.tid = sample->thread->unique_tid;
    described.callstack_iid = intern_stack(system, &sample->stack);
    described.total_weight = *ARRAY_AT(system->weights, described.cpu) += sample->weight;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.has_timestamp = packet.has_sequence_flags = true;
    packet.timestamp = (uint64_t)sample->time_ns;
    packet.sequence_flags = PF__PACKET__FLAG__NEEDS_STATE;
    packet.perf_sample = &described;
    packets_write(system->packets, &packet);
    return true;
}

static int32_t tid_of(const struct trace_thread *thread)
{
    return thread ? (int32_t)thread->unique_tid : 0;
}

static char *command_of(const struct trace_thread *thread)
{
    return (char *)(thread ? thread->name : "idle");
}

/* Perfetto has one set of cores, which are the first host's. */
static bool is_local(const struct trace_thread *thread)
{
    return !thread || !thread->process->by_wall_clock;
}

static void write_ftrace(struct perfetto_system *system, int32_t core, Pf__FtraceEvent *event)
{
    Pf__Ftrace ftrace = PF__FTRACE__INIT;
    ftrace.clock = PF__FTRACE__CLOCK_ID__OWN;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.ftrace = &ftrace;
    if (!system->has_ftrace) {
        ftrace.has_time = ftrace.has_boot_time = system->has_ftrace = true;
        ftrace.time = system->ftrace_ns;
        ftrace.boot_time = system->ftrace_boot_ns;
        packets_write(system->packets, &packet);
        ftrace.has_time = ftrace.has_boot_time = false;
    }
    ftrace.cpu = (uint32_t)core;
    ftrace.event = event;
    packets_write(system->packets, &packet);
}

/* Linux's bits. An unknown state is drawn as asleep. */
static int64_t state_bits(const char *state)
{
    return strcmp(state, "runnable") == 0  ? 0
           : strcmp(state, "blocked") == 0 ? 2
           : strcmp(state, "exited") == 0  ? 16
                                           : 1;
}

bool perfetto_write_switch(void *context, const struct trace_switch *event)
{
    if (!is_core(event->core) || !is_local(event->from) || !is_local(event->to))
        return false;
    Pf__SchedSwitch described = PF__SCHED_SWITCH__INIT;
    described.from_name = command_of(event->from);
    described.from_tid = tid_of(event->from);
    described.from_state = event->from ? state_bits(event->state) : 0;
    described.to_name = command_of(event->to);
    described.to_tid = tid_of(event->to);
    described.from_priority = described.to_priority = USUAL_PRIORITY;
    Pf__FtraceEvent ftrace = PF__FTRACE_EVENT__INIT;
    ftrace.timestamp = (uint64_t)event->time_ns;
    ftrace.tid = (uint32_t)described.from_tid;
    ftrace.sched_switch = &described;
    write_ftrace(context, event->core, &ftrace);
    return true;
}

bool perfetto_write_wakeup(void *context, const struct trace_wakeup *wakeup)
{
    if (!is_core(wakeup->core) || !is_local(wakeup->thread))
        return false;
    Pf__SchedWaking described = PF__SCHED_WAKING__INIT;
    described.name = command_of(wakeup->thread);
    described.tid = tid_of(wakeup->thread);
    Pf__FtraceEvent ftrace = PF__FTRACE_EVENT__INIT;
    ftrace.timestamp = (uint64_t)wakeup->time_ns;
    ftrace.tid = (uint32_t)tid_of(wakeup->waker);
    ftrace.sched_waking = &described;
    write_ftrace(context, wakeup->core, &ftrace);
    return true;
}

void perfetto_system_free(struct perfetto_system *system)
{
    map_clear(&system->modules);
    map_clear(&system->stacks);
    free(system->functions_interned.items);
    free(system->frame_iids.items);
    free(system->weights.items);
}
