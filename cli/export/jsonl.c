/* JSON Lines, the interface for scripts: an object per event. docs/output.md lists the fields. */
#include "cli/common/json.h"
#include "cli/common/texts.h"
#include "cli/export/exporter.h"

static void begin_line(struct json *json, const char *type, const char *name,
                       const struct trace_process *process)
{
    json_begin_object(json, NULL);
    json_string(json, "type", type);
    if (name)
        json_string(json, "name", name);
    json_uint(json, "pid", process ? process->pid : 0);
}

static bool end_line(struct json *json)
{
    json_end_object(json);
    return json_separate(json, "\n");
}

static void put_span(struct json *json, int64_t start_ns, int64_t end_ns)
{
    json_int(json, "start_ns", start_ns);
    json_int(json, "end_ns", end_ns);
}

static void put_flows(struct json *json, const char *key, const uint64_t *ids, size_t count)
{
    if (count == 0)
        return;
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_uint(json, NULL, ids[i]);
    json_end_array(json);
}

/* Each of these leaves out what is not set. */

static void put_text(struct json *json, const char *key, const char *text)
{
    if (text[0])
        json_string(json, key, text);
}

static void put_id(struct json *json, const char *key, uint64_t id)
{
    if (id)
        json_uint(json, key, id);
}

/* A core, or a time. */
static void put_known(struct json *json, const char *key, int64_t value)
{
    if (value >= 0)
        json_int(json, key, value);
}

static void put_color(struct json *json, int32_t color)
{
    if (color != TRACE_NO_COLOR)
        json_string(json, "color", color_text(color).text);
}

static void put_arguments(struct json *json, const struct trace_argument *arguments, size_t count)
{
    if (count == 0)
        return;
    json_begin_object(json, "args");
    json_arguments(json, arguments, count);
    json_end_object(json);
}

static void put_stack(struct json *json, const struct trace_stack *stack)
{
    json_begin_array(json, "stack");
    for (size_t i = 0; i < stack->count; i++) {
        const struct trace_stack_frame *frame = stack->frames[i];
        json_begin_object(json, NULL);
        json_string(json, "function", frame->function);
        put_text(json, "module", frame->module);
        put_text(json, "file", frame->file);
        put_id(json, "line", frame->line);
        if (frame->address)
            json_address(json, "address", frame->address);
        json_end_object(json);
    }
    json_end_array(json);
}

static bool end_with_flows(struct json *json, const struct trace_flows *flows)
{
    put_flows(json, "flows_out", flows->outgoing, flows->outgoing_count);
    put_flows(json, "flows_in", flows->incoming, flows->incoming_count);
    return end_line(json);
}

static bool end_zone_line(struct json *json, const struct trace_zone *zone)
{
    const struct trace_attributes *attributes = zone->attributes;
    json_location(json, zone->site);
    put_text(json, "text", attributes->text);
    put_text(json, "category", attributes->category);
    put_color(json, attributes->color);
    put_known(json, "core", attributes->core);
    put_known(json, "end_core", attributes->end_core);
    put_arguments(json, zone->arguments, zone->argument_count);
    if (attributes->stack.count)
        put_stack(json, &attributes->stack);
    return end_with_flows(json, &zone->flows);
}

static bool write_process(void *json, const struct trace_process *process)
{
    begin_line(json, "process", process->name, process);
    json_string(json, "host", process->host);
    put_span(json, process->start_ns, process->end_ns);
    json_bool(json, "stopped_cleanly", process->stopped_cleanly);
    json_uint(json, "os_pid", process->os_pid);
    json_string(json, "session", process->session);
    json_bool(json, "snapshot", process->is_snapshot);
    json_bool(json, "observed", process->is_observed);
    if (process->by_wall_clock || process->shift_ns || process->uncertainty_ns) {
        json_int(json, "shift_ns", process->shift_ns);
        json_int(json, "uncertainty_ns", process->uncertainty_ns);
    }
    return end_line(json);
}

static bool write_thread(void *json, const struct trace_thread *thread)
{
    begin_line(json, thread->fiber ? "fiber" : "thread", thread->name, thread->process);
    if (thread->fiber) {
        json_uint(json, "fiber_id", thread->fiber);
        json_string(json, "group", thread->group);
    } else {
        json_uint(json, "tid", thread->tid);
    }
    return end_line(json);
}

