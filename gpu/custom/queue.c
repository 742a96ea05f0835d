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
    bool has_clock;
    struct clock_sample clock; /* the latest, for the next recording */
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

/* With the lock. Whether a recording is on. A new one is given the queue's last clock sample. */
static bool queue_join(gpuzone_queue *queue)
{
    if (!session_is_recording())
        return false;
    if (queue->recording != session_recording_number()) {
        queue->recording = session_recording_number();
        queue->open_unrecorded += queue->open_zones;
        queue->open_zones = 0;
        if (queue->has_clock)
            track_clock_sample(&queue->track, queue->clock);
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
    queue->has_clock = true;
    if (recording)
        track_clock_sample(&queue->track, queue->clock);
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
        queue->open_unrecorded += queue->open_zones;
        queue->open_zones = 0;
        if (is_begin)
            queue->open_unrecorded++;
        else if (queue->open_unrecorded)
            queue->open_unrecorded--;
        return false;
    }
    if (is_begin) {
        queue->open_zones++;
    } else if (queue->open_zones) {
        queue->open_zones--;
    } else if (queue->open_unrecorded) {
        queue->open_unrecorded--;
        return false;
    }
    return true;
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
        queue->pending_count--;
        free(pending);
    } else {
        loss_count(LOSS_UNKNOWN_QUERY, 1);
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
        loss_count(LOSS_UNKNOWN_QUERY, 1);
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
