/* How long after its end an event can be read from a running `gpuzone record`, by a reader that
 * refreshes every 2 ms. The time of the window that delivers it is included. */
#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "cli/input/recording.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CPU_ZONES, FRAMES, GPU_ZONES, KINDS };

/* The page's 250 ms, less its request and its drawing. */
#define LIMIT_MS 150

struct arrivals {
    int64_t seen_ns, newest_ns; /* the end of the last event before this reading, and in it */
    ARRAY(double) delays_ms;    /* at first, the ends in ns */
    size_t settled;
};

/* A refitted clock moves an event a little, and the next one is at least a period later. */
static bool note(struct arrivals *arrivals, int64_t end_ns)
{
    if (end_ns > arrivals->seen_ns + 2000000)
        ARRAY_APPEND(arrivals->delays_ms, (double)end_ns);
    arrivals->newest_ns = most_of(arrivals->newest_ns, end_ns);
    return true;
}

static bool note_cpu_zone(void *all, const struct trace_cpu_zone *cpu)
{
    return cpu->unfinished || strcmp(cpu->zone.name, "tick") != 0 ||
           note((struct arrivals *)all + CPU_ZONES, cpu->zone.end_ns);
}

static bool note_frame(void *all, const struct trace_frame *frame)
{
    return note((struct arrivals *)all + FRAMES, frame->end_ns);
}

static bool note_gpu_zone(void *all, const struct trace_gpu_zone *gpu)
{
    return note((struct arrivals *)all + GPU_ZONES, gpu->zone.end_ns);
}

static void read_news(struct open_recording *recording, struct arrivals *all)
{
    static const struct trace_visitor visitor = {
        .cpu_zone = note_cpu_zone, .frame = note_frame, .gpu_zone = note_gpu_zone};
    struct input *input = recording_window(
        recording, least_of(all[GPU_ZONES].seen_ns, all[FRAMES].seen_ns), INT64_MAX);
    if (!input || !input_read(input, &visitor, all))
        bench_fail("cannot read the recording");
    input_close(input);
    const double now_ns = wall_time_ns();
    for (struct arrivals *each = all; each < all + KINDS; each++) {
        for (; each->settled < each->delays_ms.count; each->settled++)
            each->delays_ms.items[each->settled] =
                (now_ns - each->delays_ms.items[each->settled]) / 1e6;
        each->seen_ns = each->newest_ns;
    }
}

static void run(const char *api, const char *period_ms, const char *frames)
{
    const char *path = bench_trace_path();
    const pid_t command = fork();
    if (command == 0) {
        freopen("/dev/null", "w", stderr);
        execl(COMMAND_PATH, "gpuzone", "record", "-f", "-o", path, "--", SUBJECT_PROGRAM, api,
              period_ms, frames, (char *)NULL);
        _exit(127);
    }
    char name[16], title[96];
    snprintf(name, sizeof name, "%d", command);
    const struct filter everything = {0};
    struct open_recording *recording = recording_open(name, &everything);
    struct arrivals all[KINDS] = {0};
    for (uint64_t revision = 0; recording; nanosleep(&(struct timespec){0, 2000000}, NULL)) {
        const bool is_fresh = recording_refresh(recording);
        const struct recording_status status = recording_status(recording);
        if (status.revision != revision)
            read_news(recording, all);
        revision = status.revision;
        if (!is_fresh || !status.is_live)
            break;
    }
    recording_close(recording);
    int status;
    if (waitpid(command, &status, 0) != command || status != 0 || remove(path) != 0)
        bench_fail("recording %s has failed", api);

    static const char *const labels[] = {"CPU zones", "frames", "GPU zones"};
    snprintf(title, sizeof title, "%s, a frame every %s ms: delay in ms", api, period_ms);
    print_heading(title);
    expect_count("frames", all[FRAMES].delays_ms.count, strtoull(frames, NULL, 10));
    for (size_t i = 0; i < KINDS; i++) {
        if (!all[i].delays_ms.count)
            bench_fail("%s has no %s", api, labels[i]);
        /* OpenGL's results can be read only within the program's next call. */
        if (i == GPU_ZONES && strstr(api, "glFlush") && strtol(period_ms, NULL, 10) > LIMIT_MS)
            print_row(labels[i], all[i].delays_ms.items, all[i].delays_ms.count);
        else
            print_target(labels[i], all[i].delays_ms.items, all[i].delays_ms.count, LIMIT_MS);
        free(all[i].delays_ms.items);
    }
}

int main(int argc, char **argv)
{
    static const char *const apis[] = {"Vulkan", "OpenCL", "GL, glFinish", "GL, glFlush"};
    const bool is_quick = quick_run(argc, argv);
    bench_choose_vulkan_driver();
    for (size_t i = 0; i < sizeof apis / sizeof *apis; i++) {
        run(apis[i], "7", is_quick ? "10" : "400");
        if (!is_quick)
            run(apis[i], "730", "12");
    }
    return 0;
}