static bool write_track(void *json, const struct trace_track *track)
{
    begin_line(json, "track", track->name, track->process);
    put_id(json, "track_id", track->id);
    put_id(json, "parent_id", track->parent ? track->parent->id : 0);
    return end_line(json);
}

static bool write_queue(void *json, const struct trace_queue *queue)
{
    begin_line(json, "queue", queue->name, queue->process);
    json_string(json, "api", queue->api);
    json_string(json, "device", queue->device);
    json_string(json, "driver", queue->driver);
    json_bool(json, "calibrated", queue->calibrated);
    put_arguments(json, queue->arguments, queue->argument_count);
    return end_line(json);
}

static void put_thread(struct json *json, const struct trace_thread *thread, uint32_t tid)
{
    json_uint(json, "tid", tid);
    put_id(json, "fiber_id", thread->fiber);
}

static void begin_cpu_line(struct json *json, const char *type, const char *name,
                           const struct trace_cpu_zone *cpu)
{
    begin_line(json, type, name, cpu->thread->process);
    put_thread(json, cpu->thread, cpu->tid);
    if (cpu->track) {
        json_string(json, "track", cpu->track->name);
        json_uint(json, "track_id", cpu->track_id);
    }
}

/* Or a slice. */
static bool write_cpu_zone(void *json, const struct trace_cpu_zone *cpu)
{
    begin_cpu_line(json, cpu->track ? "slice" : "cpu_zone", cpu->zone.name, cpu);
    put_span(json, cpu->zone.start_ns, cpu->zone.end_ns);
    json_uint(json, "depth", cpu->depth);
    json_bool(json, "unfinished", cpu->unfinished);
    if (cpu->track || cpu->thread->fiber)
        json_uint(json, "end_tid", cpu->end_tid);
    if (!cpu->track && cpu->thread->fiber)
        json_int(json, "suspended_ns", cpu->suspended_ns);
    return end_zone_line(json, &cpu->zone);
}

static bool write_instant(void *json, const struct trace_cpu_zone *instant)
{
    begin_cpu_line(json, "instant", instant->zone.name, instant);
    json_int(json, "time_ns", instant->zone.start_ns);
    return end_zone_line(json, &instant->zone);
}

static bool write_message(void *json, const struct trace_message *message)
{
    const struct trace_zone *zone = &message->instant.zone;
    begin_cpu_line(json, "message", NULL, &message->instant);
    json_int(json, "time_ns", zone->start_ns);
    json_string(json, "severity", message->severity_name);
    if (!zone->attributes->text[0]) /* a message always has the field */
        json_string(json, "text", "");
    return end_zone_line(json, zone);
}

static bool write_fiber_run(void *json, const struct trace_fiber_run *run)
{
    begin_line(json, "fiber_run", run->fiber->name, run->thread->process);
    put_thread(json, run->fiber, run->thread->tid);
    put_span(json, run->start_ns, run->end_ns);
    return end_line(json);
}

static void put_place(struct json *json, const struct trace_site *zone_site,
                      const struct trace_site *site)
{
    if (zone_site)
        json_string(json, "zone", zone_site->name);
    if (site)
        json_location(json, site);
}

static void begin_lock_line(struct json *json, const char *type, const struct trace_lock_use *use)
{
    begin_line(json, type, use->name, use->thread->process);
    json_uint(json, "lock_id", use->lock);
    put_thread(json, use->thread, use->tid);
    put_span(json, use->start_ns, use->end_ns);
    json_bool(json, "shared", use->shared);
    json_bool(json, "unfinished", use->unfinished);
    put_place(json, use->zone_site, use->site);
}

static bool write_lock_hold(void *json, const struct trace_lock_use *hold)
{
    begin_lock_line(json, "lock_hold", hold);
    return end_with_flows(json, &hold->flows);
}

static bool write_lock_wait(void *json, const struct trace_lock_wait *wait)
{
    begin_lock_line(json, "lock_wait", &wait->use);
    json_bool(json, "obtained", wait->obtained);
    json_begin_array(json, "holders");
    for (size_t i = 0; i < wait->holder_count; i++) {
        const struct trace_lock_holder *holder = &wait->holders[i];
        json_begin_object(json, NULL);
        put_thread(json, holder->thread, holder->tid);
        put_place(json, holder->zone_site, holder->site);
        json_int(json, "held_ns", holder->held_ns);
        json_end_object(json);
    }
    json_end_array(json);
    return end_with_flows(json, &wait->use.flows);
}

