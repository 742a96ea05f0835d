/* Chrome's trace events: JSON that chrome://tracing, Perfetto and many other viewers open. */
#include "cli/common/json.h"
#include "cli/export/exporter.h"
#include "cli/export/timeline.h"

#include <string.h>

/* The format has only threads, so other tracks pose as some, with ids that Linux never gives. */
enum { FIRST_POSING_TID = 10000000 };

struct chrome {
    struct json json;
    bool has_events;
};

static struct json *begin_event(struct chrome *chrome, const char *phase,
                                const struct timeline_track *track)
{
    struct json *json = &chrome->json;
    if (chrome->has_events)
        json_separate(json, ",\n");
    chrome->has_events = true;
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_uint(json, "pid", track->process ? track->process->pid : 0);
    if (track->type == TRACK_THREAD)
        json_uint(json, "tid", track->thread->tid);
    else if (track->type != TRACK_PROCESS && track->type != TRACK_COUNTER)
        json_uint(json, "tid", (uint64_t)FIRST_POSING_TID + track->id);
    return json;
}

static void end_with_arguments(struct json *json, const char *name,
                               const struct trace_argument *argument)
{
    json_string(json, "name", name);
    json_begin_object(json, "args");
    json_arguments(json, argument, 1);
    json_end_object(json);
    json_end_object(json);
}

static void write_track(void *chrome, const struct timeline_track *track,
                        const struct track_labels *labels)
{
    if (track->type == TRACK_COUNTER)
        return;
    if (labels->name[0])
        end_with_arguments(
            begin_event(chrome, "M", track),
            track->type == TRACK_PROCESS ? "process_name" : "thread_name",
            &(struct trace_argument){"name", TRACE_STRING,
                                     .string_value = labels->path ? labels->path : labels->name});
    if (track->type != TRACK_PROCESS)
        end_with_arguments(
            begin_event(chrome, "M", track), "thread_sort_index",
            &(struct trace_argument){"sort_index", TRACE_UINT, .unsigned_value = track->type});
}

/* Each flow binds to the innermost slice that is open on its track at its time. */
static void write_flows(struct chrome *chrome, const struct timeline_track *track,
                        const struct track_event *event)
{
    const struct trace_flows *flows = &event->flows;
    for (size_t i = 0; i < flows->incoming_count + flows->outgoing_count; i++) {
        bool incoming = i < flows->incoming_count;
        struct json *json = begin_event(chrome, incoming ? "f" : "s", track);
        json_thousandths(json, "ts", incoming ? event->time_ns : event->start_ns);
        json_string(json, "name", "flow");
        json_string(json, "cat", "flow");
        json_uint(json, "id",
                  incoming ? flows->incoming[i] : flows->outgoing[i - flows->incoming_count]);
        if (incoming)
            json_string(json, "bp", "e");
        json_end_object(json);
    }
}

static void write_event(void *chrome, const struct timeline_track *track,
                        const struct track_event *event)
{
    static const char *const phases[] = {
        [TRACK_BEGIN] = "B", [TRACK_END] = "E", [TRACK_INSTANT] = "i"};
    if (event->type == TRACK_END)
        write_flows(chrome, track, event);

    struct json *json = begin_event(chrome, phases[event->type], track);
    json_thousandths(json, "ts", event->time_ns);
    if (event->type != TRACK_END)
        json_string(json, "name", event->name ? event->name : event->site->name);
    if (event->category)
        json_string(json, "cat", event->category);
    if (event->type == TRACK_INSTANT)
        json_string(json, "s", "t");
    if (event->argument_count || (event->site && event->site->file[0])) {
        json_begin_object(json, "args");
        if (event->site)
            json_location(json, event->site);
        json_arguments(json, event->arguments, event->argument_count);
        json_end_object(json);
    }
    json_end_object(json);

    if (event->type != TRACK_END)
        write_flows(chrome, track, event);
}

static void write_counter(void *chrome, const struct timeline_track *track,
                          const struct trace_counter *counter)
{
    struct json *json = begin_event(chrome, "C", track);
    json_thousandths(json, "ts", counter->time_ns);
    struct trace_argument value = {counter->unit[0] ? counter->unit : "value", TRACE_INT,
                                   .signed_value = counter->value};
    if (counter->is_double) {
        value.type = TRACE_DOUBLE;
        value.double_value = counter->double_value;
    }
    end_with_arguments(json, counter->name, &value);
}

static bool write_sample(void *chrome, const struct trace_sample *sample)
{
    const struct timeline_track track = {
        .type = TRACK_THREAD, .process = sample->thread->process, .thread = sample->thread};
    struct json *json = begin_event(chrome, "P", &track);
    json_thousandths(json, "ts", sample->time_ns);
    json_begin_array(json, "stack");
    for (size_t i = sample->stack.count; i-- > 0;)
        json_string(json, NULL, sample->stack.frames[i]->function);
    json_end_array(json);
    end_with_arguments(
        json, sample->stack.frames[0]->function,
        &(struct trace_argument){"weight", TRACE_UINT, .unsigned_value = sample->weight});
    return true;
}

static bool write_chrome(struct input *input, struct output *output)
{
    static const char head[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    static const char tail[] = "\n]}\n";
    static const struct timeline_writer writer = {
        .needs_time_order = true,
        .track = write_track,
        .event = write_event,
        .counter = write_counter,
        .sample = write_sample,
    };
    struct chrome chrome = {0};
    output_write(output, head, strlen(head));
    json_open(&chrome.json, output);
    bool whole = timeline_write(input, output, &writer, &chrome);
    json_close(&chrome.json);
    output_write(output, tail, strlen(tail));
    return whole;
}

const struct exporter chrome_exporter = {
    .name = "json",
    .description = "Chrome's trace events, for chrome://tracing and other viewers",
    .write = write_chrome,
};
