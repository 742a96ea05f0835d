/* Zones with attributes, slices, instants, messages and counters. */
#include "cpu/api/attributes.h"
#include "cpu/definitions.h"
#include "cpu/thread.h"

#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

/* gpuzone_zone's flags. Its `track` is a track, a fiber, or with neither flag a thread. */
enum { ZONE_ON_TRACK = 1, ZONE_ON_FIBER = 2, ZONE_WANTS_CORE = 4 };

struct event {
    struct event_record record;
    uint32_t site;
    struct attributes attributes;
};

/* Before the time is taken, so that a call stack is not part of the zone that it describes. */
static bool event_prepare(struct event *event, const gpuzone_category *category, gpuzone_site *site,
                          const gpuzone_attribute *list, const void *caller)
{
    event->record.stream = thread_enter_stream();
    if (!event->record.stream)
        return false;
    event->site = site ? site_id(site) : 0;
    attributes_read(&event->attributes, category, list, caller);
    event->record.end = event->record.bytes;
    return true;
}

/* Only an event that other threads' events are paired with is worth an ordered read. */
static void event_time(struct event *event, bool is_paired)
{
    is_paired = is_paired || event->attributes.track || event->attributes.has_flow;
    event->record.ticks = is_paired ? ordered_ticks() : clock_ticks();
}

bool gpuzone_is_recording(void)
{
    return gpuzone_recording_();
}

static gpuzone_zone zone_here(void)
{
    uint64_t fiber = thread_fiber();
    return (gpuzone_zone){fiber ? fiber : thread_own_id(), definitions_recording(),
                          fiber ? ZONE_ON_FIBER : 0};
}

/* A zone that lies on its thread cannot move to another place or time. */
static void zone_attributes_write(struct event *event)
{
    struct attributes *attributes = &event->attributes;
    argument_check(!attributes->track && !attributes->has_time);
    attributes->track = 0;
    attributes->has_time = false;
    if (!attributes->count && !attributes->category && !attributes->wants_core)
        return;
    attributes_add(&event->record, attributes);
    event_write(&event->record, RECORD_ZONE_ATTRIBUTES);
}

gpuzone_zone gpuzone_open_v1(const gpuzone_category *category, gpuzone_site *site,
                             const gpuzone_attribute *list)
{
    struct event event;
    if (!event_prepare(&event, category, site, list, CALLER))
        return gpuzone_no_zone_();
    thread_read_cpu_clock_if_called_on();
    event_time(&event, false);
    gpuzone_zone zone = zone_here();
    /* The thread's own zones are in the order of time, which the caller's times need not keep. */
    if (event.attributes.has_time && !event.attributes.track)
        event.attributes.track = ~(uint64_t)thread_own_id();
    if (event.attributes.track) {
        zone.track = event.attributes.track;
        zone.flags = ZONE_ON_TRACK;
        event_add(&event.record, event.site);
        attributes_add(&event.record, &event.attributes);
        event_write(&event.record, RECORD_SLICE_BEGIN);
    } else {
        thread_write_edge(event.site, event.record.ticks);
        zone_attributes_write(&event);
    }
    thread_leave_stream(event.record.stream);
    zone.flags |= event.attributes.wants_core ? ZONE_WANTS_CORE : 0;
    return zone;
}

void gpuzone_close_v1(gpuzone_zone zone, const gpuzone_attribute *list)
{
    gpuzone_zone here = zone_here();
    if ((!list || list->type == GPUZONE_LAST_) && memcmp(&zone, &here, sizeof zone) == 0) {
        gpuzone_end_();
        return;
    }
    struct event event;
    if (!event_prepare(&event, NULL, NULL, list, CALLER))
        return;
    event_time(&event, zone.flags & ZONE_ON_TRACK);
    event.attributes.wants_core |= (zone.flags & ZONE_WANTS_CORE) != 0;
    event.attributes.core_type = ATTRIBUTE_END_CORE;
    if (zone.recording != definitions_recording()) {
        /* Its own recording shows it as unfinished. */
    } else if (zone.flags & ZONE_ON_TRACK) {
        argument_check(!event.attributes.track || event.attributes.track == zone.track);
        event.attributes.track = zone.track;
        attributes_add(&event.record, &event.attributes);
        event_write(&event.record, RECORD_SLICE_END);
    } else if (argument_check(zone.track == here.track &&
                              (zone.flags & ZONE_ON_FIBER) == here.flags)) {
        zone_attributes_write(&event);
        thread_write_edge(0, event.record.ticks);
    }
    thread_read_cpu_clock_if_called_on();
    thread_leave_stream(event.record.stream);
}

void gpuzone_annotate_v1(const gpuzone_category *category, const gpuzone_attribute *list)
{
    /* It has done its job as a filter: the zone keeps its own. */
    (void)category;
    struct event event;
    if (!event_prepare(&event, NULL, NULL, list, CALLER))
        return;
    event_time(&event, false);
    zone_attributes_write(&event);
    thread_leave_stream(event.record.stream);
}

void gpuzone_instant_v1(const gpuzone_category *category, gpuzone_site *site,
                        const gpuzone_attribute *list)
{
    struct event event;
    if (!event_prepare(&event, category, site, list, CALLER))
        return;
    event_time(&event, false);
    event_add(&event.record, event.site);
    attributes_add(&event.record, &event.attributes);
    event_close(&event.record, RECORD_INSTANT);
}

void gpuzone_message_v1(const gpuzone_category *category, gpuzone_site *site,
                        gpuzone_severity severity, const gpuzone_attribute *list)
{
    struct event event;
    if (!event_prepare(&event, category, site, list, CALLER))
        return;
    event_time(&event, true);
    bool known = argument_check((unsigned)severity <= GPUZONE_SEVERITY_FATAL);
    event_add(&event.record, event.site);
    event_add(&event.record, known ? severity : GPUZONE_SEVERITY_INFO);
    attributes_add(&event.record, &event.attributes);
    event_close(&event.record, RECORD_MESSAGE);
}

static void counter_write(struct event *event, const gpuzone_attribute *counter)
{
    bool is_huge = counter->type == GPUZONE_UINT_ && counter->value.natural > INT64_MAX;
    if (!argument_check(counter->type <= GPUZONE_DOUBLE_ && counter->key) ||
        (counter->type == GPUZONE_DOUBLE_ && !finite_check(counter->value.real)))
        return;
    uint8_t *out = put_uint(event->record.end, name_id(counter->key));
    if (counter->type == GPUZONE_DOUBLE_ || is_huge)
        out = put_double(put_uint(out, VALUE_DOUBLE),
                         is_huge ? (double)counter->value.natural : counter->value.real);
    else
        out = put_int(put_uint(out, VALUE_INT), counter->value.integer);
    event->record.end = out;
    attributes_add_place(&event->record, &event->attributes);
    event_write(&event->record, RECORD_COUNTER_VALUE);
}

void gpuzone_counter_v1(const gpuzone_category *category, const gpuzone_attribute *list)
{
    struct event event;
    if (!event_prepare(&event, category, NULL, list, CALLER))
        return;
    event_time(&event, true);
    for (size_t i = 0; i < event.attributes.count; i++) {
        if (list[i].type != GPUZONE_TIME_)
            counter_write(&event, &list[i]);
    }
    thread_leave();
}
