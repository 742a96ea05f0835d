/* Turns one parsed line of JSON Lines into an event. docs/output.md lists the fields. */
#include "cli/lines/json_events.h"

#include "cli/base.h"
#include "cli/lines/json_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct known_thread {
    struct entry entry;
    struct trace_thread thread;
    unsigned announced_in;
};

struct known_queue {
    struct entry entry;
    struct trace_queue queue;
    unsigned announced_in;
};

struct known_track {
    struct entry entry;
    struct trace_track track;
};

struct known_site {
    struct entry entry;
    struct trace_site site;
};

struct known_frame {
    struct entry entry;
    struct trace_stack_frame frame;
};

static const struct trace_attributes no_attributes = {
    "", "", TRACE_NO_COLOR, TRACE_NO_CORE, TRACE_NO_CORE, {0}};

#define EMIT(events, callback, event)                                                   \
    do {                                                                                \
        if ((events)->visitor->callback && !(events)->stopped && !(events)->bad_field)  \
            (events)->stopped = !(events)->visitor->callback((events)->context, event); \
    } while (0)

static struct line owned_by(struct line line, const char *pid_key)
{
    uint32_t pid = (uint32_t)whole_or(line, pid_key, 0);
    line.owner = dictionary_get(&line.events->processes, pid, "", sizeof *line.owner);
    if (!line.owner->process.name)
        line.owner->process = (struct trace_process){.index = line.owner->entry.index,
                                                     .pid = pid,
                                                     .os_pid = pid,
                                                     .name = "",
                                                     .host = "",
                                                     .session = "",
                                                     .start_ns = MAX_NS,
                                                     .stopped_cleanly = true};
    return line;
}

/* `name` is the thread's, if the line tells it. */
static const struct trace_thread *thread_with(struct line line, uint64_t fiber, const char *tid_key,
                                              const char *name)
{
    uint32_t tid = fiber ? 0 : (uint32_t)whole_or(line, tid_key, 0);
    char *key = fiber ? text_format("%llu", (unsigned long long)fiber) : NULL;
    struct known_thread *known = dictionary_get(
        &line.events->threads, line.owner->entry.number << 32 | tid, key ? key : "", sizeof *known);
    free(key);
    if (!known->thread.name)
        known->thread = (struct trace_thread){
            known->entry.index, tid, &line.owner->process, "", fiber, "", tid};
    known->thread.name = name ? name : known->thread.name;
    if (known->announced_in != line.events->reading)
        EMIT(line.events, thread, &known->thread);
    known->announced_in = line.events->reading;
    return &known->thread;
}

static const struct trace_thread *thread_named(struct line line, const char *tid_key,
                                               const char *name)
{
    return thread_with(line, whole_or(line, "fiber_id", 0), tid_key, name);
}

static const struct trace_thread *thread_of(struct line line)
{
    return thread_named(line, "tid", NULL);
}

static const struct trace_queue *queue_of(struct line line, const char *name_key)
{
    struct known_queue *known = dictionary_get(&line.events->queues, line.owner->entry.number,
                                               text_or(line, name_key, NULL), sizeof *known);
    if (!known->queue.name)
        known->queue = (struct trace_queue){.index = known->entry.index,
                                            .process = &line.owner->process,
                                            .api = kept_text(line, "api", "custom"),
                                            .name = known->entry.name,
                                            .device = kept_text(line, "device", ""),
                                            .driver = kept_text(line, "driver", ""),
                                            .calibrated = flag(line, "calibrated")};
    if (known->announced_in != line.events->reading)
        EMIT(line.events, queue, &known->queue);
    known->announced_in = line.events->reading;
    return &known->queue;
}

static const struct trace_site *site_named(struct line line, const char *name)
{
    uint32_t number = (uint32_t)whole_or(line, "line", 0);
    struct known_site *known = dictionary_get(&line.events->sites, number, name, sizeof *known);
    if (!known->site.name)
        known->site =
            (struct trace_site){known->entry.index, known->entry.name, kept_text(line, "file", ""),
                                kept_text(line, "function", ""), number};
    return &known->site;
}

static const struct trace_site *zone_site_of(struct line line)
{
    yajl_val name = field(line, "zone", yajl_t_string);
    return name ? site_named(line, name->u.string) : NULL;
}

static const struct entry *series_of(struct line line, struct dictionary *series, uint64_t kind)
{
    return dictionary_get(series, kind << 32 | line.owner->entry.number, text_or(line, "name", ""),
                          sizeof(struct entry));
}

