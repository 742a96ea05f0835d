/* Zones with attributes, slices, instants and messages, and what the program defines for them. */
#include "cpu/api/usual_event.h"
#include "cpu/definitions.h"
#include "cpu/session_state.h"
#include "cpu/thread_time.h"

/* gpuzone_zone's flags. Its `track` is a track, a fiber, or with neither flag a thread. */
enum { ZONE_ON_TRACK = 1, ZONE_ON_FIBER = 2, ZONE_WANTS_CORE = 4 };

struct attributed_event {
    struct event_record record;
    uint32_t site;
    struct attributes attributes;
};

/* Enters the thread's stream. This comes before the time is taken, so that taking a call stack is
 * not part of the zone. */
static bool event_prepare(struct attributed_event *event, const gpuzone_category *category,
                          gpuzone_site *site, const gpuzone_attribute *list, const void *caller)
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
static void event_time(struct attributed_event *event, bool is_paired)
{
    is_paired = is_paired || event->attributes.track || event->attributes.has_flow;
    event->record.ticks = is_paired ? clock_ticks_ordered() : clock_ticks();
}

/* The thread must have its id. */
static inline gpuzone_zone zone_on(const struct recorder_thread *self)
{
    return __builtin_expect(self->fiber != 0, false)
               ? (gpuzone_zone){self->fiber, session_recording_number(), ZONE_ON_FIBER}
               : (gpuzone_zone){self->tid, session_recording_number(), 0};
}

static inline bool zone_is_on(gpuzone_zone zone, const struct recorder_thread *self)
{
    const gpuzone_zone here = zone_on(self);
    return zone.track == here.track && zone.recording == here.recording && zone.flags == here.flags;
}

/* A zone that lies on its thread cannot move to another place or time. */
static void zone_attributes_write(struct attributed_event *event)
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

static __attribute__((noinline)) gpuzone_zone zone_open(const gpuzone_category *category,
                                                        gpuzone_site *site,
                                                        const gpuzone_attribute *list,
                                                        const void *caller)
{
    struct attributed_event event;
    if (!event_prepare(&event, category, site, list, caller))
        return gpuzone_no_zone_();
    thread_time_write_if_asked(recorder_thread());
    event_time(&event, false);
    gpuzone_zone zone = zone_on(recorder_thread());
    /* The thread's own zones are in the order of time, which the caller's times need not keep. */
    if (event.attributes.has_time && !event.attributes.track)
        event.attributes.track = ~(uint64_t)thread_own_id();
    if (event.attributes.track) {
        zone.track = event.attributes.track;
        zone.flags = ZONE_ON_TRACK;
        EVENT_ADD(&event.record, site_event_record, .site = event.site);
        attributes_add(&event.record, &event.attributes);
        event_write(&event.record, RECORD_SLICE_BEGIN);
    } else {
        thread_write_edge(recorder_thread(), event.site, event.record.ticks);
        zone_attributes_write(&event);
    }
    thread_leave_stream(event.record.stream);
    zone.flags |= event.attributes.wants_core ? ZONE_WANTS_CORE : 0;
    return zone;
}

CODEC_INLINE bool usual_zone_open(const gpuzone_category *category, gpuzone_site *site,
                                  const gpuzone_attribute *list)
{
    /* Pairs with the release in site_define(). */
    const uint32_t id = site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
    struct stream_room edge;
    if (!id || !usual_event_enter(&edge))
        return false;
    const struct stream_room attributes = {edge.chunk, edge.fields + RAW_HEADER_SIZE};
    const uint8_t *end = usual_attributes_put(attributes.fields, category, list);
    if (end) {
        const uint64_t ticks = gpuzone_ticks_();
        room_commit_tagged(edge, id, ticks, 0);
        if (end != attributes.fields)
            room_commit(attributes, RECORD_ZONE_ATTRIBUTES, ticks, end);
    }
    usual_event_leave(edge);
    return end != NULL;
}

