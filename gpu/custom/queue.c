/* A GPU queue whose timestamps the program takes. Each edge of a zone is a submit of one mark, so
 * its result can arrive alone. */
#include <gpuzone/custom_gpu.h>

#include "cpu/api/struct_size.h"
#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "cpu/session.h"
#include "cpu/settings.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "gpu/handle_map.h"
#include "gpu/track.h"

#include <math.h>

#define BUCKET_COUNT 4096u
#define PENDING_MAX (1u << 18)

/* A query that awaits its timestamp. */
struct pending_query {
    uint64_t submit; /* 0: it was not recorded */
    uint32_t recording;
    bool is_begin;
};

struct gpuzone_queue {
    struct queue_track track;
    struct marks marks;
    uint64_t last_submit;
    uint32_t recording;       /* the last that the queue took part in */
    uint32_t open_zones;      /* in that recording */
    uint32_t open_unrecorded; /* zones around those, begun before that recording */
    size_t open_skipped;      /* zones within them, begun in a pause */
    bool has_clock;
    bool clock_is_unwritten;   /* it came in a pause */
    bool owes_clock;           /* a timestamp was written since the last sample */
    struct clock_sample clock; /* the latest, for the next recording or the end of a pause */
    size_t pending_count;
    struct handle_map pending; /* by query + 1 */
    struct handle_node *_Atomic buckets[BUCKET_COUNT];
};

/* One lock for all queues, so that a forked child can find the queue that was being changed. */
static os_mutex lock = OS_MUTEX_INIT;
static gpuzone_queue *changing;

static void queue_lock(gpuzone_queue *queue)
{
    os_lock(&lock);
    changing = queue;
    os_order_for_fork();
}

static void queue_unlock(void)
{
    os_order_for_fork();
    changing = NULL;
    os_unlock(&lock);
}

/* What was pending belongs to the parent's trace, and may be half changed, so it is let go. */
static void reset_in_child(void)
{
    os_mutex_init(&lock);
    if (!changing)
        return;
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        changing->buckets[i] = NULL;
    changing->pending_count = 0;
    changing->marks = (struct marks){0};
    os_mutex_init(&changing->pending.lock);
    os_mutex_init(&changing->track.lock);
    changing = NULL;
}

__attribute__((constructor(102))) static void queues_watch_forks(void)
{
    os_on_fork(NULL, NULL, reset_in_child);
}

static void clock_write(gpuzone_queue *queue)
{
    track_clock_sample(&queue->track, queue->clock);
    queue->clock_is_unwritten = queue->owes_clock = false;
}

/* The recording has ended, so no open zone's end belongs in a trace. */
static void open_zones_forget(gpuzone_queue *queue)
{
    queue->open_unrecorded += queue->open_zones + (uint32_t)queue->open_skipped;
    queue->open_zones = 0;
    queue->open_skipped = 0;
}

/* With the lock. Whether a recording is on. A new one is given the queue's last clock sample. */
static bool queue_join(gpuzone_queue *queue)
{
    if (!session_is_recording())
        return false;
    if (queue->recording != session_recording_number()) {
        queue->recording = session_recording_number();
        open_zones_forget(queue);
        queue->clock_is_unwritten = queue->has_clock;
        if (queue->has_clock && !session_is_paused())
            clock_write(queue);
    }
    return true;
}

static bool options_read(const gpuzone_queue_options *given, gpuzone_queue_options *options)
{
    return struct_read(options, sizeof *options, given,
                       SIZE_THROUGH(gpuzone_queue_options, driver)) &&
           options->valid_bits <= 64 && isfinite(options->period_ns) && options->period_ns >= 0;
}

