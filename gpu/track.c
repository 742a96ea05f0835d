/* The records of STREAM_QUEUE. */
#include "gpu/track.h"

#include "cpu/clock.h"
#include "cpu/losses.h"
#include "cpu/session.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "format/fields.h"

/* The most that `count` numbers take. */
#define FIELDS(count) ((count)*VARINT_MAX)

static void describe(const struct track *track)
{
    const struct track_description *description = &track->description;
    uint8_t fields[FIELDS(7)];
    uint8_t *end = put_uint(put_uint(fields, track->id), description->api);
    end = put_uint(put_uint(end, description->name), description->device);
    end = put_uint(end, description->driver);
    end = put_uint(put_double(end, description->period_ns), description->valid_bits);
    stream_write(track->stream, RECORD_QUEUE, clock_ticks(), fields, (size_t)(end - fields));
}

static void track_lock(struct track *track)
{
    if (!track->has_one_writer)
        os_lock(&track->lock);
}

static void track_unlock(struct track *track)
{
    if (!track->has_one_writer)
        os_unlock(&track->lock);
}

static __attribute__((noinline)) struct stream_room room_in_new_recording(struct track *track,
                                                                          size_t most)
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

/* If there is room, the track is locked until record_close(). */
static inline struct stream_room record_open(struct track *track, size_t most)
{
    struct stream_room room = {NULL, NULL};
    if (!session_is_recording())
        return room;
    track_lock(track);
    if (track->stream)
        room = stream_room(track->stream, most);
    if (!room.fields && !(room = room_in_new_recording(track, most)).fields)
        track_unlock(track);
    return room;
}

static inline void record_close(struct track *track, struct stream_room room, enum record_type type,
                                uint64_t ticks, const uint8_t *end)
{
    room_commit(room, type, ticks, end);
    track_unlock(track);
}

void track_init(struct track *track, const struct track_description *description)
{
    static atomic_uint last_id;
    *track = (struct track){.id = ++last_id, .description = *description};
    os_mutex_init(&track->lock);
}

void track_destroy(struct track *track)
{
    stream_destroy(track->stream);
    track->stream = NULL;
}

void track_rename(struct track *track, uint32_t name)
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

void track_clock_sample(struct track *track, struct clock_sample sample)
{
    const struct stream_room room = record_open(track, FIELDS(3));
    if (!room.fields)
        return;
    track->has_sample = true;
    record_close(track, room, RECORD_QUEUE_CLOCK, clock_ticks(),
                 put_window(put_uint(room.fields, sample.ticks), sample.when));
}

void track_submit(struct track *track, uint64_t number, uint32_t tid, uint64_t ticks,
                  const struct marks *marks)
{
    if (marks->failed) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    const size_t size = marks->bytes.count;
    const bool is_small = size <= PART_SIZE - FIELDS(3);
    const struct stream_room room = record_open(track, FIELDS(3) + (is_small ? size : 0));
    if (!room.fields)
        return;
    uint8_t *end = put_uint(put_uint(put_uint(room.fields, number), tid), size);
    if (is_small) {
        if (size)
            memcpy(end, marks->bytes.items, size);
        room_commit(room, RECORD_QUEUE_SUBMIT, ticks, end + size);
    } else {
        room_commit(room, RECORD_PART, ticks, end);
        stream_write(track->stream, RECORD_QUEUE_SUBMIT, ticks, marks->bytes.items, size);
    }
    track_unlock(track);
}

void track_flush(struct track *track)
{
    const struct stream_room room = record_open(track, 0);
    if (room.fields)
        record_close(track, room, RECORD_QUEUE_FLUSH, clock_ticks(), room.fields);
}

void track_unwritten(struct track *track, size_t count)
{
    const struct stream_room room = record_open(track, FIELDS(1));
    if (room.fields)
        record_close(track, room, RECORD_QUEUE_UNWRITTEN, clock_ticks(),
                     put_uint(room.fields, count));
}

void track_dependency(struct track *track, uint64_t number, struct submit_id waited_for)
{
    const struct stream_room room = record_open(track, FIELDS(3));
    if (room.fields)
        record_close(
            track, room, RECORD_QUEUE_DEPENDENCY, clock_ticks(),
            put_uint(put_uint(put_uint(room.fields, number), waited_for.track), waited_for.number));
}

