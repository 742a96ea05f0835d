/* Makes GPU zones from begin marks, and events or losses from those whose waits are over. */
#include "trace/gpu_zones.h"

#include "trace/attributes.h"
#include "trace/losses.h"
#include "trace/names.h"
#include "trace/snapshots.h"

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
};

const struct trace_site *site_of_mark(struct trace *trace, const struct source *source,
                                      const struct mark *begin)
{
    return site_at(trace, source, begin->name, begin->site,
                   begin->name ? UNNAMED : scopes[begin->scope].usual_name);
}

static void take_arguments(struct reading *reading, const struct source *source,
                           struct gpu_zone *zone, const struct mark *begin)
{
    if (!check_memory(reading->report, array_fit(&zone->arguments, begin->argument_count)))
        return;
    struct fields in = begin->arguments;
    while (zone->arguments.count < begin->argument_count) {
        struct trace_argument argument = {name_text(reading->trace, source, get_uint(&in), UNNAMED),
                                          .type = TRACE_UINT};
        argument.unsigned_value = get_uint(&in);
        zone->arguments.items[zone->arguments.count++] =
            (struct gpu_argument){.argument = argument};
    }
}

struct gpu_zone *gpu_zone_create(struct reading *reading, const struct source *source,
                                 const struct mark *begin)
{
    if (!check_limit(reading->report, reading->gpu_zones, MAX_PENDING_GPU_ZONES,
                     "GPU zones in flight"))
        return NULL;
    struct gpu_zone *zone = malloc(sizeof *zone);
    if (!check_memory(reading->report, zone))
        return NULL;
    reading->gpu_zones++;
    *zone = (struct gpu_zone){
        .record_ns = begin->tid ? source_ns(source, begin->ticks) : 0,
        .record_tid = begin->tid,
        .scope = begin->scope,
        .approximate = begin->approximate,
        .hidden = begin->stamp == STAMP_HIDDEN,
    };
    if (!zone->hidden) {
        zone->site = site_of_mark(reading->trace, source, begin);
        take_arguments(reading, source, zone, begin);
    }
    return zone;
}

int gpu_zone_argument(struct reading *reading, const struct source *source, struct gpu_zone *zone,
                      uint64_t key)
{
    const char *text = name_text(reading->trace, source, key, UNNAMED);
    for (size_t i = 0; i < zone->arguments.count; i++) {
        if (zone->arguments.items[i].argument.key == text)
            return (int)i;
    }
    if (zone->arguments.count == MAX_GPU_ARGUMENTS) {
        loss_count(reading, source, LOSS_DAMAGED);
        return -1;
    }
    struct gpu_argument added = {.argument = {text, .type = TRACE_UINT}};
    if (!check_memory(reading->report, array_push(&zone->arguments, added)))
        return -1;
    return (int)zone->arguments.count - 1;
}

bool is_unfinished(uint8_t cause)
{
    return cause == LOSS_NEVER_FINISHED || cause == LOSS_DEVICE_LOST || cause == CAUSE_IN_FLIGHT;
}

static uint8_t cause_of_loss(const struct gpu_zone *zone)
{
    if (zone->begin.cause || zone->end.cause)
        return zone->begin.cause ? zone->begin.cause : zone->end.cause;
    bool reversed = zone->begin.ns - zone->end.ns > zone->begin.error_ns + zone->end.error_ns;
    return reversed ? LOSS_IMPOSSIBLE_TIME : LOSS_NONE;
}

static size_t list_arguments(const struct gpu_zone *zone, bool with_sums,
                             struct trace_argument *list)
{
    size_t count = 0;
    for (size_t i = 0; i < zone->arguments.count; i++) {
        const struct gpu_argument *argument = &zone->arguments.items[i];
        if (!argument->lost && (with_sums || !argument->summed))
            list[count++] = argument->argument;
    }
    return count;
}

static void deliver(struct reading *reading, const struct stream *stream,
                    const struct gpu_zone *zone)
{
    uint8_t cause = cause_of_loss(zone);
    if (cause == CAUSE_IN_FLIGHT || (!cause && zone->sums_cause == CAUSE_IN_FLIGHT))
        return;
    if (cause || zone->sums_cause)
        loss_count(reading, stream->source, cause ? cause : zone->sums_cause);
    else if (zone->is_endless && !source_runs_on(stream->source))
        loss_count(reading, stream->source, LOSS_NEVER_ENDED);
    if (cause && !is_unfinished(cause))
        return;

    struct trace_argument arguments[MAX_GPU_ARGUMENTS];
    struct trace_gpu_zone event = {
        .zone.site = zone->site,
        .zone.name = zone->site ? zone->site->name : "",
        .zone.attributes = &no_attributes,
        .zone.arguments = arguments,
        .zone.argument_count = list_arguments(zone, !cause && !zone->sums_cause, arguments),
        .zone.flows = flow_lists_view(&zone->flows),
        .queue = &stream->queue->track,
        .kind = scopes[zone->scope].kind,
        .submit = zone->origin.id,
        .submit_ns = zone->origin.ns,
        .submit_tid = zone->origin.tid,
        .record_ns = zone->record_tid ? zone->record_ns : zone->origin.ns,
        .record_tid = zone->record_tid ? zone->record_tid : zone->origin.tid,
        .approximate = zone->approximate || (zone->is_endless && !cause),
    };
    announce_queue(reading, stream->queue);
    if (cause) {
        DELIVER(reading, unfinished_gpu_zone, &event);
        return;
    }
    event.zone.start_ns = later(zone->begin.ns, zone->origin.ns);
    event.zone.end_ns = later(zone->end.ns, event.zone.start_ns);
    event.error_ns = later(zone->begin.error_ns, zone->end.error_ns);
    DELIVER(reading, gpu_zone, &event);
}

static int compare_begins(const struct gpu_zone *a, const struct gpu_zone *b)
{
    return COMPARE(a->sequence, b->sequence);
}

void gpu_zones_deliver(struct reading *reading, const struct stream *stream, struct gpu_zone *zones)
{
    LL_SORT(zones, compare_begins);
    while (zones) {
        struct gpu_zone *zone = zones;
        zones = zone->next;
        if (!zone->hidden)
            deliver(reading, stream, zone);
        free(zone->arguments.items);
        flow_lists_free(&zone->flows);
        free(zone);
        reading->gpu_zones--;
    }
}