static bool write_memory(void *json, const struct trace_memory *memory)
{
    static const char *const actions[] = {
        [TRACE_ALLOC] = "alloc", [TRACE_FREE] = "free", [TRACE_KEPT] = "kept"};
    begin_line(json, "memory", memory->pool, memory->thread->process);
    json_string(json, "action", actions[memory->action]);
    put_thread(json, memory->thread, memory->tid);
    json_int(json, "time_ns", memory->time_ns);
    json_address(json, "address", memory->address);
    json_uint(json, "size", memory->size);
    json_uint(json, "bytes_in_use", memory->bytes_in_use);
    json_uint(json, "live_count", memory->live_count);
    put_place(json, memory->zone_site, NULL);
    return end_line(json);
}

static void put_moment(struct json *json, int64_t time_ns, int32_t core)
{
    json_int(json, "time_ns", time_ns);
    put_known(json, "core", core);
}

static bool write_sample(void *json, const struct trace_sample *sample)
{
    begin_line(json, "sample", sample->kind, sample->thread->process);
    json_uint(json, "tid", sample->thread->tid);
    put_moment(json, sample->time_ns, sample->core);
    json_string(json, "unit", sample->unit);
    json_uint(json, "weight", sample->weight);
    put_stack(json, &sample->stack);
    return end_line(json);
}

static void put_task(struct json *json, const char *pid_key, const char *tid_key,
                     const struct trace_thread *thread)
{
    json_uint(json, pid_key, thread ? thread->process->pid : 0);
    json_uint(json, tid_key, thread ? thread->tid : 0);
}

static bool write_switch(void *json, const struct trace_switch *event)
{
    const struct trace_thread *either = event->from ? event->from : event->to;
    begin_line(json, "context_switch", NULL, either ? either->process : NULL);
    put_moment(json, event->time_ns, event->core);
    put_task(json, "from_pid", "from_tid", event->from);
    json_string(json, "from_state", event->state);
    put_task(json, "to_pid", "to_tid", event->to);
    put_known(json, "from_since_ns", event->from_since_ns);
    put_known(json, "to_since_ns", event->to_since_ns);
    return end_line(json);
}

static bool write_wakeup(void *json, const struct trace_wakeup *wakeup)
{
    begin_line(json, "wakeup", NULL, wakeup->thread->process);
    json_uint(json, "tid", wakeup->thread->tid);
    put_moment(json, wakeup->time_ns, wakeup->core);
    put_task(json, "waker_pid", "waker_tid", wakeup->waker);
    return end_line(json);
}

static bool write_info(void *json, const struct trace_info *info)
{
    begin_line(json, "info", info->key, info->process);
    json_string(json, "value", info->value);
    return end_line(json);
}

static bool write_core(void *json, const struct trace_core *core)
{
    begin_line(json, "core", NULL, core->process);
    json_uint(json, "core", core->core);
    json_uint(json, "package", core->package);
    json_uint(json, "die", core->die);
    json_uint(json, "physical_core", core->physical_core);
    return end_line(json);
}

static void begin_gpu_line(struct json *json, const char *type, const struct trace_gpu_zone *gpu)
{
    begin_line(json, type, gpu->zone.site->name, gpu->queue->process);
    json_string(json, "kind", gpu->kind);
    json_string(json, "api", gpu->queue->api);
    json_string(json, "queue", gpu->queue->name);
    json_uint(json, "submit", gpu->submit);
    json_int(json, "submit_ns", gpu->submit_ns);
    json_uint(json, "submit_tid", gpu->submit_tid);
    json_int(json, "record_ns", gpu->record_ns);
    json_uint(json, "record_tid", gpu->record_tid);
}

static bool write_gpu_zone(void *json, const struct trace_gpu_zone *gpu)
{
    begin_gpu_line(json, "gpu_zone", gpu);
    put_span(json, gpu->zone.start_ns, gpu->zone.end_ns);
    json_int(json, "error_ns", gpu->error_ns);
    json_bool(json, "approximate", gpu->approximate);
    return end_zone_line(json, &gpu->zone);
}