static struct trace_zone zone_of(struct line line, const char *default_name)
{
    const struct trace_site *site = site_named(line, text_or(line, "name", default_name));
    return (struct trace_zone){.site = site, .name = site->name, .attributes = &no_attributes};
}

static struct trace_cpu_zone cpu_zone_of(struct line line, bool is_instant)
{
    struct trace_cpu_zone cpu = {.zone = zone_of(line, is_instant ? "" : NULL),
                                 .thread = thread_of(line),
                                 .depth = (uint32_t)whole_or(line, "depth", 0),
                                 .unfinished = flag(line, "unfinished"),
                                 .tid = (uint32_t)whole_or(line, "tid", 0),
                                 .suspended_ns = time_or(line, "suspended_ns", 0)};
    cpu.end_tid = (uint32_t)whole_or(line, "end_tid", cpu.tid);
    if (is_instant)
        cpu.zone.start_ns = cpu.zone.end_ns = moment(line, "time_ns");
    else
        read_span(line, &cpu.zone.start_ns, &cpu.zone.end_ns);
    return cpu;
}

static struct trace_gpu_zone gpu_zone_of(struct line line, int64_t start_ns)
{
    struct trace_gpu_zone gpu = {.zone = zone_of(line, NULL),
                                 .queue = queue_of(line, "queue"),
                                 .kind = kept_text(line, "kind", "zone"),
                                 .submit_ns = time_or(line, "submit_ns", start_ns),
                                 .submit_tid = (uint32_t)whole_or(line, "submit_tid", 0),
                                 .record_tid = (uint32_t)whole_or(line, "record_tid", 0),
                                 .error_ns = time_or(line, "error_ns", 0),
                                 .approximate = flag(line, "approximate")};
    gpu.submit = whole_or(line, "submit", (uint64_t)gpu.submit_ns);
    gpu.record_ns = time_or(line, "record_ns", gpu.submit_ns);
    return gpu;
}

static struct trace_lock_use lock_use_of(struct line line)
{
    const struct entry *series = series_of(line, &line.events->lock_series, 0);
    struct trace_lock_use use = {.series = series->index,
                                 .name = series->name,
                                 .lock = whole_or(line, "lock_id", 0),
                                 .thread = thread_of(line),
                                 .tid = (uint32_t)whole_or(line, "tid", 0),
                                 .zone_site = zone_site_of(line),
                                 .shared = flag(line, "shared"),
                                 .unfinished = flag(line, "unfinished")};
    read_span(line, &use.start_ns, &use.end_ns);
    return use;
}

static void read_process(struct line line)
{
    struct trace_process *process = &line.owner->process;
    process->name = kept_text(line, "name", "");
    process->host = kept_text(line, "host", "");
    process->stopped_cleanly = !field(line, "stopped_cleanly", yajl_t_false);
    if (!field(line, "start_ns", yajl_t_number))
        return;
    read_span(line, &process->start_ns, &process->end_ns);
    line.owner->has_extent = true;
}

static void read_thread(struct line line)
{
    thread_named(line, "tid", kept_text(line, "name", ""));
}

static void read_queue(struct line line)
{
    queue_of(line, "name");
}

static void read_cpu_zone(struct line line)
{
    struct trace_cpu_zone cpu = cpu_zone_of(line, false);
    EMIT(line.events, cpu_zone, &cpu);
}

static const struct trace_track *track_of(struct line line)
{
    const uint64_t id = whole_or(line, "track_id", 0);
    char *key = text_format("%llu", (unsigned long long)id);
    struct known_track *known =
        dictionary_get(&line.events->tracks, line.owner->entry.number, key, sizeof *known);
    free(key);
    if (!known->track.name)
        known->track = (struct trace_track){known->entry.index, &line.owner->process, NULL,
                                            kept_text(line, "track", ""), id};
    return &known->track;
}

static void read_fiber_run(struct line line)
{
    struct trace_fiber_run run = {.thread = thread_with(line, 0, "tid", NULL),
                                  .fiber = thread_of(line)};
    read_span(line, &run.start_ns, &run.end_ns);
    EMIT(line.events, fiber_run, &run);
}

static void read_slice(struct line line)
{
    struct trace_cpu_zone slice = cpu_zone_of(line, false);
    slice.track = track_of(line);
    EMIT(line.events, slice, &slice);
}

static void read_instant(struct line line)
{
    struct trace_cpu_zone instant = cpu_zone_of(line, true);
    EMIT(line.events, instant, &instant);
}

static void read_message(struct line line)
{
    struct trace_message message = {cpu_zone_of(line, true), TRACE_SEVERITY_INFO,
                                    kept_text(line, "severity", "info")};
    EMIT(line.events, message, &message);
}

