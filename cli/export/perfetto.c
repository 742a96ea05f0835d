/* Perfetto's own format: a timeline as track events with interned names. */
#include "cli/export/exporter.h"
#include "cli/export/perfetto_system.h"
#include "cli/export/timeline.h"
#include "format/fields.h"

enum {
    LOG_PRIORITY_VERBOSE = 2, /* the others follow as our severities do */
    CACHE_SIZE = 1 << 14,
    TIME_OFFSET = 3, /* past the tag and length of the packet, and the tag of its time */
};

/* Most begins and ends of CPU zones differ from an earlier one only in their time, which is their
 * packet's first field. Copying that one's bytes takes a fiftieth of the time that packing does. */
struct packed_event {
    uint64_t key; /* the track, the site and the time's size */
    uint8_t head[TIME_OFFSET + 1];
    uint8_t tail_size;
    uint8_t tail[32]; /* after the time: enough for three 32-bit ids and the small fields */
};

struct perfetto {
    struct perfetto_system system; /* first, since it shares the writer's context */
    struct perfetto_packets packets;
    struct packed_event *cache;
    ARRAY(bool) sites_interned;
    struct map categories, keys;
    uint64_t last_message_iid;
    ARRAY(Pf__Annotation) annotations;       /* scratch */
    ARRAY(Pf__Annotation *) annotation_list; /* scratch */
};

/* A text is found by its address, which stays the same for the whole reading. */
static uint64_t intern_string(struct perfetto *perfetto, struct map *table, const char *text)
{
    uint64_t iid;
    if (!perfetto_intern(table, (uintptr_t)text, &iid))
        return iid;
    Pf__Name name = perfetto_name(iid, text);
    Pf__Interned interned = PF__INTERNED__INIT;
    *(table == &perfetto->categories ? &interned.category : &interned.annotation_name) = &name;
    packets_write_interned(&perfetto->packets, &interned);
    return iid;
}

/* One id stands for both the name and the source location. */
static uint64_t intern_site(struct perfetto *perfetto, const struct trace_site *site)
{
    uint64_t iid = (uint64_t)site->index + 1;
    bool *is_interned = ARRAY_AT(perfetto->sites_interned, site->index);
    if (*is_interned)
        return iid;
    *is_interned = true;

    Pf__Name name = perfetto_name(iid, site->name);
    Pf__Location location = PF__LOCATION__INIT;
    location.iid = iid;
    location.file = (char *)site->file;
    location.function = (char *)site->function;
    location.line = site->line;
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.event_name = &name;
    interned.location = site->file[0] ? &location : NULL;
    packets_write_interned(&perfetto->packets, &interned);
    return iid;
}

static Pf__Counter__Unit unit_of(const char *text)
{
    return strcmp(text, "bytes") == 0   ? PF__COUNTER__UNIT__BYTES
           : strcmp(text, "ns") == 0    ? PF__COUNTER__UNIT__NS
           : strcmp(text, "count") == 0 ? PF__COUNTER__UNIT__COUNT
                                        : PF__COUNTER__UNIT__OTHER;
}

static void write_track(void *context, const struct timeline_track *track,
                        const struct track_labels *labels)
{
    struct perfetto *perfetto = context;
    Pf__Track descriptor = PF__TRACK__INIT;
    Pf__Process process = PF__PROCESS__INIT;
    Pf__Thread thread = PF__THREAD__INIT;
    Pf__Counter counter = PF__COUNTER__INIT;
    char *name = labels->name[0] ? (char *)labels->name : NULL;
    descriptor.uuid = track->id;

    if (track->type == TRACK_PROCESS) {
        if (track->id == 1)
            perfetto_write_clocks(&perfetto->system, track->process);
        process.pid = (int32_t)track->process->pid;
        process.name = name;
        descriptor.process = &process;
    } else if (track->type == TRACK_THREAD) {
        thread.pid = (int32_t)track->process->pid;
        thread.tid = track->thread->unique_tid;
        thread.name = name;
        descriptor.thread = &thread;
    } else {
        descriptor.name = name;
        descriptor.description = (char *)labels->description;
        descriptor.has_parent_uuid = track->process != NULL;
        descriptor.parent_uuid = track->parent_id;
    }
    if (track->type == TRACK_COUNTER) {
        counter.unit = unit_of(labels->unit);
        counter.has_unit = counter.unit != PF__COUNTER__UNIT__OTHER;
        counter.unit_name = !counter.has_unit && labels->unit[0] ? (char *)labels->unit : NULL;
        descriptor.counter = &counter;
    }
    Pf__Packet packet = PF__PACKET__INIT;
    packet.track = &descriptor;
    packets_write(&perfetto->packets, &packet);
}

