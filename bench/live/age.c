/* What following a recording costs as it grows old: a refresh after one more flush, a window of its
 * last second, a window in its middle, and memory. The recording is written by live_aged. */
#include "bench/measure.h"
#include "bench/read_back.h"
#include "cli/input/recording.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 41, FLUSHES_PER_SECOND = 10, FRAMES_PER_SECOND = 60 };

#define SECOND_NS INT64_C(1000000000)

static FILE *to_writer, *from_writer;

static void writer_start(const char *path)
{
    int in[2], out[2];
    if (pipe(in) != 0 || pipe(out) != 0)
        bench_fail("cannot make a pipe: %m");
    if (fork() == 0) {
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        close(in[1]);
        execl(AGED_PROGRAM, AGED_PROGRAM, path, (char *)NULL);
        _exit(127);
    }
    close(in[0]);
    close(out[1]);
    to_writer = fdopen(in[1], "w");
    from_writer = fdopen(out[0], "r");
}

static void write_flushes(long count)
{
    char line[32];
    if (fprintf(to_writer, "%ld\n", count) < 0 || fflush(to_writer) != 0 ||
        !fgets(line, sizeof line, from_writer))
        bench_fail("the writer has failed");
}

static double refresh_us(struct open_recording *recording)
{
    const double start_ns = thread_time_ns();
    if (!recording_refresh(recording))
        bench_fail("the refresh has failed");
    return (thread_time_ns() - start_ns) / 1e3;
}

static bool count_frame(void *count, const struct trace_frame *frame)
{
    (void)frame;
    return ++*(uint64_t *)count;
}

static double second_us(struct open_recording *recording, int64_t to_ns)
{
    const double start_ns = thread_time_ns();
    uint64_t frames = 0;
    struct input *input = recording_window(recording, to_ns - SECOND_NS, to_ns);
    if (!input || !input_read(input, &(struct trace_visitor){.frame = count_frame}, &frames) ||
        frames < FRAMES_PER_SECOND || frames > FRAMES_PER_SECOND + 2)
        bench_fail("a second has %ju frames", (uintmax_t)frames);
    input_close(input);
    return (thread_time_ns() - start_ns) / 1e3;
}

struct costs {
    double refresh[ROUNDS], newest[ROUNDS], middle[ROUNDS];
};

static void measure(struct open_recording *recording, struct costs *costs)
{
    for (size_t i = 0; i < ROUNDS; i++) {
        write_flushes(1);
        costs->refresh[i] = refresh_us(recording);
        const struct recording_status status = recording_status(recording);
        costs->newest[i] = second_us(recording, status.end_ns);
        costs->middle[i] = second_us(recording, (status.start_ns + status.end_ns) / 2);
    }
}

int main(int argc, char **argv)
{
    static const long ages_s[] = {60, 600, 3600, 36000};
    const size_t age_count = quick_run(argc, argv) ? 2 : sizeof ages_s / sizeof *ages_s;
    const struct filter everything = {0};
    writer_start(bench_trace_path());
    write_flushes(1);
    struct open_recording *recording = recording_open(bench_trace_path(), &everything);
    if (!recording)
        bench_fail("cannot open the recording");
    struct costs first, costs;
    for (size_t i = 0; i < age_count; i++) {
        /* A refresh for each ten seconds. */
        for (long age_s = i ? ages_s[i - 1] : 0; age_s < ages_s[i]; age_s += 10) {
            write_flushes(10L * FLUSHES_PER_SECOND);
            refresh_us(recording);
        }
        measure(recording, i ? &costs : &first);
        const struct costs *now = i ? &costs : &first;
        char title[64];
        snprintf(title, sizeof title, "A recording of %ld s, CPU time in us", ages_s[i]);
        print_heading(title);
        print_whole_row("refresh", now->refresh, ROUNDS);
        print_whole_row("window of the last second", now->newest, ROUNDS);
        print_whole_row("window of a second in the middle", now->middle, ROUNDS);
        if (i) {
            print_ratio("refresh / that at 60 s", costs.refresh, first.refresh, ROUNDS, 2);
            print_ratio("last second / that at 60 s", costs.newest, first.newest, ROUNDS, 4);
        }
        const struct mallinfo2 heap = mallinfo2();
        print_whole_row("heap in use, KiB", &(double){(double)(heap.uordblks + heap.hblkhd) / 1024},
                        1);
    }
    recording_close(recording);
    const double start_ns = thread_time_ns();
    recording_close(recording_open(bench_trace_path(), &everything));
    print_whole_row("opening it anew, ms", &(double){(thread_time_ns() - start_ns) / 1e6}, 1);
    fclose(to_writer);
    fclose(from_writer);
    wait(NULL);
    return remove(bench_trace_path());
}
