/* Each stretch of the reading becomes a leaf, and every few tiles of one height get a parent with
 * as many bars as each of them. Leaves go by the number of events and not by time, so a burst gets
 * as much detail as it needs. A leaf holds well under what a window can decode, so whatever is too
 * wide to decode is wide enough for the leaves' resolution. */
#include "cli/view/timeline/pyramid.h"

#include "cli/common/messages.h"
#include "cli/view/timeline/drawing.h"
#include "cli/view/timeline/tiles.h"
#include "os/clocks.h"
#include "os/command/files.h"
#include "os/threads.h"

#include <errno.h>

enum { CHILD_COUNT = 8, TILE_BARS = 64000, TILE_BARS_PER_LANE = 2500 };

/* A plain zone weighs 1, and takes about 3 bytes of records. */
enum { SHAPE_WEIGHT = 3, GPU_WEIGHT = 12, LEAF_WEIGHT = WINDOW_RECORD_BYTES / 10 };
enum { LIGHT_WEIGHT = 3 * LEAF_WEIGHT };

/* What no window can decode by itself has only the leaves, so it is not merged in them until the
 * file has grown this large. */
enum { LEAF_MERGED, LEAF_EXACT, LEAF_KINDS };
#define MOST_EXACT_BYTES (UINT64_C(1) << 30)

/* How far it stays behind a recording that grows, whose last times may still move. */
enum { LAG_NS = 500000000 };

struct node {
    struct tile tile;
    uint32_t height;
    size_t parent; /* an index; 0 while it has none */
};

struct timeline_pyramid {
    struct legend legend;
    struct open_recording *recording;
    atomic_bool must_stop;
    os_event wake;
    os_thread thread;

    os_mutex mutex; /* for all the rest */
    bool has_started;
    int64_t started_ns;
    int error; /* of the file; -1 if the reading failed */
    struct tile_file file;
    ARRAY(struct node) nodes; /* children before their parent */
    size_t whole_count;       /* of the nodes that hold what ended before covered_ns */
    int64_t covered_ns;
    uint64_t weight;
};

/* What only the pyramid's thread uses. */
struct builder {
    struct timeline_pyramid *pyramid;
    struct drawing leaves[LEAF_KINDS];
    uint64_t leaf_weight;
    bool can_seek;
    ARRAY(size_t) roots;           /* the tallest first */
    struct recording_status first; /* when the first leaf was made */
};

static const struct sketch tile_sketch = {TILE_BARS, .most_per_lane = TILE_BARS_PER_LANE};
static const struct time_range all_time = {INT64_MIN / 2, INT64_MAX / 2};

static bool add_node(struct builder *builder, struct sketch *sketch, uint32_t height)
{
    struct timeline_pyramid *pyramid = builder->pyramid;
    struct node node = {.height = height};
    sketch_tidy(sketch);
    os_lock(&pyramid->mutex);
    const bool is_written = tile_write(&pyramid->file, sketch, &node.tile);
    if (is_written) {
        for (size_t i = 0; height && i < CHILD_COUNT; i++)
            pyramid->nodes.items[builder->roots.items[--builder->roots.count]].parent =
                pyramid->nodes.count;
        ARRAY_APPEND(builder->roots, pyramid->nodes.count);
        ARRAY_APPEND(pyramid->nodes, node);
    } else {
        pyramid->error = errno ? errno : EIO;
    }
    os_unlock(&pyramid->mutex);
    sketch_free(sketch);
    return is_written;
}

/* Only this thread changes the nodes, so it may look at them without the lock. */
static bool add_parents(struct builder *builder)
{
    struct timeline_pyramid *pyramid = builder->pyramid;
    bool is_sound = true;
    while (is_sound && builder->roots.count >= CHILD_COUNT) {
        const size_t *children = builder->roots.items + builder->roots.count - CHILD_COUNT;
        const struct node *nodes = pyramid->nodes.items;
        if (nodes[children[0]].height != nodes[children[CHILD_COUNT - 1]].height)
            break;
        struct sketch sketch = tile_sketch;
        struct tile_reading reading = {.range = all_time};
        for (size_t i = 0; i < CHILD_COUNT; i++)
            sketch_set_resolution(
                &sketch, most_of(sketch.resolution_ns, nodes[children[i]].tile.resolution_ns));
        for (size_t i = 0; is_sound && i < CHILD_COUNT; i++) {
            os_lock(&pyramid->mutex);
            is_sound = tile_read(&pyramid->file, &nodes[children[i]].tile, &reading, &sketch);
            pyramid->error = is_sound ? pyramid->error : EIO;
            os_unlock(&pyramid->mutex);
        }
        is_sound = is_sound && add_node(builder, &sketch, nodes[children[0]].height + 1);
        sketch_free(&sketch);
    }
    return is_sound;
}