gpuzone_zone gpuzone_open_v1(const gpuzone_category *category, gpuzone_site *site,
                             const gpuzone_attribute *list)
{
    return usual_zone_open(category, site, list) ? zone_on(recorder_thread())
                                                 : zone_open(category, site, list, CALLER);
}

static __attribute__((noinline)) void zone_close(gpuzone_zone zone, const gpuzone_attribute *list,
                                                 const void *caller)
{
    struct attributed_event event;
    if (!event_prepare(&event, NULL, NULL, list, caller))
        return;
    const gpuzone_zone here = zone_on(recorder_thread());
    event_time(&event, zone.flags & ZONE_ON_TRACK);
    event.attributes.wants_core |= (zone.flags & ZONE_WANTS_CORE) != 0;
    event.attributes.core_type = ATTRIBUTE_END_CORE;
    if (zone.recording != session_recording_number()) {
        /* The zone began in an earlier recording, which shows it as unfinished. */
    } else if (zone.flags & ZONE_ON_TRACK) {
        argument_check(!event.attributes.track || event.attributes.track == zone.track);
        event.attributes.track = zone.track;
        attributes_add(&event.record, &event.attributes);
        event_write(&event.record, RECORD_SLICE_END);
    } else if (argument_check(zone.track == here.track &&
                              (zone.flags & ZONE_ON_FIBER) == here.flags)) {
        zone_attributes_write(&event);
        thread_write_edge(recorder_thread(), 0, event.record.ticks);
    }
    thread_time_write_if_asked(recorder_thread());
    thread_leave_stream(event.record.stream);
}

void gpuzone_close_v1(gpuzone_zone zone, const gpuzone_attribute *list)
{
    const struct recorder_thread *self = recorder_thread();
    if ((!list || list->type == GPUZONE_LAST_) && self && zone_is_on(zone, self))
        gpuzone_end_();
    else
        zone_close(zone, list, CALLER);
}

void gpuzone_annotate_v1(const gpuzone_category *category, const gpuzone_attribute *list)
{
    /* The category has served as a filter, in the macro. The zone keeps its own. */
    (void)category;
    struct attributed_event event;
    if (!event_prepare(&event, NULL, NULL, list, CALLER))
        return;
    event_time(&event, false);
    zone_attributes_write(&event);
    thread_leave_stream(event.record.stream);
}

void gpuzone_instant_v1(const gpuzone_category *category, gpuzone_site *site,
                        const gpuzone_attribute *list)
{
    struct attributed_event event;
    if (!event_prepare(&event, category, site, list, CALLER))
        return;
    event_time(&event, false);
    EVENT_ADD(&event.record, site_event_record, .site = event.site);
    attributes_add(&event.record, &event.attributes);
    event_close(&event.record, RECORD_INSTANT);
}

void gpuzone_message_v1(const gpuzone_category *category, gpuzone_site *site,
                        gpuzone_severity severity, const gpuzone_attribute *list)
{
    struct attributed_event event;
    if (!event_prepare(&event, category, site, list, CALLER))
        return;
    event_time(&event, true);
    bool known = argument_check((unsigned)severity <= GPUZONE_SEVERITY_FATAL);
    EVENT_ADD(&event.record, message_record, .site = event.site,
              .severity = known ? severity : GPUZONE_SEVERITY_INFO);
    attributes_add(&event.record, &event.attributes);
    event_close(&event.record, RECORD_MESSAGE);
}

void gpuzone_track_define(uint64_t id, uint64_t parent, const char *name)
{
    if (argument_check(id != 0))
        KEYED_RECORD_SET(RECORD_TRACK, track_record, .track = id, .parent = parent,
                         .name = name_id(name));
}

void gpuzone_info(const char *key, const char *value)
{
    if (argument_check(key && value))
        KEYED_RECORD_SET(RECORD_INFO, info_record, .key = name_id(key), .value = name_id(value));
}