static Pf__Annotation annotation_of(struct perfetto *perfetto,
                                    const struct trace_argument *argument)
{
    static const Pf__Annotation__ValueCase cases[] = {
        [TRACE_UINT] = PF__ANNOTATION__VALUE_UINT_VALUE,
        [TRACE_INT] = PF__ANNOTATION__VALUE_INT_VALUE,
        [TRACE_DOUBLE] = PF__ANNOTATION__VALUE_DOUBLE_VALUE,
        [TRACE_STRING] = PF__ANNOTATION__VALUE_STRING_VALUE,
        [TRACE_BOOL] = PF__ANNOTATION__VALUE_BOOL_VALUE,
        [TRACE_POINTER] = PF__ANNOTATION__VALUE_POINTER_VALUE};
    Pf__Annotation annotation = PF__ANNOTATION__INIT;
    annotation.name_iid = intern_string(perfetto, &perfetto->keys, argument->key);
    annotation.value_case = cases[argument->type];
    if (argument->type == TRACE_STRING)
        annotation.string_value = (char *)argument->string_value;
    else if (argument->type == TRACE_BOOL)
        annotation.bool_value = argument->unsigned_value != 0;
    else /* the others are 64 bits in a union, on both sides */
        annotation.uint_value = argument->unsigned_value;
    return annotation;
}

static void annotate(struct perfetto *perfetto, Pf__Event *event, const struct track_event *drawn)
{
    /* Backwards, so that the annotations have stopped moving when their addresses are taken. */
    for (size_t i = drawn->argument_count; i-- > 0;) {
        Pf__Annotation *annotation = ARRAY_AT(perfetto->annotations, i);
        *annotation = annotation_of(perfetto, &drawn->arguments[i]);
        *ARRAY_AT(perfetto->annotation_list, i) = annotation;
    }
    event->annotations = perfetto->annotation_list.items;
    event->n_annotations = drawn->argument_count;
}

static void pack_event(struct perfetto *perfetto, const struct timeline_track *track,
                       int64_t time_ns, Pf__Event *event)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.has_timestamp = true;
    packet.timestamp = (uint64_t)time_ns;
    packet.has_sequence_flags = event->has_name_iid || event->has_location_iid ||
                                event->has_category_iid || event->n_annotations;
    packet.sequence_flags = PF__PACKET__FLAG__NEEDS_STATE;
    packet.event = event;
    event->track_uuid = track->id;
    packets_write(&perfetto->packets, &packet);
}

static const Pf__Event__Type event_types[] = {
    [TRACK_BEGIN] = PF__EVENT__TYPE__BEGIN,
    [TRACK_END] = PF__EVENT__TYPE__END,
    [TRACK_INSTANT] = PF__EVENT__TYPE__INSTANT,
};

/* A log entry also lists a message in Perfetto's table of logs. */
static Pf__Log log_of(struct perfetto *perfetto, const struct trace_message *message)
{
    Pf__Name body =
        perfetto_name(++perfetto->last_message_iid, message->instant.zone.attributes->text);
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.log_body = &body;
    packets_write_interned(&perfetto->packets, &interned);
    Pf__Log log = PF__LOG__INIT;
    log.body_iid = body.iid;
    log.priority = LOG_PRIORITY_VERBOSE + message->severity;
    return log;
}

