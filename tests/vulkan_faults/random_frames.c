/* Random work, cut into command buffers at random places and submitted in random ways. Each zone
 * holds one fill, and must have the very timestamps that the mock driver saw around that fill.
 * Dispatches lie between them. The zones are not labels, since lavapipe 22 crashes on those that
 * span command buffers. */
#include "tests/hostile/cases.h"

#include <gpuzone/gpu.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECES = 8, MAX_BUFFERS = 48, MAX_BATCHES = 3, MAX_REPEATS = 4, STEPS = 120 };

/* Flags in a seed. */
enum {
    NO_PASSES = 64, /* the device has no dynamic rendering */
    HOLDS = 128,    /* the mock driver at times reports no work as complete, so buffers overlap */
};

/* Primaries that go into a batch together, since zones and passes span them. */
struct piece {
    VkCommandBuffer buffers[MAX_BUFFERS];
    uint32_t count, dispatches;
    bool simultaneous;
    bool pending;
};

static uint64_t state;
static uint32_t last_fill;
static int64_t batch_total, primary_total, dispatch_total;
static VkPipeline kernels[2];

static uint32_t below(uint32_t limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

static VkCommandBuffer newest(const struct piece *piece)
{
    return piece->buffers[piece->count - 1];
}

static void primary_begin(struct rig *r, struct piece *piece)
{
    piece->buffers[piece->count++] = rig_begin(
        r, "primary", piece->simultaneous ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
}

/* Two cuts in a row leave an empty command buffer. */
static VkCommandBuffer maybe_cut(struct rig *r, struct piece *piece)
{
    while (piece->count < MAX_BUFFERS && below(4) == 0) {
        rig_end(r, newest(piece));
        primary_begin(r, piece);
    }
    return newest(piece);
}

/* A tight one lies in one command buffer, so no other timestamp comes between it and its fill. */
static void fill_zone_begin(VkCommandBuffer cmd, bool is_tight)
{
    char name[32];
    snprintf(name, sizeof name, "%" PRIu32 "%s", ++last_fill, is_tight ? " tight" : "");
    gpu_zone_begin(cmd, name);
}

static void maybe_dispatch(struct rig *r, struct piece *piece, VkCommandBuffer cmd)
{
    for (; below(4) == 0; piece->dispatches++) {
        r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, kernels[below(2)]);
        r->vk.CmdDispatch(cmd, 0, 1, 1);
    }
}

static void secondaries_add(struct rig *r, struct piece *piece)
{
    VkCommandBuffer parent = maybe_cut(r, piece);
    VkCommandBuffer list[4];
    const uint32_t count = 1 + below(RIG_COUNT(list));
    for (uint32_t i = 0; i < count; i++) {
        list[i] = rig_begin_secondary(r, NULL, 0, NULL);
        for (uint32_t left = below(3); left > 0; left--) {
            maybe_dispatch(r, piece, list[i]);
            if (below(3) == 0) {
                numbered_fill(r, list[i], 0);
                continue;
            }
            fill_zone_begin(list[i], true);
            numbered_fill(r, list[i], last_fill);
            gpu_zone_end(list[i]);
        }
        maybe_dispatch(r, piece, list[i]);
        rig_end(r, list[i]);
    }
    r->vk.CmdExecuteCommands(parent, count, list);
}

/* A simultaneous buffer that resumes a pass would lose its zones. */
static void pass_add(struct rig *r, struct piece *piece)
{
    const uint32_t parts = 1 + below(3);
    for (uint32_t i = 0; i < parts; i++) {
        VkCommandBuffer cmd = piece->simultaneous ? newest(piece) : maybe_cut(r, piece);
        rig_begin_rendering(r, cmd,
                            (i > 0 ? VK_RENDERING_RESUMING_BIT : 0) |
                                (i + 1 < parts ? VK_RENDERING_SUSPENDING_BIT : 0),
                            0);
        r->vk.CmdEndRendering(cmd);
    }
}

static void piece_record(struct rig *r, struct piece *piece)
{
    if (piece->count)
        r->vk.FreeCommandBuffers(r->device, r->queue->pool, piece->count, piece->buffers);
    *piece = (struct piece){.simultaneous = below(2)};
    primary_begin(r, piece);
    for (uint32_t left = below(6); left > 0; left--) {
        const uint32_t choice = below(6);
        if (choice == 0) {
            numbered_fill(r, maybe_cut(r, piece), 0);
        } else if (choice == 1 && !(rig_parameter & NO_PASSES)) {
            pass_add(r, piece);
        } else if (choice == 2 && !piece->simultaneous) {
            secondaries_add(r, piece);
        } else if (choice == 3) {
            fill_zone_begin(maybe_cut(r, piece), true);
            numbered_fill(r, newest(piece), last_fill);
            gpu_zone_end(newest(piece));
        } else {
            fill_zone_begin(maybe_cut(r, piece), false);
            numbered_fill(r, maybe_cut(r, piece), last_fill);
            gpu_zone_end(maybe_cut(r, piece));
        }
        maybe_dispatch(r, piece, maybe_cut(r, piece));
    }
    rig_end(r, maybe_cut(r, piece));
}

static void pieces_submit(struct rig *r, struct piece *pieces, VkFence fence)
{
    VkCommandBuffer buffers[MAX_BATCHES][MAX_REPEATS * MAX_BUFFERS];
    VkSubmitInfo infos[MAX_BATCHES];
    const uint32_t count = 1 + below(MAX_BATCHES);
    for (uint32_t batch = 0; batch < count; batch++) {
        uint32_t used = 0;
        for (uint32_t left = below(MAX_REPEATS + 1); left > 0; left--) {
            struct piece *piece = &pieces[below(PIECES)];
            if (piece->pending && !piece->simultaneous)
                continue;
            piece->pending = true;
            dispatch_total += piece->dispatches;
            for (uint32_t i = 0; i < piece->count; i++)
                buffers[batch][used++] = piece->buffers[i];
        }
        infos[batch] = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = used,
                                      .pCommandBuffers = buffers[batch]};
        batch_total += used > 0;
        primary_total += used;
    }
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, count, infos, fence));
}