static void read_gpu_zone(struct line line)
{
    struct trace_gpu_zone gpu = gpu_zone_of(line, moment(line, "start_ns"));
    read_span(line, &gpu.zone.start_ns, &gpu.zone.end_ns);
    EMIT(line.events, gpu_zone, &gpu);
}

static void read_unfinished_gpu_zone(struct line line)
{
    struct trace_gpu_zone gpu = gpu_zone_of(line, moment(line, "submit_ns"));
    EMIT(line.events, unfinished_gpu_zone, &gpu);
}

static void read_frame(struct line line)
{
    const struct entry *series = series_of(line, &line.events->frame_series, 0);
    struct trace_frame frame = {.process = &line.owner->process,
                                .series = series->index,
                                .name = series->name,
                                .number = whole_or(line, "number", 0),
                                .unfinished = flag(line, "unfinished"),
                                .queue = ""};
    read_span(line, &frame.start_ns, &frame.end_ns);
    EMIT(line.events, frame, &frame);
}

static void read_series_value(struct line line, enum trace_counter_kind kind, const char *key)
{
    int32_t core = (int32_t)whole_or(line, "core", (uint32_t)TRACE_NO_CORE);
    uint64_t place = kind == TRACE_LOAD ? TRACE_POWER + 1 + (uint64_t)(uint16_t)core : kind;
    const struct entry *series = series_of(line, &line.events->counter_series, place);
    yajl_val value = field(line, key, yajl_t_number);
    if (!value || !isfinite(value->u.number.d)) {
        line.events->bad_field = key;
        return;
    }
    struct trace_counter counter = {.process = &line.owner->process,
                                    .series = series->index,
                                    .name = series->name,
                                    .unit = kept_text(line, "unit", ""),
                                    .time_ns = moment(line, "time_ns"),
                                    .value = value->u.number.i,
                                    .double_value = value->u.number.d,
                                    .is_double = !YAJL_IS_INTEGER(value),
                                    .color = TRACE_NO_COLOR,
                                    .category = "",
                                    .kind = kind,
                                    .core = core};
    EMIT(line.events, counter, &counter);
}

static void read_counter(struct line line)
{
    read_series_value(line, TRACE_COUNTER, "value");
}

static void read_load(struct line line)
{
    read_series_value(line, TRACE_LOAD, "busy_share");
}

static void read_power(struct line line)
{
    read_series_value(line, TRACE_POWER, "watts");
}

static void read_lock_hold(struct line line)
{
    struct trace_lock_use hold = lock_use_of(line);
    EMIT(line.events, lock_hold, &hold);
}

static void read_lock_wait(struct line line)
{
    struct json_events *events = line.events;
    struct trace_lock_wait wait = {.use = lock_use_of(line), .obtained = flag(line, "obtained")};
    yajl_val holders = field(line, "holders", yajl_t_array);
    for (; holders && wait.holder_count < holders->u.array.len; wait.holder_count++) {
        line.object = holders->u.array.values[wait.holder_count];
        struct trace_lock_holder holder = {thread_of(line), (uint32_t)whole_or(line, "tid", 0),
                                           NULL, zone_site_of(line), time_or(line, "held_ns", 0)};
        *ARRAY_AT(events->holders, wait.holder_count) = holder;
    }
    wait.holders = events->holders.items;
    EMIT(events, lock_wait, &wait);
}

static void read_memory(struct line line)
{
    const struct entry *pool = series_of(line, &line.events->pools, 0);
    const char *action = text_or(line, "action", NULL);
    struct trace_memory memory = {.series = pool->index,
                                  .pool = pool->name,
                                  .thread = thread_of(line),
                                  .action = strcmp(action, "alloc") == 0  ? TRACE_ALLOC
                                            : strcmp(action, "free") == 0 ? TRACE_FREE
                                                                          : TRACE_KEPT,
                                  .time_ns = moment(line, "time_ns"),
                                  .size = whole_or(line, "size", 0),
                                  .bytes_in_use = whole_or(line, "bytes_in_use", 0),
                                  .live_count = whole_or(line, "live_count", 0)};
    EMIT(line.events, memory, &memory);
}

static const struct trace_stack_frame *stack_frame_of(struct line line)
{
    const char *module = kept_text(line, "module", "");
    struct known_frame *known = dictionary_get(&line.events->frames, (uintptr_t)module,
                                               text_or(line, "function", NULL), sizeof *known);
    uint32_t index = known->entry.index;
    known->frame = (struct trace_stack_frame){index, index, known->entry.name, module, "", 0, 0};
    return &known->frame;
}

