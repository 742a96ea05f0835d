/* Distorted clocks, with and without the device timer call. Native kernels read the host's clock,
 * which shows where their zones belong. */
#include "tests/opencl/rig.h"

#include <unistd.h>

enum { NAPS = 40, NAP_US = 2000, REST_US = 8000, LONG_REST_US = 150000 };

static void naps(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (int i = 1; i <= NAPS; i++) {
        gpu_zone_begin(rig.queue, "nap");
        cl_rig_nap(rig.queue, NAP_US, NULL);
        gpu_zone_end(rig.queue);
        CL_OK(clFinish(rig.queue));
        usleep(REST_US);
    }
    cl_rig_close(&rig);
}

/* The mock resets its counter at the first kernel after a rest, so no marker comes before that. */
static void bursts(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (int i = 1; i <= NAPS; i++) {
        cl_rig_nap(rig.queue, NAP_US, NULL);
        CL_OK(clFinish(rig.queue));
        if (i % 10 == 0)
            usleep(LONG_REST_US);
    }
    cl_rig_close(&rig);
}

/* Returns the least error, which a loaded machine cannot spoil as it can most of them. */
static int64_t check_kind(const struct run *run, const char *kind)
{
    assert_int_equal(gpu_zones(run, .kind = kind), NAPS);
    int64_t least_ns = INT64_MAX;
    size_t index = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = kind) {
        assert_holds_nap(run, zone, index++);
        if (event_integer(zone, "error_ns") < least_ns)
            least_ns = event_integer(zone, "error_ns");
    }
    return least_ns;
}

static bool is_calibrated(const struct run *run)
{
    return event_flag(timeline_only(&run->timeline, .type = "queue"), "calibrated");
}

static void check_calibrated(const struct run *run)
{
    assert_true(is_calibrated(run));
    assert_in_range(check_kind(run, "zone"), 1, 200000);
    if (run->with_layer)
        check_kind(run, "kernel");
}

static void check_kernels(const struct run *run)
{
    check_kind(run, "kernel");
}

static void check_without_queued_times(const struct run *run)
{
    check_kernels(run);
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "kernel") {
        assert_null(event_field(zone, "args.queued_ns"));
        assert_null(event_field(zone, "args.submitted_ns"));
    }
}

/* With no queued times there are no brackets, so any sample is the timer's. */
static void check_by_timer(const struct run *run)
{
    check_calibrated(run);
    check_without_queued_times(run);
}

static void check_by_submits(const struct run *run)
{
    assert_false(is_calibrated(run));
    check_without_queued_times(run);
}

#define FAST "MOCK_CLOCK=offset=5000000000000000000,drift_ppm=400"
#define SLOW "MOCK_CLOCK=offset=-1000000000,drift_ppm=-400"
#define WRAPS "MOCK_CLOCK=bits=36,wrap_after_ms=300"
#define RESETS "MOCK_CLOCK=idle_reset_ms=100"
#define TIMER "MOCK_FAULT=timer"

static const struct traced_case cases[] = {
    {"the driver's own clock", naps, .check = check_calibrated},
    {"a fast clock, by brackets", naps, check_calibrated, .environment = {FAST}},
    {"a fast clock, by the timer", naps, check_calibrated, .environment = {FAST, TIMER}},
    {"a slow clock, by brackets", naps, check_calibrated, WITH_LAYER, .environment = {SLOW}},
    {"a slow clock, by the timer alone", naps, check_by_timer, WITH_LAYER,
     .environment = {SLOW, TIMER ",no_queued"}},
    {"a clock that wraps, by brackets", naps, check_calibrated, WITH_LAYER, .environment = {WRAPS}},
    {"a clock that wraps, by the timer", naps, check_calibrated, WITH_LAYER,
     .environment = {WRAPS, TIMER}},
    {"a clock that resets, by brackets", bursts, check_kernels, WITH_LAYER,
     .environment = {RESETS}},
    {"a clock that resets, by the timer", bursts, check_kernels, WITH_LAYER,
     .environment = {RESETS, TIMER}},
    {"a timer on another clock is not believed", naps, check_calibrated,
     .environment = {FAST, "MOCK_FAULT=wrong_timer"}},
    {"queued times of 0 cost only themselves", naps, check_by_submits, WITH_LAYER,
     .environment = {FAST, "MOCK_FAULT=no_queued"}},
    {"queued times on another clock cost only themselves", naps, check_by_submits, WITH_LAYER,
     .environment = {FAST, "MOCK_FAULT=host_queued"}},
};

OPENCL_MAIN(cases)
