/* Under each fault of the GPU's clock, every zone lies within its error of the true time. */
#include "tests/hostile/cases.h"

#include <gpuzone/gpu.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUBMITS = 120, REST_EVERY = 40, REST_US = 60000 };

/* The time between submits. A long run passes the second calibration, and lets drift add up. */
enum pace { QUICK = 1500, LONG = 10000 };

/* Submit N holds one zone, named N, around fill N. */
static void submit_numbered(struct rig *r, uint32_t number, VkFence fence)
{
    char name[16];
    snprintf(name, sizeof name, "%" PRIu32, number);
    VkCommandBuffer cmd = rig_begin(r, NULL, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpu_zone_begin(cmd, name);
    numbered_fill(r, cmd, number);
    gpu_zone_end(cmd);
    rig_end(r, cmd);
    RIG_OK(rig_submit(r, 1, &cmd, fence));
}

static void frames(struct rig *r)
{
    use_added_family(r);
    VkFence fence = rig_fence(r);
    for (uint32_t number = 0; number < SUBMITS; number++) {
        submit_numbered(r, number, fence);
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
        RIG_OK(r->vk.ResetFences(r->device, 1, &fence));
        usleep((number + 1) % REST_EVERY ? (useconds_t)rig_parameter : REST_US);
    }
}

static void never_waiting(struct rig *r)
{
    for (uint32_t number = 0; number < SUBMITS; number++) {
        submit_numbered(r, number, VK_NULL_HANDLE);
        usleep((useconds_t)rig_parameter);
    }
}

static void assert_edge_is_true(yajl_val zone, const char *edge, struct true_stamp truth)
{
    int64_t off_ns = event_integer(zone, edge) - truth.ns;
    int64_t error_ns = event_integer(zone, "error_ns");
    assert_true(truth.ns > 0);
    if (llabs(off_ns) > error_ns)
        test_fail("%s of %s is %" PRId64 " ns off, with an error of %" PRId64 "%s", edge,
                  event_string(zone, "name"), off_ns, error_ns,
                  truth.falsified ? "; the driver's value was false" : "");
}

static size_t number_of(yajl_val zone)
{
    size_t number = strtoul(event_string(zone, "name"), NULL, 10);
    assert_true(number < SUBMITS);
    return number;
}

static const struct true_fill *check_zones(const struct rig_run *run)
{
    const struct true_fill *fills = true_fills(run, SUBMITS);
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "zone") {
        assert_edge_is_true(zone, "start_ns", fills[number_of(zone)].before);
        assert_edge_is_true(zone, "end_ns", fills[number_of(zone)].after);
    }
    return fills;
}

/* A submit whose edges were both told truly has a zone, and no other has. */
static void all_are_true(const struct rig_run *run)
{
    const struct true_fill *fills = check_zones(run);
    size_t submits = 0;
    size_t zones = 0;
    for (const struct true_fill *fill = fills; fill < fills + SUBMITS; fill++) {
        zones += !fill->before.falsified && !fill->after.falsified;
        submits += !fill->batch_begin.falsified && !fill->batch_end.falsified;
    }
    assert_int_equal(timeline_count(&run->timeline, .type = "gpu_zone", .kind = "zone"), zones);
    assert_int_equal(timeline_count(&run->timeline, .type = "gpu_zone", .kind = "submit"), submits);
    assert_int_equal(timeline_losses(&run->timeline, NULL), 2UL * SUBMITS - zones - submits);

    size_t index = 0;
    for (const struct true_fill *fill = fills; fill < fills + SUBMITS; fill++) {
        if (fill->batch_begin.falsified || fill->batch_end.falsified)
            continue;
        yajl_val submit =
            timeline_nth(&run->timeline, index++, .type = "gpu_zone", .kind = "submit");
        assert_edge_is_true(submit, "start_ns", fill->batch_begin);
        assert_edge_is_true(submit, "end_ns", fill->batch_end);
    }
}

static void lies_are_losses(const struct rig_run *run)
{
    all_are_true(run);
    int64_t losses = timeline_losses(&run->timeline, NULL);
    assert_true(losses > 0);
    assert_only_loss(&run->timeline, "impossible_time", losses);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median depends on the machine's load, so only a long run holds it to the limit. */
static void check_median(const struct rig_run *run, int64_t limit_ns)
{
    all_are_true(run);
    int64_t errors_ns[SUBMITS] = {0};
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "zone") {
        errors_ns[number_of(zone)] = event_integer(zone, "error_ns");
    }
    qsort(errors_ns, SUBMITS, sizeof *errors_ns, compare_times);
    print_message("median error_ns %" PRId64 ", largest %" PRId64 "\n", errors_ns[SUBMITS / 2],
                  errors_ns[SUBMITS - 1]);
    if (test_long())
        assert_in_range(errors_ns[SUBMITS / 2], 0, limit_ns);
}

static void within_5_us(const struct rig_run *run)
{
    check_median(run, 5000);
}

/* With no calibration, the only evidence is the time around each submit's work in which it might
 * have run. That is how long the machine takes to wake threads, and often over 100 us. */