static bool end_leaves(struct builder *builder)
{
    struct timeline_pyramid *pyramid = builder->pyramid;
    bool is_sound = true;
    for (struct drawing *leaf = builder->leaves; leaf < builder->leaves + LEAF_KINDS; leaf++)
        if (is_sound && leaf->sketch.bar_count)
            is_sound = add_node(builder, &leaf->sketch, 0) && add_parents(builder);
    os_lock(&pyramid->mutex);
    pyramid->weight += builder->leaf_weight;
    os_unlock(&pyramid->mutex);
    builder->leaf_weight = 0;
    return is_sound;
}

static bool weigh(struct builder *builder, uint64_t weight)
{
    builder->leaf_weight += weight;
    return (builder->leaf_weight < LEAF_WEIGHT &&
            builder->leaves[LEAF_EXACT].sketch.bar_count < TILE_BARS) ||
           end_leaves(builder);
}

static struct drawing *leaf_for(struct builder *builder, enum row_type type)
{
    const bool is_exact = (!builder->can_seek || window_lacks_row(WINDOW_LEAN, type)) &&
                          builder->pyramid->file.size < MOST_EXACT_BYTES;
    return &builder->leaves[is_exact ? LEAF_EXACT : LEAF_MERGED];
}

static bool add_shape(void *context, const struct shape *shape)
{
    drawing_add_shape(leaf_for(context, shape->row_type), shape);
    return weigh(context, !shape->is_chosen ? 0 : shape->gpu ? GPU_WEIGHT : SHAPE_WEIGHT);
}

static bool add_forest(void *context, uint32_t row, const struct trace_forest *forest)
{
    drawing_add_forest(leaf_for(context, ROW_THREAD), row, forest);
    return weigh(context, forest->count);
}

static void publish(struct timeline_pyramid *pyramid, int64_t covered_ns)
{
    os_lock(&pyramid->mutex);
    pyramid->whole_count = pyramid->nodes.count;
    pyramid->covered_ns = covered_ns;
    os_unlock(&pyramid->mutex);
}

static void start_anew(struct builder *builder)
{
    struct timeline_pyramid *pyramid = builder->pyramid;
    os_lock(&pyramid->mutex);
    tile_file_close(&pyramid->file);
    pyramid->nodes.count = pyramid->whole_count = 0;
    pyramid->weight = 0;
    pyramid->covered_ns = INT64_MIN;
    pyramid->error = 0;
    os_unlock(&pyramid->mutex);
    for (size_t i = 0; i < LEAF_KINDS; i++)
        sketch_free(&builder->leaves[i].sketch);
    builder->roots.count = 0;
    builder->leaf_weight = 0;
}

/* Adds what ended from where it has got to, and before `until_ns`. */
static bool extend(struct builder *builder, const struct recording_status *status, int64_t until_ns)
{
    static const struct shape_reader reader = {add_shape, .forest = add_forest};
    struct timeline_pyramid *pyramid = builder->pyramid;
    for (size_t i = 0; i < LEAF_KINDS; i++)
        builder->leaves[i].ends = (struct time_range){pyramid->covered_ns, until_ns};
    builder->can_seek = window_seekable_bytes(pyramid->recording);
    struct input *input =
        recording_window(pyramid->recording, most_of(pyramid->covered_ns, status->start_ns) - 1,
                         least_of(until_ns, status->end_ns) + 1);
    const bool whole = input &&
                       shapes_read(input, WINDOW_WHOLE, &pyramid->legend, &reader, builder) &&
                       end_leaves(builder);
    for (size_t i = 0; i < LEAF_KINDS; i++)
        drawing_end_reading(&builder->leaves[i]);
    if (input)
        input_close(input);
    if (whole)
        publish(pyramid, until_ns);
    return whole;
}

/* A flight recorder drops its past. So must the file, once that is most of it. */
static bool is_outdated(const struct recording_status *first, const struct recording_status *now)
{
    return now->numbering != first->numbering ||
           now->whole_ns - first->whole_ns > (now->end_ns - now->whole_ns) * 8;
}