static void write_full_event(struct perfetto *perfetto, const struct timeline_track *track,
                             const struct track_event *drawn)
{
    Pf__Event event = PF__EVENT__INIT;
    event.type = event_types[drawn->type];
    event.name = (char *)drawn->name;
    if (drawn->site) {
        event.name_iid = event.location_iid = intern_site(perfetto, drawn->site);
        event.has_name_iid = !drawn->name;
        event.has_location_iid = drawn->site->file[0] != '\0';
    }
    if (drawn->category) {
        event.category_iid = intern_string(perfetto, &perfetto->categories, drawn->category);
        event.has_category_iid = true;
    }
    Pf__Log log;
    if (drawn->message) {
        log = log_of(perfetto, drawn->message);
        event.log = &log;
    }
    annotate(perfetto, &event, drawn);
    event.flow_ids = (uint64_t *)drawn->flows.outgoing;
    event.n_flow_ids = drawn->flows.outgoing_count;
    event.terminating_flow_ids = (uint64_t *)drawn->flows.incoming;
    event.n_terminating_flow_ids = drawn->flows.incoming_count;
    pack_event(perfetto, track, drawn->time_ns, &event);
}

static size_t varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

/* Writes a varint of `size` bytes, and may overwrite eight. */
static inline void put_timestamp(uint8_t *out, uint64_t time, size_t size)
{
    const uint64_t bytes = varint_spread(time) | 0x8080808080808080;
    memcpy(out, &bytes, sizeof bytes);
    out[size - 1] = (uint8_t)(time >> 7 * (size - 1));
}

/* Where the packets of plain events go. They are on one track, at times of one size. */
struct plain_writer {
    struct perfetto *perfetto;
    const struct timeline_track *track;
    size_t time_size;
    uint8_t *out; /* the end of the packets' buffer, whose count lags */
};

enum { MOST_PLAIN_BYTES = TIME_OFFSET + 9 + sizeof((struct packed_event *)NULL)->tail };

/* Packs the event, and keeps its bytes. Leaves room for as many events as a forest has. */
static __attribute__((noinline)) uint8_t *write_to_cache(struct plain_writer writer,
                                                         const struct track_event *drawn,
                                                         struct packed_event *cached)
{
    struct perfetto_packets *packets = &writer.perfetto->packets;
    packets->buffer.count = (size_t)(writer.out - packets->buffer.items);
    write_full_event(writer.perfetto, writer.track, drawn);
    const uint8_t *end = packets->buffer.items + packets->buffer.count;
    cached->tail_size = (uint8_t)(packets->last_size - TIME_OFFSET - writer.time_size);
    memcpy(cached->head, end - packets->last_size, sizeof cached->head);
    memcpy(cached->tail, end - cached->tail_size, cached->tail_size);
    return packets_reserve(packets, (size_t)2 * TRACE_FOREST_MAX_ZONES * MOST_PLAIN_BYTES);
}

/* Writes a begin, or without a site an end. */
static inline __attribute__((always_inline)) void
write_plain_edge(struct plain_writer *writer, int64_t time_ns, const struct trace_site *site)
{
    const uint32_t number = site ? site->index + 1 : 0;
    const uint32_t track = writer->track->id;
    const uint64_t key = ((uint64_t)track << 32 | number) << 4 | writer->time_size;
    struct packed_event *cached = &writer->perfetto->cache[(number + 1021 * track) % CACHE_SIZE];
    if (__builtin_expect(cached->key != key, false)) {
        cached->key = key;
        writer->out = write_to_cache(
            *writer,
            &(struct track_event){site ? TRACK_BEGIN : TRACK_END, .time_ns = time_ns, .site = site},
            cached);
        return;
    }
    uint8_t *const time = writer->out + TIME_OFFSET, *const tail = time + writer->time_size;
    writer->out = tail + cached->tail_size;
    memcpy(time - TIME_OFFSET, cached->head, sizeof cached->head);
    put_timestamp(time, (uint64_t)time_ns, writer->time_size);
    memcpy(tail, cached->tail, sizeof cached->tail);
}

static inline struct plain_writer plain_writer_open(struct perfetto *perfetto,
                                                    const struct timeline_track *track,
                                                    int64_t time_ns, size_t edge_count)
{
    return (struct plain_writer){
        perfetto, track, varint_size((uint64_t)time_ns),
        packets_reserve(&perfetto->packets, edge_count * MOST_PLAIN_BYTES)};
}

static inline void plain_writer_close(struct plain_writer writer)
{
    struct perfetto_packets *packets = &writer.perfetto->packets;
    packets->buffer.count = (size_t)(writer.out - packets->buffer.items);
}

