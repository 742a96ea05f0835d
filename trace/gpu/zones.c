/* Makes GPU zones from begin marks, and events or losses from those whose waits are over. */
#include "trace/gpu/zones.h"

#include <utlist.h>

static const struct {
    const char *kind;
    const char *usual_name;
} scopes[SCOPE_COUNT] = {
    [SCOPE_SUBMIT] = {"submit", "submit"},
    [SCOPE_COMMAND_BUFFER] = {"command_buffer", "command buffer"},
    [SCOPE_PASS] = {"pass", "render pass"},
    [SCOPE_LABEL] = {"label", "label"},
    [SCOPE_QUEUE_LABEL] = {"label", "label"},
    [SCOPE_ZONE] = {"zone", "zone"},
    [SCOPE_DRAW] = {"draw", "draw"},
    [SCOPE_DISPATCH] = {"dispatch", "dispatch"},
    [SCOPE_TRANSFER] = {"transfer", "transfer"},
    [SCOPE_KERNEL] = {"kernel", "kernel"},
    [SCOPE_BARRIER] = {"barrier", "barrier"},
};

_Static_assert(MARK_MAX_ARGUMENTS <= MAX_GPU_ARGUMENTS,
               "a zone has room for its begin's arguments");

static void take_arguments(struct pending_zone *zone, const struct source *source,
                           struct gpu_mark mark, struct error_log *errors)
{
    if (!check_memory(errors, array_fit(&zone->arguments, (size_t)mark.begin.argument_count)))
        return;
    while (zone->arguments.count < mark.begin.argument_count) {
        struct argument_record record;
        struct pending_argument *added = &zone->arguments.items[zone->arguments.count++];
        mark_argument_get(&mark, &record);
        *added = (struct pending_argument){0};
        added->lost = !argument_of_record(source, &record, &added->argument);
    }
}

struct pending_zone *gpu_zone_create(struct gpu_zones *zones, const struct source *source,
                                     const struct gpu_mark *mark)
{
    if (!check_limit(zones->sink->errors, zones->count, MAX_PENDING_GPU_ZONES,
                     "GPU zones in flight"))
        return NULL;
    struct pending_zone *zone = malloc(sizeof *zone);
    if (!check_memory(zones->sink->errors, zone))
        return NULL;
    zones->count++;
    *zone = (struct pending_zone){
        .record_ns = mark->begin.tid ? source_ns(source, mark->begin.ticks) : 0,
        .record_tid = mark->begin.tid,
        .location = (uint32_t)mark->begin.site,
        .scope = mark->scope,
        .approximate = mark->approximate,
        .hidden = mark->stamp == STAMP_HIDDEN,
    };
    if (!zone->hidden) {
        zone->site = site_get(zones->sites, source, mark->begin.name, mark->begin.site,
                              mark->begin.name ? UNNAMED : scopes[mark->scope].usual_name);
        if (mark->begin.argument_count)
            take_arguments(zone, source, *mark, zones->sink->errors);
    }
    return zone;
}

int gpu_zone_argument(struct gpu_zones *zones, const struct source *source,
                      struct pending_zone *zone, uint64_t key)
{
    const char *text = name_text(source, key, UNNAMED);
    for (size_t i = 0; i < zone->arguments.count; i++) {
        if (zone->arguments.items[i].argument.key == text)
            return (int)i;
    }
    if (zone->arguments.count == MAX_GPU_ARGUMENTS) {
        loss_count(zones->sink, source, LOSS_DAMAGED);
        return -1;
    }
    struct pending_argument added = {.argument = {text, .type = TRACE_UINT}};
    if (!check_memory(zones->sink->errors, array_push(&zone->arguments, added)))
        return -1;
    return (int)zone->arguments.count - 1;
}

void argument_add(struct trace_argument *sum, const struct trace_argument *more)
{
    if (sum->type != more->type || more->type > TRACE_DOUBLE) {
        const char *key = sum->key;
        *sum = *more;
        sum->key = key;
    } else if (sum->type == TRACE_DOUBLE) {
        sum->double_value += more->double_value;
    } else if (sum->type == TRACE_UINT) {
        sum->unsigned_value = add_saturating(sum->unsigned_value, more->unsigned_value);
    } else if (__builtin_add_overflow(sum->signed_value, more->signed_value, &sum->signed_value)) {
        sum->signed_value = more->signed_value < 0 ? INT64_MIN : INT64_MAX;
    }
}

