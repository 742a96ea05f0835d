/* What tracing adds to a GPU's time per frame, and how its zones compare with a program's own
 * timestamps, on the driver that the API's loader chooses. */
#include "bench/hardware/contender.h"
#include "bench/hardware/jobs.h"
#include "bench/measure.h"

#include <string.h>

enum { EXIT_SKIPPED = 77 };

static struct device_facts describe_device(void)
{
    struct contender contender = contender_start(UNTRACED, workload.shapes);
    const struct device_facts facts = contender_facts(&contender);
    contender_finish(&contender, NULL, NULL);
    if (!*facts.missing)
        printf("%s%s\n", facts.text, facts.is_software ? " (a software driver)" : "");
    return facts;
}

static void list_jobs(void)
{
    puts("timestamps");
    puts("state");
    for (size_t i = 0; i < workload.shape_count; i++)
        puts(workload.shapes[i].name);
}

/* False if this machine lacks what the job needs. */
static bool run_job(const char *name, bool quick)
{
    const struct shape *shape = workload.shapes, *end = shape + workload.shape_count;
    while (shape < end && strcmp(shape->name, name) != 0)
        shape++;
    struct device_facts facts = {0};
    if (shape < end)
        facts = measure_overhead(shape, quick);
    else if (strcmp(name, "timestamps") == 0)
        facts = compare_timestamps(quick);
    else if (strcmp(name, "state") == 0)
        facts = compare_state(quick);
    else if (strcmp(name, "device") == 0)
        facts = describe_device();
    else if (strcmp(name, "list") == 0)
        list_jobs();
    else
        bench_fail("usage: gpu_time_%s [--quick] [list | device | timestamps | state | SHAPE]",
                   workload.api);
    if (*facts.missing)
        printf("%s\n", facts.missing);
    return !*facts.missing;
}

int main(int argc, char **argv)
{
    contender_serve_if_asked(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const int options = argc > 1 && argv[1][0] == '-';
    const bool quick = quick_run(1 + options, argv);
    if (argc > 1 + options)
        return run_job(argv[1 + options], quick) ? 0 : EXIT_SKIPPED;
    bool ran_all = run_job("timestamps", quick);
    for (size_t i = 0; i < workload.shape_count; i++)
        ran_all &= run_job(workload.shapes[i].name, quick);
    return ran_all ? 0 : EXIT_SKIPPED;
}