static inline __attribute__((always_inline)) void
write_forest_edge(struct plain_writer *writer, int64_t time_ns, const struct trace_site *site)
{
    if (__builtin_expect(time_ns >> 7 * writer->time_size != 0, false))
        writer->time_size = varint_size((uint64_t)time_ns);
    write_plain_edge(writer, time_ns, site);
}

static void write_forest(void *perfetto, const struct timeline_track *track,
                         const struct trace_forest *forest)
{
    struct plain_writer writer =
        plain_writer_open(perfetto, track, forest->start_ns, 2 * forest->count);
    const struct trace_forest_zone *open[TRACE_FOREST_MAX_DEPTH];
    size_t depth = 0;
    for (const struct trace_forest_zone *zone = forest->zones, *end = zone + forest->count;
         zone < end; zone++) {
        write_forest_edge(&writer, forest->origin_ns + zone->start_ns, forest->sites[zone->site]);
        if (zone->descendant_count) {
            open[depth++] = zone;
            continue;
        }
        for (const struct trace_forest_zone *ended = zone;; ended = open[--depth]) {
            write_forest_edge(&writer, forest->origin_ns + ended->start_ns + ended->length_ns,
                              NULL);
            if (!depth || trace_forest_next_tree(open[depth - 1]) > zone + 1)
                break;
        }
    }
    plain_writer_close(writer);
}

static void write_event(void *perfetto, const struct timeline_track *track,
                        const struct track_event *drawn)
{
    if (drawn->name || drawn->category || drawn->argument_count || drawn->flows.outgoing_count ||
        drawn->flows.incoming_count || drawn->message ||
        drawn->type != (drawn->site ? TRACK_BEGIN : TRACK_END) || drawn->time_ns < 0) {
        write_full_event(perfetto, track, drawn);
        return;
    }
    struct plain_writer writer = plain_writer_open(perfetto, track, drawn->time_ns, 1);
    write_plain_edge(&writer, drawn->time_ns, drawn->site);
    plain_writer_close(writer);
}

static void write_counter(void *perfetto, const struct timeline_track *track,
                          const struct trace_counter *counter)
{
    Pf__Event event = PF__EVENT__INIT;
    event.type = PF__EVENT__TYPE__COUNTER;
    event.has_counter_value = !counter->is_double;
    event.has_double_counter_value = counter->is_double;
    event.double_counter_value = counter->double_value;
    event.counter_value = counter->value;
    pack_event(perfetto, track, counter->time_ns, &event);
}

static bool write_perfetto(struct input *input, struct output *output)
{
    static const struct timeline_writer writer = {
        .track = write_track,
        .event = write_event,
        .counter = write_counter,
        .forest = write_forest,
        .sample = perfetto_write_sample,
        .context_switch = perfetto_write_switch,
        .wakeup = perfetto_write_wakeup,
    };
    struct perfetto perfetto = {.system.packets = &perfetto.packets,
                                .packets.output = output,
                                .cache =
                                    allocated(calloc(CACHE_SIZE, sizeof(struct packed_event)))};
    Pf__Packet first = PF__PACKET__INIT;
    Pf__Defaults defaults = PF__DEFAULTS__INIT;
    defaults.clock = PF__CLOCK__ID__MONOTONIC;
    first.defaults = &defaults;
    first.has_sequence_flags = true;
    first.sequence_flags = PF__PACKET__FLAG__STATE_CLEARED;
    packets_write(&perfetto.packets, &first);

    bool whole = timeline_write(input, output, &writer, &perfetto);
    packets_flush(&perfetto.packets);
    free(perfetto.packets.buffer.items);
    free(perfetto.cache);
    free(perfetto.sites_interned.items);
    free(perfetto.annotations.items);
    free(perfetto.annotation_list.items);
    map_clear(&perfetto.categories);
    map_clear(&perfetto.keys);
    perfetto_system_free(&perfetto.system);
    return whole;
}

const struct exporter perfetto_exporter = {
    .name = "pftrace",
    .description = "Perfetto's protobuf, for https://ui.perfetto.dev",
    .write = write_perfetto,
};