static bool write_unfinished_gpu_zone(void *json, const struct trace_gpu_zone *gpu)
{
    begin_gpu_line(json, "unfinished_gpu_zone", gpu);
    return end_zone_line(json, &gpu->zone);
}

static bool write_frame(void *json, const struct trace_frame *frame)
{
    begin_line(json, "frame", frame->name, frame->process);
    json_uint(json, "number", frame->number);
    put_span(json, frame->start_ns, frame->end_ns);
    json_bool(json, "unfinished", frame->unfinished);
    if (frame->tid)
        json_uint(json, "tid", frame->tid);
    if (frame->queue[0])
        json_string(json, "queue", frame->queue);
    if (frame->ends_on_gpu)
        json_string(json, "ends_on", "gpu");
    return end_line(json);
}

static bool write_thread_time(void *json, const struct trace_thread_time *time)
{
    begin_line(json, "thread_time", NULL, time->thread->process);
    json_uint(json, "tid", time->thread->tid);
    put_span(json, time->start_ns, time->end_ns);
    json_int(json, "cpu_ns", time->cpu_ns);
    json_uint(json, "sleeps", time->sleeps);
    json_uint(json, "preemptions", time->preemptions);
    if (time->others_cpu_ns >= 0)
        json_int(json, "others_cpu_ns", time->others_cpu_ns);
    return end_line(json);
}

static bool write_gpu_busy(void *json, const struct trace_gpu_busy *busy)
{
    begin_line(json, "gpu_busy", NULL, busy->queue->process);
    json_string(json, "queue", busy->queue->name);
    put_span(json, busy->start_ns, busy->end_ns);
    json_int(json, "submit_ns", busy->submit_ns);
    json_uint(json, "submit_tid", busy->submit_tid);
    return end_line(json);
}

static bool write_counter(void *json, const struct trace_counter *counter)
{
    if (counter->kind != TRACE_COUNTER) {
        const bool is_load = counter->kind == TRACE_LOAD;
        begin_line(json, is_load ? "load" : "power", is_load ? NULL : counter->name,
                   counter->process);
        put_moment(json, counter->time_ns, counter->core);
        json_double(json, is_load ? "busy_share" : "watts", counter->double_value);
        return end_line(json);
    }
    begin_line(json, "counter", counter->name, counter->process);
    json_string(json, "unit", counter->unit);
    json_int(json, "time_ns", counter->time_ns);
    if (counter->is_double)
        json_double(json, "value", counter->double_value);
    else
        json_int(json, "value", counter->value);
    put_text(json, "category", counter->category);
    put_color(json, counter->color);
    if (counter->is_line)
        json_string(json, "style", "line");
    return end_line(json);
}

static bool write_loss(void *json, const struct trace_loss *loss)
{
    begin_line(json, "loss", NULL, loss->process);
    json_string(json, "cause", loss->cause);
    json_uint(json, "count", loss->count);
    json_string(json, "meaning", loss->meaning);
    return end_line(json);
}

static bool write_jsonl(struct input *input, struct output *output)
{
    static const struct trace_visitor visitor = {
        .process = write_process,
        .thread = write_thread,
        .queue = write_queue,
        .cpu_zone = write_cpu_zone,
        .gpu_zone = write_gpu_zone,
        .unfinished_gpu_zone = write_unfinished_gpu_zone,
        .frame = write_frame,
        .counter = write_counter,
        .loss = write_loss,
        .fiber_renamed = write_thread,
        .fiber_run = write_fiber_run,
        .track = write_track,
        .slice = write_cpu_zone,
        .instant = write_instant,
        .message = write_message,
        .lock_wait = write_lock_wait,
        .lock_hold = write_lock_hold,
        .memory = write_memory,
        .sample = write_sample,
        .context_switch = write_switch,
        .wakeup = write_wakeup,
        .info = write_info,
        .core = write_core,
        .thread_time = write_thread_time,
        .gpu_busy = write_gpu_busy,
    };
    struct json json;
    json_open(&json, output);
    bool whole = input_read(input, &visitor, &json);
    json_close(&json);
    return whole;
}

const struct exporter jsonl_exporter = {
    .name = "jsonl",
    .description = "JSON Lines, an object per event, for scripts",
    .write = write_jsonl,
};
