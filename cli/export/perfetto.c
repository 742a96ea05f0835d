/* Perfetto's own format: track events with interned names, packed by protobuf-c one at a time.
 * Its structures take strings and arrays that are not const, but packing only reads them. */
#include "cli/export/perfetto.h"

#include "cli/export/exporter.h"
#include "format/fields.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEQUENCE_ID = 1,
    LOG_PRIORITY_VERBOSE = 2, /* the others follow as our severities do */
    FLUSH_SIZE = 64 * 1024,
    PATTERN_COUNT = 1 << 14,
    PATTERN_TIME_OFFSET = 3, /* past the tag and length of the packet, and the tag of its time */
};

/* Most edges of CPU zones differ from an earlier one only in their time, which is their packet's
 * first field. Copying that one's bytes takes a tenth of the time that packing does. */
struct pattern {
    const struct trace_site *site;
    uint32_t track_id;
    uint8_t type;
    uint8_t time_size;
    uint8_t size;
    uint8_t bytes[48]; /* enough for a 64-bit time, three 32-bit ids and the small fields */
};

static void flush(struct perfetto *perfetto)
{
    output_write(perfetto->output, perfetto->buffer.items, perfetto->buffer.count);
    perfetto->buffer.count = 0;
}

/* Room for `size` bytes at the end of the buffer. */
static uint8_t *make_room(struct perfetto *perfetto, size_t size)
{
    if (perfetto->buffer.count >= FLUSH_SIZE)
        flush(perfetto);
    const size_t end = perfetto->buffer.count + size;
    if (end > perfetto->buffer.capacity && !array_fit(&perfetto->buffer, end))
        out_of_memory();
    return perfetto->buffer.items + perfetto->buffer.count;
}

void write_packet(struct perfetto *perfetto, Pf__Packet *packet)
{
    Pf__Trace trace = PF__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    packet->sequence_id = SEQUENCE_ID;
    uint8_t *bytes = make_room(perfetto, pf__trace__get_packed_size(&trace));
    perfetto->last_packet_size = pf__trace__pack(&trace, bytes);
    perfetto->buffer.count += perfetto->last_packet_size;
}

void write_interned(struct perfetto *perfetto, Pf__Interned *interned)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.interned = interned;
    write_packet(perfetto, &packet);
}

Pf__Name name_of(uint64_t iid, const char *text)
{
    Pf__Name name = PF__NAME__INIT;
    name.iid = iid;
    name.name = (char *)text;
    return name;
}

bool intern(struct dictionary *table, uint64_t key, uint64_t *iid)
{
    const size_t known = table->values.count;
    const struct entry *entry = dictionary_get(table, key, "", sizeof *entry);
    *iid = (uint64_t)entry->index + 1;
    return *iid > known;
}

/* Found by its address, which stays the same for the whole reading. */
static uint64_t intern_string(struct perfetto *perfetto, struct dictionary *table, const char *text)
{
    uint64_t iid;
    if (!intern(table, (uintptr_t)text, &iid))
        return iid;
    Pf__Name name = name_of(iid, text);
    Pf__Interned interned = PF__INTERNED__INIT;
    *(table == &perfetto->categories ? &interned.category : &interned.annotation_name) = &name;
    write_interned(perfetto, &interned);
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

    Pf__Name name = name_of(iid, site->name);
    Pf__Location location = PF__LOCATION__INIT;
    location.iid = iid;
    location.file = (char *)site->file;
    location.function = (char *)site->function;
    location.line = site->line;
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.event_name = &name;
    interned.location = site->file[0] ? &location : NULL;
    write_interned(perfetto, &interned);
    return iid;
}

static Pf__Counter__Unit unit_of(const char *text)
{
    return strcmp(text, "bytes") == 0   ? PF__COUNTER__UNIT__BYTES
           : strcmp(text, "ns") == 0    ? PF__COUNTER__UNIT__NS
           : strcmp(text, "count") == 0 ? PF__COUNTER__UNIT__COUNT
                                        : PF__COUNTER__UNIT__OTHER;
}

