/* Writes the records of a GPU queue's stream. */
#include "gpu/track.h"

#include "cpu/clock.h"
#include "cpu/losses.h"
#include "cpu/session.h"
#include "cpu/thread.h"

/* Long results are written in fragments of this many numbers. */
#define FRAGMENT_NUMBERS ((size_t)200)

static void describe(const struct queue_track *track)
{
    const struct track_description *own = &track->description;
    FIELDS_ENCODE(fields, queue_record, track->id, own->api, own->name, own->device, own->driver,
                  own->period_ns, own->valid_bits, own->pci);
    stream_write(track->stream, RECORD_QUEUE, clock_ticks(), fields.bytes, fields.size);
}

struct stream_room track_room_in_new_recording(struct queue_track *track, size_t most)
{
    if (!track->stream && !(track->stream = stream_create(STREAM_QUEUE, 0))) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return (struct stream_room){NULL, NULL};
    }
    if (stream_prepare(track->stream) == STREAM_FRESH) {
        track->has_sample = false;
        describe(track);
    }
    return stream_room(track->stream, most);
}

static void track_lock(struct queue_track *track)
{
    if (!track->has_one_writer)
        os_lock(&track->lock);
}

static void track_unlock(struct queue_track *track)
{
    if (!track->has_one_writer)
        os_unlock(&track->lock);
}

/* Room for `most` bytes of fields. If there is any, the track is locked until record_close(). */
static inline struct stream_room record_open(struct queue_track *track, size_t most)
{
    if (!session_is_recording())
        return (struct stream_room){NULL, NULL};
    track_lock(track);
    const struct stream_room room = track_room(track, most);
    if (!room.fields)
        track_unlock(track);
    return room;
}

static inline void record_close(struct queue_track *track, struct stream_room room,
                                enum record_type type, uint64_t ticks, const uint8_t *end)
{
    room_commit(room, type, ticks, end);
    track_unlock(track);
}

void track_init(struct queue_track *track, const struct track_description *description)
{
    static atomic_uint last_id;
    *track = (struct queue_track){.id = ++last_id, .description = *description};
    os_mutex_init(&track->lock);
}

void track_destroy(struct queue_track *track)
{
    stream_destroy(track->stream);
    track->stream = NULL;
}

void track_rename(struct queue_track *track, uint32_t name)
{
    track_lock(track);
    track->description.name = name;
    bool in_use = track->stream != NULL;
    track_unlock(track);
    if (in_use && record_open(track, 0).fields) {
        describe(track);
        track_unlock(track);
    }
}

void track_clock_sample(struct queue_track *track, struct clock_sample sample)
{
    const struct stream_room room = record_open(track, queue_clock_record_max_size);
    if (!room.fields)
        return;
    track->has_sample = true;
    const struct queue_clock_record clock = {sample.ticks, (uint64_t)sample.when.earliest_ns,
                                             (uint64_t)window_width_ns(sample.when)};
    record_close(track, room, RECORD_QUEUE_CLOCK, clock_ticks(),
                 queue_clock_record_put(room.fields, &clock));
}

void track_submit(struct queue_track *track, uint64_t number, uint32_t tid, uint64_t ticks,
                  const struct marks *marks)
{
    if (marks->failed) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    const size_t size = marks->bytes.count;
    const bool is_small = size <= FRAGMENT_SIZE - queue_submit_record_max_size;
    const struct stream_room room =
        record_open(track, queue_submit_record_max_size + (is_small ? size : 0));
    if (!room.fields)
        return;
    uint8_t *end =
        queue_submit_record_put(room.fields, &(struct queue_submit_record){number, tid, size});
    if (is_small) {
        if (size)
            memcpy(end, marks->bytes.items, size);
        room_commit(room, RECORD_QUEUE_SUBMIT, ticks, end + size);
    } else {
        room_commit(room, RECORD_FRAGMENT, ticks, end);
        stream_write(track->stream, RECORD_QUEUE_SUBMIT, ticks, marks->bytes.items, size);
    }
    track_unlock(track);
}