/* A record of any length, written a part at a time. */
struct parts {
    struct stream *stream;
    uint64_t ticks;
    struct stream_room room;
    uint8_t *end;
};

#define RESULTS_PART_SIZE FIELDS(200)

/* For two more numbers. False if the recording has ended meanwhile. */
static inline bool parts_make_room(struct parts *parts)
{
    if (parts->end + FIELDS(2) <= parts->room.fields + RESULTS_PART_SIZE)
        return true;
    room_commit(parts->room, RECORD_PART, parts->ticks, parts->end);
    parts->room = stream_room(parts->stream, RESULTS_PART_SIZE);
    parts->end = parts->room.fields;
    return parts->end;
}

static inline bool parts_add_results(struct parts *parts, const struct track_results *results)
{
    parts->end = put_uint(parts->end, results->stamp_count);
    uint64_t previous = 0;
    for (size_t i = 0; i < results->stamp_count; i++) {
        if (!parts_make_room(parts))
            return false;
        parts->end = put_int(parts->end, (int64_t)(results->stamps[i] - previous));
        previous = results->stamps[i];
    }
    parts->end = put_uint(parts->end, results->value_count);
    for (size_t i = 0; i < results->value_count; i++) {
        if (!parts_make_room(parts))
            return false;
        parts->end = put_uint(parts->end, results->values[i]);
    }
    return true;
}

static inline void results_write(struct track *track, uint64_t number, uint64_t ticks,
                                 enum loss_cause cause, const struct track_results *results)
{
    const struct stream_room room = record_open(track, RESULTS_PART_SIZE);
    if (!room.fields)
        return;
    struct parts parts = {track->stream, ticks, room,
                          put_uint(put_uint(room.fields, number), cause)};
    if (parts_add_results(&parts, results))
        room_commit(parts.room, RECORD_QUEUE_RESULTS, ticks, parts.end);
    track_unlock(track);
}

void track_results(struct track *track, uint64_t number, uint64_t ticks,
                   const struct track_results *results)
{
    results_write(track, number, ticks, LOSS_NONE, results);
}

/* As put_int(), without a loop for the long numbers that timestamps are. May store 8 bytes. */
static inline uint8_t *put_long_int(uint8_t *out, uint64_t value)
{
    if (value >> 55)
        return put_int(out, (int64_t)value);
    uint64_t bits = value << 1;
    const unsigned continued = (unsigned)(63 - __builtin_clzll(bits | 1)) / 7;
    bits = (bits & 0x000000000fffffff) | (bits & 0x00fffffff0000000) << 4;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x0fffc0000fffc000) << 2;
    bits = (bits & 0x007f007f007f007f) | (bits & 0x3f803f803f803f80) << 1;
    put_fixed(out, bits | (0x8080808080808080 & (((uint64_t)1 << 8 * continued) - 1)));
    return out + continued + 1;
}

void track_single_stamps(struct track *track, uint64_t first, uint64_t ticks,
                         const uint64_t *stamps, size_t count)
{
    struct stream_room room = record_open(track, FIELDS(3));
    if (!room.fields)
        return;
    for (size_t i = 0; i < count && room.fields; i++) {
        uint8_t *end = put_uint(put_uint(put_uint(room.fields, first + i), LOSS_NONE), 1);
        room_commit(room, RECORD_QUEUE_RESULTS, ticks, put_uint(put_long_int(end, stamps[i]), 0));
        room = stream_room(track->stream, FIELDS(3));
    }
    track_unlock(track);
}

void track_results_lost(struct track *track, uint64_t number, enum loss_cause cause)
{
    results_write(track, number, clock_ticks(), cause, &(struct track_results){.stamps = NULL});
}

static void zone_link(enum record_type type, struct submit_id submit)
{
    uint8_t fields[2 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(fields, submit.track), submit.number);
    thread_write(type, fields, (size_t)(end - fields));
}

void zone_submitted(struct submit_id submit)
{
    zone_link(RECORD_ZONE_SUBMITTED, submit);
}

void zone_waited_for(struct submit_id submit)
{
    zone_link(RECORD_ZONE_WAITED_FOR, submit);
}