void gpu_zone_describe(struct gpu_zones *zones, const struct source *source,
                       struct pending_zone *zone, struct gpu_mark mark)
{
    if (mark.begin.name)
        zone->site = site_get(zones->sites, source, mark.begin.name, zone->location, UNNAMED);
    for (uint64_t i = 0; i < mark.begin.argument_count; i++) {
        struct argument_record record;
        struct trace_argument given;
        mark_argument_get(&mark, &record);
        const int index = argument_of_record(source, &record, &given)
                              ? gpu_zone_argument(zones, source, zone, record.key)
                              : -1;
        if (index >= 0)
            argument_add(&zone->arguments.items[index].argument, &given);
    }
}

bool cause_is_unfinished(uint8_t cause)
{
    return cause == LOSS_NEVER_FINISHED || cause == LOSS_DEVICE_LOST || cause == CAUSE_IN_FLIGHT;
}

static uint8_t cause_of_loss(const struct pending_zone *zone)
{
    if (zone->begin.cause || zone->end.cause)
        return zone->begin.cause ? zone->begin.cause : zone->end.cause;
    bool reversed = zone->begin.ns - zone->end.ns > zone->begin.error_ns + zone->end.error_ns;
    return reversed ? LOSS_IMPOSSIBLE_TIME : LOSS_NONE;
}

static size_t list_arguments(const struct pending_zone *zone, bool with_sums,
                             struct trace_argument *list)
{
    size_t count = 0;
    for (size_t i = 0; i < zone->arguments.count; i++) {
        const struct pending_argument *argument = &zone->arguments.items[i];
        if (!argument->lost && (with_sums || !argument->summed))
            list[count++] = argument->argument;
    }
    return count;
}

static void deliver(struct gpu_zones *zones, const struct stream *stream,
                    const struct pending_zone *zone)
{
    uint8_t cause = cause_of_loss(zone);
    if (cause == CAUSE_IN_FLIGHT || (!cause && zone->sums_cause == CAUSE_IN_FLIGHT))
        return;
    if (cause || zone->sums_cause)
        loss_count(zones->sink, stream->source, cause ? cause : zone->sums_cause);
    else if (zone->is_unended && !source_continues(stream->source))
        loss_count(zones->sink, stream->source, LOSS_NEVER_ENDED);
    if (cause && !cause_is_unfinished(cause))
        return;

    struct trace_argument arguments[MAX_GPU_ARGUMENTS];
    struct trace_gpu_zone event = {
        .zone.site = zone->site,
        .zone.name = zone->site ? zone->site->name : "",
        .zone.attributes = &no_attributes,
        .zone.arguments = arguments,
        .zone.argument_count = list_arguments(zone, !cause && !zone->sums_cause, arguments),
        .zone.flows = flow_lists_view(&zone->flows),
        .queue = &stream->queue->info,
        .kind = scopes[zone->scope].kind,
        .submit = zone->origin.id,
        .submit_ns = zone->origin.ns,
        .submit_tid = zone->origin.tid,
        .record_ns = zone->record_tid ? zone->record_ns : zone->origin.ns,
        .record_tid = zone->record_tid ? zone->record_tid : zone->origin.tid,
        .approximate = zone->approximate || (zone->is_unended && !cause),
    };
    sink_announce_queue(zones->sink, stream->queue);
    if (cause) {
        DELIVER(zones->sink, unfinished_gpu_zone, &event);
        return;
    }
    event.zone.start_ns = later(zone->begin.ns, zone->origin.ns);
    event.zone.end_ns = later(zone->end.ns, event.zone.start_ns);
    event.error_ns = later(zone->begin.error_ns, zone->end.error_ns);
    DELIVER(zones->sink, gpu_zone, &event);
}

static int compare_begins(const struct pending_zone *a, const struct pending_zone *b)
{
    return COMPARE(a->sequence, b->sequence);
}

void gpu_zones_deliver(struct gpu_zones *zones, const struct stream *stream,
                       struct pending_zone *list)
{
    LL_SORT(list, compare_begins);
    while (list) {
        struct pending_zone *zone = list;
        list = zone->next;
        if (!zone->hidden)
            deliver(zones, stream, zone);
        free(zone->arguments.items);
        flow_lists_free(&zone->flows);
        free(zone);
        zones->count--;
    }
}