void track_flush(struct queue_track *track)
{
    const struct stream_room room = record_open(track, 0);
    if (room.fields)
        record_close(track, room, RECORD_QUEUE_FLUSH, clock_ticks(), room.fields);
}

void track_unwritten(struct queue_track *track, size_t count)
{
    const struct stream_room room = record_open(track, queue_unwritten_record_max_size);
    if (room.fields)
        record_close(
            track, room, RECORD_QUEUE_UNWRITTEN, clock_ticks(),
            queue_unwritten_record_put(room.fields, &(struct queue_unwritten_record){count}));
}

void track_dependency(struct queue_track *track, uint64_t number, struct submit_id waited_for)
{
    const struct queue_dependency_record dependency = {number, waited_for.track, waited_for.number};
    const struct stream_room room = record_open(track, queue_dependency_record_max_size);
    if (room.fields)
        record_close(track, room, RECORD_QUEUE_DEPENDENCY, clock_ticks(),
                     queue_dependency_record_put(room.fields, &dependency));
}

static inline void results_write(struct queue_track *track, struct queue_results_record head,
                                 uint64_t ticks, const struct submit_results *results)
{
    const size_t most = queue_results_record_max_size + FRAGMENT_NUMBERS * VARINT_MAX;
    struct stream_room room = record_open(track, most);
    if (!room.fields)
        return;
    uint8_t *end = queue_results_record_put(room.fields, &head);
    const size_t length = results_length(results);
    size_t from = 0;
    for (; room.fields && length - from > FRAGMENT_NUMBERS; from += FRAGMENT_NUMBERS) {
        room_commit(room, RECORD_FRAGMENT, ticks,
                    results_put(end, results, from, from + FRAGMENT_NUMBERS));
        room = stream_room(track->stream, most); /* none if the recording has ended meanwhile */
        end = room.fields;
    }
    if (room.fields)
        room_commit(room, RECORD_QUEUE_RESULTS, ticks, results_put(end, results, from, length));
    track_unlock(track);
}

void track_results(struct queue_track *track, uint64_t number, uint64_t ticks,
                   const struct submit_results *results)
{
    results_write(track, (struct queue_results_record){number, LOSS_NONE}, ticks, results);
}

/* As put_int(). A step's length is at the mercy of jitter, so no branch depends on it: a short one
 * always takes two bytes. */
static inline uint8_t *put_step(uint8_t *out, uint64_t step)
{
    if (step >= 1u << 13)
        return put_long_int(out, step);
    const uint16_t bytes = (uint16_t)(2 * (step + (step & 0x1fc0)) | 0x80);
    memcpy(out, &bytes, sizeof bytes);
    return out + sizeof bytes;
}

void track_results_run(struct queue_track *track, struct queue_results_run_record run,
                       uint64_t ticks, const uint64_t *stamps)
{
    const size_t count = (size_t)(run.count * run.stamps_each);
    const struct stream_room room =
        record_open(track, queue_results_run_record_max_size + count * VARINT_MAX);
    if (!room.fields)
        return;
    uint8_t *end = queue_results_run_record_put(room.fields, &run);
    uint64_t previous = 0;
    for (size_t i = 0; i < count; previous = stamps[i++])
        end = put_step(end, stamps[i] - previous);
    record_close(track, room, RECORD_QUEUE_RESULTS_RUN, ticks, end);
}

void track_results_lost(struct queue_track *track, uint64_t number, enum loss_cause cause)
{
    results_write(track, (struct queue_results_record){number, cause}, clock_ticks(),
                  &(struct submit_results){0});
}

static void zone_link(enum record_type type, struct submit_id submit)
{
    FIELDS_ENCODE(fields, zone_link_record, submit.track, submit.number);
    thread_write(type, fields.bytes, fields.size);
}

void zone_submitted(struct submit_id submit)
{
    zone_link(RECORD_ZONE_SUBMITTED, submit);
}

void zone_waited_for(struct submit_id submit)
{
    zone_link(RECORD_ZONE_WAITED_FOR, submit);
}
