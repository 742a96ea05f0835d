/* Writes a GPU queue's stream, for any graphics API: its clock, its submits and their results.
 * Any thread. Everything is dropped while recording is off. */
#ifndef GPUZONE_GPU_TRACK_H
#define GPUZONE_GPU_TRACK_H

#include "calibrate/clock_sample.h"
#include "cpu/pause.h"
#include "cpu/settings.h"
#include "cpu/shared_events.h"
#include "cpu/stream.h"
#include "format/records.h"
#include "gpu/marks.h"
#include "os/locks.h"

struct track_description {
    enum gpu_api api;
    uint32_t name; /* these three are names */
    uint32_t device;
    uint32_t driver;
    double period_ns;
    uint32_t valid_bits;
    uint32_t pci; /* a name, as in "0000:03:00.0"; or 0 */
};

struct queue_track {
    uint32_t id;
    bool has_one_writer;    /* set by an owner whose calls never overlap: they then take no lock */
    atomic_bool has_sample; /* of its clock, in the recording that it last wrote to */
    os_mutex lock;
    struct track_description description;
    struct record_stream *stream; /* made on first use */
};

/* One submit of one track. */
struct submit_id {
    uint32_t track;
    uint64_t number; /* from 1; 0: none */
};

void track_init(struct queue_track *track, const struct track_description *description);
void track_destroy(struct queue_track *track);
void track_rename(struct queue_track *track, uint32_t name);

void track_clock_sample(struct queue_track *track, struct clock_sample sample);

/* `ticks` is the entry to the submit. Number 0 is for marks between submits.
 * Marks that have failed are one loss, and the reader then ignores the results. */
void track_submit(struct queue_track *track, uint64_t number, uint32_t tid, uint64_t ticks,
                  const struct marks *marks);

/* For the functions below and those of track.c: room for `most` bytes of a record's fields. */
struct stream_room track_room_in_new_recording(struct queue_track *track, size_t most);

static inline struct stream_room track_room(struct queue_track *track, size_t most)
{
    const struct stream_room room =
        track->stream ? stream_room(track->stream, most) : (struct stream_room){NULL, NULL};
    return room.fields ? room : track_room_in_new_recording(track, most);
}

/* A quicker track_submit(), for a track that has one writer, once session_is_recording() has been
 * seen true. The caller builds at most SHORT_MARKS_MAX bytes of marks in place. */
#define SHORT_MARKS_MAX 127u

struct short_submit {
    struct stream_room room;
    uint8_t *marks; /* NULL: nothing can be written */
};

CODEC_INLINE struct short_submit short_submit_open(struct queue_track *track, uint64_t number,
                                                   uint32_t tid)
{
    const struct stream_room room =
        track_room(track, queue_submit_record_max_size + SHORT_MARKS_MAX);
    const struct queue_submit_record head = {number, tid, 0};
    return (struct short_submit){room,
                                 room.fields ? queue_submit_record_put(room.fields, &head) : NULL};
}

CODEC_INLINE void short_submit_close(struct short_submit submit, uint64_t ticks, const uint8_t *end)
{
    submit.marks[-1] = (uint8_t)(end - submit.marks); /* its last field, marks_size */
    room_commit(submit.room, RECORD_QUEUE_SUBMIT, ticks, end);
}

/* These two write a mark whose stamp is its own, and return the byte after it. */

CODEC_INLINE uint8_t *own_begin_put(uint8_t *out, const struct zone_start *zone)
{
    const struct gpu_mark mark = {
        MARK_BEGIN, .scope = (uint8_t)zone->scope,
        .begin = {zone->name, zone->site, zone->tid, zone->ticks, zone->argument_count}};
    uint8_t *end = mark_put(out, &mark);
    if (zone->argument_count)
        end = marks_put_arguments(out, end, zone->arguments, zone->argument_count);
    mark_finish(out, end);
    return end;
}

CODEC_INLINE uint8_t *own_end_put(uint8_t *out, enum mark_scope scope)
{
    uint8_t *end = mark_put(out, &(struct gpu_mark){MARK_END, .scope = (uint8_t)scope});
    mark_finish(out, end);
    return end;
}

/* For a queue that holds its submits back: a call is about to hand them all to the GPU. */
void track_flush(struct queue_track *track);

/* How many zones the queue now has in its work whose submits are yet to be written. If the trace
 * ends here, they never finished. */
void track_unwritten(struct queue_track *track, size_t count);

/* Submit `number` waits for another. Call between its track_submit() and its results. */
void track_dependency(struct queue_track *track, uint64_t number, struct submit_id waited_for);

/* `ticks` is the earliest moment at which the work was known to be complete. */
void track_results(struct queue_track *track, uint64_t number, uint64_t ticks,
                   const struct submit_results *results);

/* As track_results(), for a run of submits, with at most RUN_MAX_STAMPS stamps in all. */
#define RUN_MAX_STAMPS 256u
void track_results_run(struct queue_track *track, struct queue_results_run_record run,
                       uint64_t ticks, const uint64_t *stamps);

void track_results_lost(struct queue_track *track, uint64_t number, enum loss_cause cause);

/* Link the calling thread's innermost CPU zone to GPU work. */
void zone_submitted(struct submit_id submit);
void zone_waited_for(struct submit_id submit);

/* Whether the current frame is within GPUZONE_FRAMES, or will be within `lead` frames. A detail
 * that `resume` has asked for holds for every frame. */
static inline bool frame_is_detailed(uint64_t lead)
{
    if ((settings.frames.first <= 1 && settings.frames.last == UINT64_MAX) ||
        capture_state_has_detail(capture_state()))
        return true;
    const uint64_t frame = frame_current();
    return frame + lead >= settings.frames.first && frame <= settings.frames.last;
}

#endif