static void within_submits_slack(const struct rig_run *run)
{
    const struct true_fill *fills = true_fills(run, SUBMITS);
    int64_t slacks_ns[SUBMITS];
    for (size_t i = 0; i < SUBMITS; i++) {
        yajl_val submit =
            timeline_nth(&run->timeline, i, .type = "cpu_zone", .name = "vkQueueSubmit");
        yajl_val wait =
            timeline_nth(&run->timeline, i, .type = "cpu_zone", .name = "vkWaitForFences");
        slacks_ns[i] = fills[i].batch_begin.ns - event_integer(submit, "start_ns") +
                       event_integer(wait, "end_ns") - fills[i].batch_end.ns;
    }
    qsort(slacks_ns, SUBMITS, sizeof *slacks_ns, compare_times);
    print_message("median slack_ns %" PRId64 "\n", slacks_ns[SUBMITS / 2]);
    check_median(run, slacks_ns[SUBMITS / 2]);
}

static void one_submit(struct rig *r)
{
    submit_numbered(r, 0, VK_NULL_HANDLE);
}

static void is_calibrated(const struct rig_run *run)
{
    assert_true(event_flag(timeline_only(&run->timeline, .type = "queue"), "calibrated"));
}

#define OFFSET "offset=123456789012345"
#define SCALED OFFSET ",period=52.0833"
#define WRAPS "bits=36,wrap_after_ms=200"

/* The doors share the engine's clock, so one serves for most. Validation would add to the errors.
 */
#define CLOCK(settings, pace) \
    HOSTILE(settings, "GPUZONE_DETAIL=submit"), .parameter = (pace), .no_validation = true
#define ONE_DOOR(settings, pace) CLOCK(settings, pace), .doors = RIG_LAYER

#define BOTH_WAYS(name, settings, pace, ...)                                                 \
    {name ", calibrated", frames, ONE_DOOR(settings ",calibration=ext", pace), __VA_ARGS__}, \
    {                                                                                        \
        name ", uncalibrated", frames, CLOCK(settings ",calibration=none", pace),            \
            .doors = RIG_WRAP, __VA_ARGS__                                                   \
    }

#define ACCURACY(name, settings, pace, on_swiftshader)                               \
    {name ", calibrated", frames, ONE_DOOR(settings ",calibration=ext", pace),       \
     .swiftshader = (on_swiftshader), .check = within_5_us},                         \
    {                                                                                \
        name ", uncalibrated", frames, ONE_DOOR(settings ",calibration=none", pace), \
            .swiftshader = (on_swiftshader), .check = within_submits_slack           \
    }

static const struct rig_case cases[] = {
    ACCURACY("offset", OFFSET, QUICK, false),
    ACCURACY("scale", SCALED, QUICK, true),
    ACCURACY("fast by 200 ppm", SCALED ",drift_ppm=200", LONG, false),
    ACCURACY("slow by 200 ppm", SCALED ",drift_ppm=-200", LONG, true),
    BOTH_WAYS("wrap at 36 bits", WRAPS ",valid_bits=36", QUICK, .check = all_are_true),
    BOTH_WAYS("wrap at 36 bits, claiming 64", WRAPS, QUICK, .check = all_are_true),
    BOTH_WAYS("wrap at 64 bits", "wrap_after_ms=200", QUICK, .check = all_are_true),
    BOTH_WAYS("reset after idle", SCALED ",idle_reset_ms=40", QUICK, .check = all_are_true),
    BOTH_WAYS("zero values", SCALED ",zero_every=23", QUICK, .losses = "*",
              .check = lies_are_losses),
    BOTH_WAYS("stale values", SCALED ",stale_every=23", QUICK, .losses = "*",
              .check = lies_are_losses),
    {"growing deviation", frames, ONE_DOOR(SCALED ",drift_ppm=200,deviation_step_ns=20000", LONG),
     .check = all_are_true},
    {"an unknown time domain", frames, ONE_DOOR(SCALED ",domains=unknown", QUICK),
     .check = within_5_us},
    {"only the device's time domain", frames, CLOCK(SCALED ",domains=device", QUICK),
     .needs_lavapipe = true, .check = within_5_us},
    {"calibration by the KHR name", frames, CLOCK(SCALED ",calibration=khr", QUICK),
     .check = within_5_us},
    {"both names over an old loader", one_submit, CLOCK("calibration=both", QUICK),
     .check = is_calibrated},
    {"both names over an old loader, and the program enables KHR", one_submit,
     CLOCK("calibration=both", QUICK), .setup.device_extensions = {HOSTILE_KHR_CALIBRATION},
     .check = is_calibrated},
    {"a transfer queue", frames, ONE_DOOR(SCALED ",drift_ppm=-200,family=transfer", QUICK),
     .setup.all_queues = true, .check = within_5_us},
    {"a program that never waits, uncalibrated", never_waiting,
     ONE_DOOR(SCALED ",drift_ppm=200,calibration=none", QUICK), .check = all_are_true},
    {"late completion, uncalibrated", never_waiting,
     ONE_DOOR(SCALED ",drift_ppm=-200,calibration=none,delay_ms=30", QUICK), .check = all_are_true},
};

RIG_MAIN(cases)
