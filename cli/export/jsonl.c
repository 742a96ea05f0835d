/* JSON Lines, the interface for scripts: an object per event, with the fields that trace/events.h
 * lists for its kind. */
#include "cli/common/json.h"
#include "cli/common/texts.h"
#include "cli/export/exporter.h"
#include "trace/event_kinds.h"

/* How each type of field is written. Any of these may leave out a value that is not set. */
#define WRITE_text(key, value) json_string(json, key, value)
#define WRITE_brief_text WRITE_text
#define WRITE_flag(key, value) json_bool(json, key, value)
#define WRITE_whole(key, value) json_uint(json, key, value)
#define WRITE_id WRITE_whole
#define WRITE_integer(key, value) json_int(json, key, value)
#define WRITE_time WRITE_integer
#define WRITE_moment WRITE_integer
#define WRITE_real(key, value) json_double(json, key, value)
#define WRITE_address(key, value) json_address(json, key, value)
#define WRITE_core(key, value) IF((value) != TRACE_NO_CORE, json_int(json, key, value);)
#define WRITE_color(key, value) \
    IF((value) != TRACE_NO_COLOR, json_string(json, key, color_text(value).text);)
#define WRITE_process(key, process) write_pid(json, key, process)
#define WRITE_os_thread(key, thread) json_uint(json, key, (thread)->tid)
#define WRITE_fiber(key, thread) IF((thread)->fiber, json_uint(json, key, (thread)->fiber);)
#define WRITE_thread(key, thread) \
    WRITE_os_thread(key, thread); \
    WRITE_fiber("fiber_id", thread)
#define WRITE_peer(key, thread) json_uint(json, key, (thread) ? (thread)->tid : 0)
#define WRITE_queue(key, queue) json_string(json, key, (queue)->name)
#define WRITE_zone_name(key, site) IF(site, json_string(json, key, (site)->name);)
#define WRITE_location(key, site) IF(site, json_location(json, site);)
#define WRITE_stack(key, stack) write_stack(json, key, &(stack))
#define WRITE_arguments(key, x) write_arguments(json, key, (x).arguments, (x).argument_count)

#define FIRST(key, ...) key
#define FIELD(type, member, ...) WRITE_##type(FIRST(__VA_ARGS__, ), member);
#define DERIVED FIELD
#define CHOICE(member, key, otherwise, ...) \
    json_string(json, key, (const char *const[]){__VA_ARGS__}[member]);
#define SPAN(x) FIELD(time, (x).start_ns, "start_ns") FIELD(time, (x).end_ns, "end_ns")
#define PID(process) WRITE_process("pid", process);
#define GROUP(type, member) write_##type(json, &(member));
#define IF(condition, ...) \
    if (condition) {       \
        __VA_ARGS__        \
    }

static void write_pid(struct json *json, const char *key, const struct trace_process *process)
{
    json_uint(json, key, process ? process->pid : 0);
}

static void write_if_any(struct json *json, const char *key, const char *text)
{
    if (text[0])
        json_string(json, key, text);
}

static void write_ids(struct json *json, const char *key, const uint64_t *ids, size_t count)
{
    if (count == 0)
        return;
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_uint(json, NULL, ids[i]);
    json_end_array(json);
}

static void write_flows(struct json *json, const struct trace_flows *flows)
{
    write_ids(json, "flows_out", flows->outgoing, flows->outgoing_count);
    write_ids(json, "flows_in", flows->incoming, flows->incoming_count);
}

static void write_arguments(struct json *json, const char *key,
                            const struct trace_argument *arguments, size_t count)
{
    if (count == 0)
        return;
    json_begin_object(json, key);
    json_arguments(json, arguments, count);
    json_end_object(json);
}

static void write_stack(struct json *json, const char *key, const struct trace_stack *stack)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < stack->count; i++) {
        const struct trace_stack_frame *frame = stack->frames[i];
        json_begin_object(json, NULL);
        json_string(json, "function", frame->function);
        write_if_any(json, "module", frame->module);
        write_if_any(json, "file", frame->file);
        if (frame->line)
            json_uint(json, "line", frame->line);
        if (frame->address)
            json_address(json, "address", frame->address);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_details(struct json *json, const struct trace_zone *zone)
{
    const struct trace_attributes *attributes = zone->attributes;
    json_location(json, zone->site);
    write_if_any(json, "text", attributes->text);
    write_if_any(json, "category", attributes->category);
    WRITE_color("color", attributes->color);
    WRITE_core("core", attributes->core);
    WRITE_core("end_core", attributes->end_core);
    WRITE_arguments("args", *zone);
    if (attributes->stack.count)
        write_stack(json, "stack", &attributes->stack);
    write_flows(json, &zone->flows);
}

static void write_holders(struct json *json, const struct trace_lock_wait *wait)
{
    json_begin_array(json, "holders");
    for (size_t i = 0; i < wait->holder_count; i++) {
        const struct trace_lock_holder *e = &wait->holders[i];
        json_begin_object(json, NULL);
        TRACE_HOLDER_FIELDS(wait->use.name)
        json_end_object(json);
    }
    json_end_array(json);
}

static const char *type_of(enum trace_event_kind kind, const void *event)
{
    return trace_event_names[kind == TRACE_EVENT_fiber_renamed ? TRACE_EVENT_fiber
                                                               : trace_event_variant(kind, event)];
}

#define DEFINE_WRITER(kind, type, ...)                                \
    static bool write_##kind##_line(void *json, const struct type *e) \
    {                                                                 \
        json_begin_object(json, NULL);                                \
        json_string(json, "type", type_of(TRACE_EVENT_##kind, e));    \
        TRACE_FIELDS_##kind;                                          \
        json_end_object(json);                                        \
        return json_separate(json, "\n");                             \
    }
TRACE_EVENT_KINDS(DEFINE_WRITER, TRACE_SKIP)

static bool write_jsonl(struct input *input, struct output *output)
{
#define LIST_WRITER(kind, ...) write_##kind##_line,
    static const struct trace_visitor visitor = {TRACE_EVENT_KINDS(LIST_WRITER, TRACE_SKIP) NULL};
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