static void write_track(void *perfetto, const struct track *track,
                        const struct track_labels *labels)
{
    Pf__Track descriptor = PF__TRACK__INIT;
    Pf__Process process = PF__PROCESS__INIT;
    Pf__Thread thread = PF__THREAD__INIT;
    Pf__Counter counter = PF__COUNTER__INIT;
    char *name = labels->name[0] ? (char *)labels->name : NULL;
    descriptor.uuid = track->id;

    if (track->type == TRACK_PROCESS) {
        if (track->id == 1)
            write_clocks(perfetto, track->process);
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
    write_packet(perfetto, &packet);
}

static Pf__Annotation annotation_of(struct perfetto *perfetto,
                                    const struct trace_argument *argument)
{
    Pf__Annotation annotation = PF__ANNOTATION__INIT;
    annotation.name_iid = intern_string(perfetto, &perfetto->keys, argument->key);
    switch (argument->type) {
    case TRACE_UINT:
        annotation.value_case = PF__ANNOTATION__VALUE_UINT_VALUE;
        annotation.uint_value = argument->unsigned_value;
        break;
    case TRACE_INT:
        annotation.value_case = PF__ANNOTATION__VALUE_INT_VALUE;
        annotation.int_value = argument->signed_value;
        break;
    case TRACE_DOUBLE:
        annotation.value_case = PF__ANNOTATION__VALUE_DOUBLE_VALUE;
        annotation.double_value = argument->double_value;
        break;
    case TRACE_STRING:
        annotation.value_case = PF__ANNOTATION__VALUE_STRING_VALUE;
        annotation.string_value = (char *)argument->string_value;
        break;
    case TRACE_BOOL:
        annotation.value_case = PF__ANNOTATION__VALUE_BOOL_VALUE;
        annotation.bool_value = argument->unsigned_value != 0;
        break;
    case TRACE_POINTER:
        annotation.value_case = PF__ANNOTATION__VALUE_POINTER_VALUE;
        annotation.pointer_value = argument->unsigned_value;
        break;
    }
    return annotation;
}

static void annotate(struct perfetto *perfetto, Pf__Event *event, const struct edge *edge)
{
    /* Backwards, so that the annotations have stopped moving when their addresses are taken. */
    for (size_t i = edge->argument_count; i-- > 0;) {
        Pf__Annotation *annotation = ARRAY_AT(perfetto->annotations, i);
        *annotation = annotation_of(perfetto, &edge->arguments[i]);
        *ARRAY_AT(perfetto->annotation_list, i) = annotation;
    }
    event->annotations = perfetto->annotation_list.items;
    event->n_annotations = edge->argument_count;
}

static void write_event(struct perfetto *perfetto, const struct track *track, int64_t time_ns,
                        Pf__Event *event)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.has_timestamp = true;
    packet.timestamp = (uint64_t)time_ns;
    packet.has_sequence_flags = event->has_name_iid || event->has_location_iid ||
                                event->has_category_iid || event->n_annotations;
    packet.sequence_flags = PF__PACKET__FLAG__NEEDS_STATE;
    packet.event = event;
    event->track_uuid = track->id;
    write_packet(perfetto, &packet);
}

static const Pf__Event__Type event_types[] = {
    [EDGE_BEGIN] = PF__EVENT__TYPE__BEGIN,
    [EDGE_END] = PF__EVENT__TYPE__END,
    [EDGE_INSTANT] = PF__EVENT__TYPE__INSTANT,
};

/* It also lists a message in Perfetto's table of logs. */
static Pf__Log log_of(struct perfetto *perfetto, const struct trace_message *message)
{
    Pf__Name body = name_of(++perfetto->last_message_iid, message->instant.zone.attributes->text);
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.log_body = &body;
    write_interned(perfetto, &interned);
    Pf__Log log = PF__LOG__INIT;
    log.body_iid = body.iid;
    log.priority = LOG_PRIORITY_VERBOSE + message->severity;
    return log;
}