gpuzone_status gpuzone_queue_create(const gpuzone_queue_options *options, gpuzone_queue **queue)
{
    gpuzone_queue_options own = {0};
    if (!queue)
        return GPUZONE_ERROR_ARGUMENT;
    *queue = NULL;
    os_mark_initialized(queue, sizeof(gpuzone_queue *));
    if (settings.disabled)
        return GPUZONE_ERROR_DISABLED;
    if (options && !options_read(options, &own))
        return GPUZONE_ERROR_ARGUMENT;
    gpuzone_queue *made = calloc(1, sizeof *made);
    if (!made)
        return GPUZONE_ERROR_MEMORY;
    made->pending = (struct handle_map)HANDLE_MAP_INIT(made->buckets);
    track_init(&made->track, &(struct track_description){
                                 .api = GPU_API_CUSTOM,
                                 .name = name_id(own.name ? own.name : "queue"),
                                 .device = name_id(own.device),
                                 .driver = name_id(own.driver),
                                 .period_ns = own.period_ns > 0 ? own.period_ns : 1,
                                 .valid_bits = own.valid_bits ? own.valid_bits : 64,
                             });
    *queue = made;
    return GPUZONE_OK;
}

void gpuzone_queue_destroy(gpuzone_queue *queue)
{
    if (!queue)
        return;
    track_destroy(&queue->track);
    handle_map_clear(&queue->pending, free);
    marks_free(&queue->marks);
    free(queue);
}

void gpuzone_queue_clock(gpuzone_queue *queue, uint64_t ticks, int64_t earliest_ns,
                         int64_t latest_ns)
{
    if (!queue || !argument_check(earliest_ns >= 0 && latest_ns >= earliest_ns))
        return;
    queue_lock(queue);
    bool recording = queue_join(queue);
    queue->clock = (struct clock_sample){ticks, {earliest_ns, latest_ns}};
    queue->has_clock = queue->clock_is_unwritten = true;
    if (recording && (queue->owes_clock || !session_is_paused()))
        clock_write(queue);
    queue_unlock();
}

/* The submit of a pending query, if the recording that is on holds it. */
static uint64_t submit_of(gpuzone_queue *queue, const struct pending_query *pending)
{
    return queue_join(queue) && pending->recording == queue->recording ? pending->submit : 0;
}

/* Queries are noted while recording is off too, so that a late result is not taken for misuse. */
static enum loss_cause pending_add(gpuzone_queue *queue, uint32_t query, struct pending_query added)
{
    struct pending_query *pending = handle_map_find(&queue->pending, 0, query + (uint64_t)1);
    if (pending) {
        uint64_t overwritten = submit_of(queue, pending);
        if (overwritten)
            track_results_lost(&queue->track, overwritten, LOSS_QUERY_TAKEN);
    } else {
        if (queue->pending_count == PENDING_MAX)
            return LOSS_RESULTS_FULL;
        pending = malloc(sizeof *pending);
        if (!pending || !handle_map_add(&queue->pending, 0, query + (uint64_t)1, pending)) {
            free(pending);
            return LOSS_OUT_OF_MEMORY;
        }
        queue->pending_count++;
    }
    *pending = added;
    return LOSS_NONE;
}

/* Counts the open zones, and says whether this begin or end belongs in the trace. */
static bool edge_is_recorded(gpuzone_queue *queue, bool is_begin)
{
    if (!queue_join(queue)) {
        open_zones_forget(queue);
        if (is_begin)
            queue->open_unrecorded++;
        else if (queue->open_unrecorded)
            queue->open_unrecorded--;
        return false;
    }
    const bool is_paused = session_is_paused();
    if (is_begin && is_paused) {
        queue->open_skipped++;
        return false;
    }
    if (is_begin) {
        queue->open_zones++;
    } else if (queue->open_skipped) {
        queue->open_skipped--;
        return false;
    } else if (queue->open_zones) {
        queue->open_zones--;
    } else if (queue->open_unrecorded) {
        queue->open_unrecorded--;
        return false;
    } else {
        return !is_paused;
    }
    return true;
}