static void read_sample(struct line line)
{
    struct json_events *events = line.events;
    struct trace_sample sample = {.thread = thread_of(line),
                                  .time_ns = moment(line, "time_ns"),
                                  .core = TRACE_NO_CORE,
                                  .kind = kept_text(line, "name", "cpu"),
                                  .unit = kept_text(line, "unit", ""),
                                  .weight = whole_or(line, "weight", 1)};
    yajl_val stack = field(line, "stack", yajl_t_array);
    for (; stack && sample.stack.count < stack->u.array.len; sample.stack.count++) {
        line.object = stack->u.array.values[sample.stack.count];
        *ARRAY_AT(events->stack, sample.stack.count) = stack_frame_of(line);
    }
    sample.stack.frames = events->stack.items;
    EMIT(events, sample, &sample);
}

static const struct trace_thread *thread_if_any(struct line line, const char *pid, const char *tid)
{
    return whole_or(line, tid, 0) ? thread_named(owned_by(line, pid), tid, NULL) : NULL;
}

static void read_switch(struct line line)
{
    bool knows_since = field(line, "to_since_ns", yajl_t_number);
    struct trace_switch event = {.time_ns = time_or(line, "time_ns", -1),
                                 .core = TRACE_NO_CORE,
                                 .from = thread_if_any(line, "from_pid", "from_tid"),
                                 .to = thread_if_any(line, "to_pid", "to_tid"),
                                 .state = kept_text(line, "from_state", "unknown"),
                                 .from_since_ns = -1,
                                 .to_since_ns = knows_since ? time_or(line, "to_since_ns", 0) : -1};
    EMIT(line.events, context_switch, &event);
}

static void read_wakeup(struct line line)
{
    struct trace_wakeup wakeup = {moment(line, "time_ns"), TRACE_NO_CORE,
                                  thread_if_any(line, "waker_pid", "waker_tid"), thread_of(line)};
    EMIT(line.events, wakeup, &wakeup);
}

static void read_loss(struct line line)
{
    struct trace_loss loss = {line.owner ? &line.owner->process : NULL,
                              kept_text(line, "cause", NULL), kept_text(line, "meaning", ""),
                              whole_or(line, "count", 0)};
    EMIT(line.events, loss, &loss);
}

static const struct {
    const char *type;
    void (*read)(struct line line);
    bool may_lack_owner;
} readers[] = {
    {"cpu_zone", read_cpu_zone, false},
    {"gpu_zone", read_gpu_zone, false},
    {"frame", read_frame, false},
    {"counter", read_counter, false},
    {"load", read_load, false},
    {"power", read_power, false},
    {"lock_hold", read_lock_hold, false},
    {"lock_wait", read_lock_wait, false},
    {"memory", read_memory, false},
    {"sample", read_sample, false},
    {"slice", read_slice, false},
    {"fiber_run", read_fiber_run, false},
    {"instant", read_instant, false},
    {"message", read_message, false},
    {"context_switch", read_switch, true},
    {"wakeup", read_wakeup, false},
    {"process", read_process, false},
    {"thread", read_thread, false},
    {"fiber", read_thread, false},
    {"queue", read_queue, false},
    {"unfinished_gpu_zone", read_unfinished_gpu_zone, false},
    {"loss", read_loss, true},
};

void json_events_deliver(struct json_events *events, yajl_val object)
{
    struct line line = {events, object, NULL};
    const char *type = text_or(line, "type", NULL);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(type, readers[i].type) == 0) {
            bool has_owner = !readers[i].may_lack_owner || whole_or(line, "pid", 0);
            readers[i].read(has_owner ? owned_by(line, "pid") : line);
            return;
        }
    }
}

void json_events_begin(struct json_events *events, const struct trace_visitor *visitor,
                       void *context)
{
    events->visitor = visitor;
    events->context = context;
    events->is_observing = events->reading++ == 0;
    events->stopped = false;
    for (DICTIONARY_EACH(known_process, known, &events->processes)) {
        if (known->process.start_ns > known->process.end_ns)
            known->process.end_ns = known->process.start_ns = 0;
        EMIT(events, process, &known->process);
    }
}

void json_events_free(struct json_events *events)
{
    struct dictionary *all[] = {
        &events->processes,   &events->threads, &events->queues,       &events->sites,
        &events->frames,      &events->texts,   &events->frame_series, &events->counter_series,
        &events->lock_series, &events->pools,   &events->tracks};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        dictionary_free(all[i]);
    free(events->stack.items);
    free(events->holders.items);
}
