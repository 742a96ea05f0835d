/* Pausing a program that takes its own timestamps, on a counter that drifts, and jumps in the
 * pause. */
#include "tests/contract/cases.h"
#include "tests/contract/requests.h"

#include <gpuzone/custom_gpu.h>

enum { BITS = 36, PAUSED_ZONES = 1000 };

static gpuzone_queue *queue;
static uint64_t offset_ticks;

static uint64_t ticks_at(int64_t ns)
{
    return ((uint64_t)(ns + ns / 5000) + offset_ticks) & (((uint64_t)1 << BITS) - 1);
}

static void clock_give(void)
{
    const int64_t now_ns = child_now_ns();
    gpuzone_queue_clock(queue, ticks_at(now_ns), now_ns, now_ns + 100);
}

/* `name` is NULL for an end. */
static void edge(const char *name, const char *told_as)
{
    if (name)
        GPUZONE_QUEUE_BEGIN(queue, 0, name);
    else
        gpuzone_queue_end(queue, 0);
    const int64_t now_ns = child_now_ns();
    gpuzone_queue_timestamp(queue, 0, ticks_at(now_ns));
    if (told_as)
        child_tell(told_as, now_ns);
}

static void across_a_pause(void)
{
    const gpuzone_queue_options options = {.struct_size = sizeof options, .valid_bits = BITS};
    REQUIRE(gpuzone_queue_create(&options, &queue) == GPUZONE_OK);
    clock_give();
    edge("ends in it", "ends in it");
    request_pause();
    edge(NULL, "ends in it");
    clock_give();
    offset_ticks += 12345678901;
    edge("left out", NULL);
    const int64_t size = flushed_trace_size();
    for (int i = 0; i < PAUSED_ZONES; i++) {
        clock_give();
        edge("left out", NULL);
        edge(NULL, NULL);
    }
    REQUIRE(flushed_trace_size() - size < PAUSED_ZONES);
    clock_give();
    request_resume(NULL);
    edge("after", "after");
    edge(NULL, "after");
    edge(NULL, NULL);
    clock_give();
    gpuzone_queue_destroy(queue);
}

static void assert_true_times(const struct run *run, const char *name)
{
    yajl_val zone = only_gpu_zone(run, .name = name);
    static const char *const fields[] = {"start_ns", "end_ns"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        assert_not_after(zone, event_integer(zone, fields[i]), run_told(run, name, i));
        assert_not_after(zone, run_told(run, name, i), event_integer(zone, fields[i]));
    }
}

static void check_across_a_pause(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "zone"), 2);
    assert_true_times(run, "ends in it");
    assert_true_times(run, "after");
}

static void prepare_nothing(struct command *command, bool with_layer)
{
    (void)command, (void)with_layer;
}

int main(int argc, char **argv)
{
    static const struct traced_case cases[] = {
        {"zones pair, and keep their times", across_a_pause, check_across_a_pause,
         .layers = WITHOUT_LAYER},
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases), prepare_nothing);
}