/* Before an edge that is recorded: writes what a pause has held back. */
static void skipped_write(gpuzone_queue *queue)
{
    if (queue->clock_is_unwritten)
        clock_write(queue);
    if (!queue->open_skipped)
        return;
    marks_clear(&queue->marks);
    marks_begin_hidden(&queue->marks, SCOPE_ZONE, queue->open_skipped);
    track_submit(&queue->track, 0, 0, clock_ticks(), &queue->marks);
    queue->open_zones += (uint32_t)queue->open_skipped;
    queue->open_skipped = 0;
}

/* `site` is NULL for an end. */
static void edge_add(gpuzone_queue *queue, uint32_t query, const char *name, gpuzone_site *site)
{
    if (!queue)
        return;
    uint64_t ticks = clock_ticks();
    queue_lock(queue);
    uint64_t submit = edge_is_recorded(queue, site) ? ++queue->last_submit : 0;
    enum loss_cause cause =
        pending_add(queue, query, (struct pending_query){submit, queue->recording, site != NULL});
    if (submit) {
        struct mark_edge edge = cause ? EDGE_LOST(cause) : EDGE(STAMP_OWN);
        skipped_write(queue);
        marks_clear(&queue->marks);
        if (site)
            marks_begin(&queue->marks, edge,
                        &(struct zone_start){
                            .scope = SCOPE_ZONE, .name = name_id(name), .site = site_id(site)});
        else
            marks_end(&queue->marks, edge, SCOPE_ZONE);
        track_submit(&queue->track, submit, thread_id(), ticks, &queue->marks);
    }
    queue_unlock();
}

void gpuzone_queue_begin_v1(gpuzone_queue *queue, uint32_t query, const char *name,
                            gpuzone_site *site)
{
    edge_add(queue, query, name, site);
}

void gpuzone_queue_end(gpuzone_queue *queue, uint32_t query)
{
    edge_add(queue, query, NULL, NULL);
}

void gpuzone_queue_timestamp(gpuzone_queue *queue, uint32_t query, uint64_t ticks)
{
    if (!queue)
        return;
    queue_lock(queue);
    struct pending_query *pending = handle_map_remove(&queue->pending, 0, query + (uint64_t)1);
    if (pending) {
        uint64_t submit = submit_of(queue, pending);
        if (submit)
            track_results(&queue->track, submit, clock_ticks_ordered(),
                          &(struct submit_results){.stamps = &ticks, .stamp_count = 1});
        queue->owes_clock |= submit != 0;
        queue->pending_count--;
        free(pending);
    } else {
        loss_count(LOSS_UNKNOWN_QUERY, !session_is_paused());
    }
    queue_unlock();
}

void gpuzone_queue_annotate(gpuzone_queue *queue, uint32_t query, const char *key, double value)
{
    if (!queue || !argument_check(key) || !finite_check(value))
        return;
    queue_lock(queue);
    const struct pending_query *pending = handle_map_find(&queue->pending, 0, query + (uint64_t)1);
    if (!pending || !pending->is_begin) {
        loss_count(LOSS_UNKNOWN_QUERY, !session_is_paused());
    } else if (submit_of(queue, pending) && queue->track.stream) {
        /* No stream_prepare(): if the stream has left the submit's recording, this is dropped. */
        FIELDS_ENCODE(fields, queue_argument_record, pending->submit, name_id(key), value);
        stream_write(queue->track.stream, RECORD_QUEUE_ARGUMENT, clock_ticks(), fields.bytes,
                     fields.size);
    }
    queue_unlock();
}

void gpuzone_queue_info(gpuzone_queue *queue, const char *key, double value)
{
    if (!queue || !argument_check(key) || !finite_check(value))
        return;
    FIELDS_ENCODE(fields, queue_info_record, (uint64_t)queue->track.id << 32 | name_id(key), value);
    keyed_record_set(RECORD_QUEUE_INFO, fields.bytes, fields.size);
}