/* The parameter is the seed, to which RANDOM_FRAMES_SEED adds. */
static void random_frames(struct rig *r)
{
    const char *more = getenv("RANDOM_FRAMES_SEED");
    state = (uint64_t)rig_parameter + (more ? (uint64_t)strtoull(more, NULL, 10) << 8 : 0);
    struct piece pieces[PIECES] = {0};
    VkFence fence = rig_fence(r);
    for (int i = 0; i < 2; i++) {
        kernels[i] = rig_compute_pipeline(r);
        RIG_NAME(r, PIPELINE, kernels[i], i ? "a" : "b");
    }
    for (size_t i = 0; i < PIECES; i++)
        piece_record(r, &pieces[i]);
    for (int step = 0; step < STEPS; step++) {
        struct piece *piece = &pieces[below(PIECES)];
        if (below(2) && !piece->pending)
            piece_record(r, piece);
        if (below(8) == 0 && rig_parameter & HOLDS)
            hostile_set(r, "delay_ms=3600000,forbid_waits");
        const bool waits = below(3) == 0 || step + 1 == STEPS;
        pieces_submit(r, pieces, waits ? fence : VK_NULL_HANDLE);
        if (!waits)
            continue;
        hostile_set(r, "delay_ms=0,forbid_waits=0");
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
        RIG_OK(r->vk.ResetFences(r->device, 1, &fence));
        for (size_t i = 0; i < PIECES; i++)
            pieces[i].pending = false;
    }
    rig_tell("batches", batch_total);
    rig_tell("primaries", primary_total);
    rig_tell("dispatches", dispatch_total);
}

/* Reads the numbers of the log's next line that starts with `word`. */
static bool next_line(const char **cursor, const char *word, uint64_t *numbers, size_t count)
{
    const char *line = strstr(*cursor, word);
    if (!line)
        return false;
    char *end = (char *)line + strlen(word);
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(end, &end, 10);
    *cursor = end;
    return true;
}

/* The times of the timestamps, by the numbers that the log gives them. */
static const int64_t *true_times(const char *log)
{
    uint64_t line[2], limit = 0;
    for (const char *cursor = log; next_line(&cursor, "\nstamp ", line, 2);)
        limit = line[0] > limit ? line[0] : limit;
    int64_t *times = test_keep(calloc((size_t)limit + 1, sizeof *times));
    for (const char *cursor = log; next_line(&cursor, "\nstamp ", line, 2);)
        times[line[0]] = (int64_t)line[1];
    return times;
}