static void *build(void *context)
{
    struct timeline_pyramid *pyramid = context;
    struct builder builder = {pyramid,
                              .leaves = {drawing_of(&pyramid->legend, all_time, TILE_BARS),
                                         drawing_of(&pyramid->legend, all_time, SIZE_MAX)}};
    builder.leaves[LEAF_MERGED].sketch = tile_sketch;
    char *message = NULL; /* the questions get the same warnings */
    say_into(&message);
    recording_cancel_by(pyramid->recording, &pyramid->must_stop);
    for (bool is_live = true, is_sound = true; is_live && !atomic_load(&pyramid->must_stop);) {
        const int64_t began_ns = os_monotonic_ns();
        const bool is_fresh = recording_refresh(pyramid->recording);
        const struct recording_status status = recording_status(pyramid->recording);
        is_live = status.is_live;
        if (is_fresh && (!is_sound || is_outdated(&builder.first, &status)))
            start_anew(&builder);
        if (pyramid->covered_ns == INT64_MIN)
            builder.first = status;
        const int64_t until_ns =
            is_live ? most_of(status.settled_ns - LAG_NS, status.start_ns) : INT64_MAX;
        is_sound =
            is_fresh && (until_ns <= pyramid->covered_ns || extend(&builder, &status, until_ns));
        os_lock(&pyramid->mutex);
        pyramid->error = is_sound || pyramid->error ? pyramid->error : -1;
        os_unlock(&pyramid->mutex);
        /* It leaves the traced program at least half of a core. */
        if (is_live)
            os_event_wait(&pyramid->wake, most_of(LAG_NS, os_monotonic_ns() - began_ns));
    }
    for (size_t i = 0; i < LEAF_KINDS; i++)
        drawing_free(&builder.leaves[i]);
    free(builder.roots.items);
    say_into(NULL);
    free(message);
    return NULL;
}

struct timeline_pyramid *timeline_pyramid_create(const struct open_recording *recording)
{
    struct timeline_pyramid *pyramid = allocated(malloc(sizeof *pyramid));
    *pyramid = (struct timeline_pyramid){LEGEND_INIT, recording_open_again(recording),
                                         .mutex = OS_MUTEX_INIT, .covered_ns = INT64_MIN};
    recording_rest(pyramid->recording);
    return pyramid;
}

void timeline_pyramid_destroy(struct timeline_pyramid *pyramid)
{
    atomic_store(&pyramid->must_stop, true);
    os_event_signal(&pyramid->wake);
    if (pyramid->has_started)
        os_thread_join(&pyramid->thread);
    recording_close(pyramid->recording);
    tile_file_close(&pyramid->file);
    legend_free(&pyramid->legend);
    free(pyramid->nodes.items);
    free(pyramid);
}

struct pyramid_status pyramid_await(struct timeline_pyramid *pyramid, int64_t patience_ns)
{
    enum { POLL_NS = 2000000 };
    for (;; os_sleep_ns(POLL_NS)) {
        os_lock(&pyramid->mutex);
        if (!pyramid->has_started && !pyramid->error) {
            pyramid->error =
                os_thread_start(&pyramid->thread, OS_THREAD_PREFIX "sketch", build, pyramid);
            pyramid->has_started = !pyramid->error;
            pyramid->started_ns = os_monotonic_ns();
        }
        const struct pyramid_status status = {pyramid->covered_ns, pyramid->weight < LIGHT_WEIGHT};
        const int64_t until_ns = pyramid->started_ns + patience_ns;
        const bool has_failed = pyramid->error;
        os_unlock(&pyramid->mutex);
        if (has_failed || status.covered_ns > INT64_MIN || os_monotonic_ns() >= until_ns)
            return status;
    }
}

struct legend *pyramid_legend(struct timeline_pyramid *pyramid)
{
    return &pyramid->legend;
}

struct lacking_rows {
    struct legend *legend;
    enum window_form form;
};

static bool is_lacking(void *context, uint32_t row)
{
    const struct lacking_rows *lacking = context;
    return window_lacks_row(lacking->form, legend_row(lacking->legend, row).type);
}

bool pyramid_draw(struct timeline_pyramid *pyramid, enum window_form form, bool so_far,
                  struct drawing *drawing, struct pyramid_result *result)
{
    struct tile_reading reading = {drawing->range, form == WINDOW_WHOLE ? NULL : is_lacking,
                                   .context = &(struct lacking_rows){&pyramid->legend, form}};
    const int64_t wanted_ns = drawing->sketch.resolution_ns;
    os_lock(&pyramid->mutex);
    const struct node *nodes = pyramid->nodes.items;
    const size_t count =
        so_far && pyramid->covered_ns == INT64_MIN ? pyramid->nodes.count : pyramid->whole_count;
    int error = pyramid->error;
    /* A parent is never finer than its children, so this takes each event once. */
    for (size_t i = 0; i < count && !error; i++) {
        const size_t parent = nodes[i].parent < count ? nodes[i].parent : 0;
        if ((!nodes[i].height || nodes[i].tile.resolution_ns <= wanted_ns) &&
            (!parent || nodes[parent].tile.resolution_ns > wanted_ns) &&
            !tile_read(&pyramid->file, &nodes[i].tile, &reading, &drawing->sketch))
            error = EIO;
    }
    *result = (struct pyramid_result){pyramid->covered_ns, reading.coarsest_ns};
    os_unlock(&pyramid->mutex);
    if (error < 0)
        say("the trace could not be read to its end, so only shorter stretches can be shown");
    else if (error)
        say("so wide a stretch needs a temporary file in %s: %s", os_temporary_folder(),
            strerror(error));
    return !error;
}