static void write_full_edge(struct perfetto *perfetto, const struct track *track,
                            const struct edge *edge)
{
    Pf__Event event = PF__EVENT__INIT;
    event.type = event_types[edge->type];
    event.name = (char *)edge->name;
    if (edge->site) {
        event.name_iid = event.location_iid = intern_site(perfetto, edge->site);
        event.has_name_iid = !edge->name;
        event.has_location_iid = edge->site->file[0] != '\0';
    }
    if (edge->category) {
        event.category_iid = intern_string(perfetto, &perfetto->categories, edge->category);
        event.has_category_iid = true;
    }
    Pf__Log log;
    if (edge->message) {
        log = log_of(perfetto, edge->message);
        event.log = &log;
    }
    annotate(perfetto, &event, edge);
    event.flow_ids = (uint64_t *)edge->flows.outgoing;
    event.n_flow_ids = edge->flows.outgoing_count;
    event.terminating_flow_ids = (uint64_t *)edge->flows.incoming;
    event.n_terminating_flow_ids = edge->flows.incoming_count;
    write_event(perfetto, track, edge->time_ns, &event);
}

static size_t varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static void write_plain_edge(struct perfetto *perfetto, const struct track *track,
                             const struct edge *edge)
{
    const uint32_t number = edge->site ? edge->site->index + 1 : 0;
    struct pattern *pattern = &perfetto->patterns[(number + 1021 * track->id) % PATTERN_COUNT];
    const size_t time_size = varint_size((uint64_t)edge->time_ns);
    if (pattern->site == edge->site && pattern->track_id == track->id &&
        pattern->type == edge->type && pattern->time_size == time_size) {
        uint8_t *bytes = make_room(perfetto, sizeof pattern->bytes);
        memcpy(bytes, pattern->bytes, sizeof pattern->bytes);
        put_uint(bytes + PATTERN_TIME_OFFSET, (uint64_t)edge->time_ns);
        perfetto->buffer.count += pattern->size;
        return;
    }
    write_full_edge(perfetto, track, edge);
    const size_t size = perfetto->last_packet_size;
    *pattern = (struct pattern){edge->site, track->id, (uint8_t)edge->type, (uint8_t)time_size,
                                .size = (uint8_t)size};
    memcpy(pattern->bytes, perfetto->buffer.items + perfetto->buffer.count - size, size);
}

static void write_edge(void *perfetto, const struct track *track, const struct edge *edge)
{
    if (edge->name || edge->category || edge->argument_count || edge->flows.outgoing_count ||
        edge->flows.incoming_count || edge->message)
        write_full_edge(perfetto, track, edge);
    else
        write_plain_edge(perfetto, track, edge);
}

static void write_counter(void *perfetto, const struct track *track,
                          const struct trace_counter *counter)
{
    Pf__Event event = PF__EVENT__INIT;
    event.type = PF__EVENT__TYPE__COUNTER;
    event.has_counter_value = !counter->is_double;
    event.has_double_counter_value = counter->is_double;
    event.double_counter_value = counter->double_value;
    event.counter_value = counter->value;
    write_event(perfetto, track, counter->time_ns, &event);
}

static bool write_perfetto(struct input *input, struct output *output)
{
    static const struct timeline_writer writer = {
        .track = write_track,
        .edge = write_edge,
        .counter = write_counter,
        .sample = write_perf_sample,
        .context_switch = write_sched_switch,
        .wakeup = write_sched_waking,
    };
    struct perfetto perfetto = {
        .output = output, .patterns = allocated(calloc(PATTERN_COUNT, sizeof(struct pattern)))};
    Pf__Packet first = PF__PACKET__INIT;
    Pf__Defaults defaults = PF__DEFAULTS__INIT;
    defaults.clock = PF__CLOCK__ID__MONOTONIC;
    first.defaults = &defaults;
    first.has_sequence_flags = true;
    first.sequence_flags = PF__PACKET__FLAG__STATE_CLEARED;
    write_packet(&perfetto, &first);

    bool whole = timeline_write(input, output, &writer, &perfetto);
    flush(&perfetto);
    free(perfetto.buffer.items);
    free(perfetto.patterns);
    free(perfetto.sites_interned.items);
    free(perfetto.annotations.items);
    free(perfetto.annotation_list.items);
    dictionary_free(&perfetto.categories);
    dictionary_free(&perfetto.keys);
    perfetto_system_free(&perfetto);
    return whole;
}

const struct exporter perfetto_exporter = {
    .name = "pftrace",
    .description = "Perfetto's protobuf, for https://ui.perfetto.dev",
    .write = write_perfetto,
};