/* A duration tells two timestamps from their neighbours, which the clock's error would hide. */
static void assert_true_zone(yajl_val zone, bool is_tight, int64_t begin_ns, int64_t end_ns)
{
    const int64_t slack_ns = 2 + (end_ns - begin_ns) / 500;
    const int64_t excess_ns = event_duration_ns(zone) - (end_ns - begin_ns);
    if (excess_ns < -slack_ns || (excess_ns > slack_ns && is_tight) ||
        event_integer(zone, "start_ns") - event_integer(zone, "error_ns") > begin_ns ||
        event_integer(zone, "end_ns") + event_integer(zone, "error_ns") < end_ns)
        test_fail("zone %s is %" PRId64 " ns too long, and starts %" PRId64 " ns late",
                  event_string(zone, "name"), excess_ns,
                  event_integer(zone, "start_ns") - begin_ns);
}

static bool is_detail(const struct rig_run *run, const char *name)
{
    const char *detail = command_get(&run->command, "GPUZONE_DETAIL");
    return detail && strcmp(detail, name) == 0;
}

/* Each is in one zone, which overlaps no other work. */
static void check_dispatches(const struct rig_run *run)
{
    int64_t count = 0, last_end_ns = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone") {
        const bool is_dispatch = strcmp(event_string(zone, "kind"), "dispatch") == 0;
        if (!is_dispatch && !strstr(event_string(zone, "name"), "tight"))
            continue;
        assert_true(event_integer(zone, "start_ns") >= last_end_ns);
        last_end_ns = event_integer(zone, "end_ns");
        if (is_dispatch) {
            assert_true(event_duration_ns(zone) > 0);
            count += is_detail(run, "draw") ? 1 : event_integer(zone, "args.dispatches");
        }
    }
    assert_int_equal(count, is_detail(run, "submit") ? 0 : rig_note(run, "dispatches"));
}

static void check(const struct rig_run *run)
{
    const struct timeline *timeline = &run->timeline;
    assert_int_equal(timeline_count(timeline, .type = "gpu_zone", .kind = "submit"),
                     rig_note(run, "batches"));
    assert_int_equal(rig_count(run, "primary"),
                     is_detail(run, "submit") ? 0 : rig_note(run, "primaries"));
    check_dispatches(run);

    const char *cursor = hostile_log(run);
    const int64_t *times = true_times(cursor);
    uint64_t fill[3] = {0}; /* its number, its batch's first timestamp, and the next after it */
    timeline_each (zone, timeline, .type = "gpu_zone", .kind = "zone") {
        fill[0] = 0;
        while (fill[0] == 0)
            assert_true(next_line(&cursor, "\nfill ", fill, 3));
        assert_int_equal(strtoull(event_string(zone, "name"), NULL, 10), fill[0]);
        /* At draw detail the fill has timestamps of its own. */
        const bool is_tight =
            strstr(event_string(zone, "name"), "tight") && !is_detail(run, "draw");
        assert_true_zone(zone, is_tight, times[fill[2] - 1], times[fill[2]]);
    }
    while (next_line(&cursor, "\nfill ", fill, 3))
        assert_int_equal(fill[0], 0);
}

#define RANDOM(seed, ...)                                                        \
    random_frames, .parameter = (seed), HOSTILE("calibration=ext," __VA_ARGS__), \
                   .approximate = "*", .check = check

/* Validation waits for the semaphore values that the mock driver makes up for held work. */
#define HELD(seed, ...) RANDOM(HOLDS | (seed), __VA_ARGS__), .no_validation = true
#define VULKAN_1_1 .setup.api_version = VK_API_VERSION_1_1

static const struct rig_case cases[] = {
    {"random frames", RANDOM(1, "")},
    {"with work held back", HELD(2, "")},
    {"at submit detail", HELD(3, "", "GPUZONE_DETAIL=submit")},
    {"at draw detail", HELD(4, "", "GPUZONE_DETAIL=draw")},
    {"with no timelines", RANDOM(HOLDS | NO_PASSES | 5, "hide_timelines"), VULKAN_1_1},
    {"with no host reset", HELD(NO_PASSES | 6, "hide_host_reset"), VULKAN_1_1},
};

RIG_MAIN(cases)
