/* Counts a trace's events with the reader. */
#include "bench/read_back.h"

#include "bench/measure.h"
#include "trace/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *bench_trace_path(void)
{
    static char path[64];
    snprintf(path, sizeof path, "bench-%d.gpuz", getpid());
    return path;
}

static bool count_cpu_zone(void *counts, const struct trace_cpu_zone *zone)
{
    ((struct trace_counts *)counts)->cpu_zones += !zone->unfinished;
    return true;
}

static bool count_gpu_zone(void *counts, const struct trace_gpu_zone *zone)
{
    (void)zone;
    ((struct trace_counts *)counts)->gpu_zones++;
    return true;
}

static bool count_frame(void *counts, const struct trace_frame *frame)
{
    (void)frame;
    ((struct trace_counts *)counts)->frames++;
    return true;
}

static bool count_sample(void *counts, const struct trace_sample *sample)
{
    (void)sample;
    ((struct trace_counts *)counts)->samples++;
    return true;
}

static bool count_loss(void *context, const struct trace_loss *loss)
{
    struct trace_counts *counts = context;
    if (!counts->allowed_loss || strcmp(loss->cause, counts->allowed_loss) != 0)
        bench_fail("the run does not count: %" PRIu64 " lost to %s", loss->count, loss->cause);
    counts->lost += loss->count;
    return true;
}

void read_back_with(const char *path, const struct trace_visitor *visitor, void *context)
{
    struct trace_error error;
    struct trace *trace = trace_open(path, NULL, NULL, &error);
    if (!trace || !trace_read(trace, visitor, context, &error))
        bench_fail("%s: %s", path, error.message);
    trace_close(trace);
    unlink(path);
}

struct trace_counts read_back(const char *path)
{
    return read_back_losing(path, NULL);
}

struct trace_counts read_back_losing(const char *path, const char *cause)
{
    const struct trace_visitor visitor = {.cpu_zone = count_cpu_zone,
                                          .gpu_zone = count_gpu_zone,
                                          .frame = count_frame,
                                          .sample = count_sample,
                                          .loss = count_loss};
    struct stat file;
    if (stat(path, &file) != 0)
        bench_fail("%s: %m", path);
    struct trace_counts counts = {.bytes = (uint64_t)file.st_size, .allowed_loss = cause};
    read_back_with(path, &visitor, &counts);
    return counts;
}

void expect_count(const char *what, uint64_t found, uint64_t expected)
{
    if (found != expected)
        bench_fail("the run does not count: its trace holds %" PRIu64 " %s of %" PRIu64, found,
                   what, expected);
}
