/* Windows and cuts of recorded traces, against readings of the whole. */
#include "tests/properties/properties.h"
#include "tests/window/event_list.h"

#include "format/file.h"
#include "trace/window/seeker.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t frame_count; /* of the last recording */

static const char *record(const char *arguments)
{
    const char *trace = scratch_path("run.gpuz");
    frame_count = strtoull(arguments, NULL, 10);
    const struct command command = short_frames_command(trace, arguments);
    assert_int_equal(command_run(&command).status, strstr(arguments, "killed") ? 137 : 0);
    return trace;
}

static struct trace *open_whole(const char *path)
{
    return trace_open(path, NULL, NULL, &(struct trace_error){0});
}

/* The starts of so many frames, spread evenly from the first to the last. */
enum { PLACES = 5, WINDOW_FRAMES = 3 };

static bool note_place(void *context, const struct trace_frame *frame)
{
    int64_t(*places)[2] = context;
    const uint64_t stride = (frame_count - WINDOW_FRAMES - 1) / (PLACES - 1);
    const uint64_t place = (frame->number - 1) / stride, step = (frame->number - 1) % stride;
    if (strcmp(frame->name, "frame") == 0 && place < PLACES && step % WINDOW_FRAMES == 0 &&
        step <= WINDOW_FRAMES)
        places[place][step != 0] = (frame->start_ns + frame->end_ns) / 2;
    return true;
}

/* Each window has the events of the whole trace, and few others. */
static void assert_windows_are_exact(const char *path)
{
    int64_t places[PLACES][2] = {{0}};
    struct trace *whole = open_whole(path);
    assert_true(trace_read(whole, &(struct trace_visitor){.frame = note_place}, places,
                           &(struct trace_error){0}));
    struct trace_parts parts = {0};
    struct trace_seeker seeker;
    assert_true(trace_parts_add(&parts, path, false, &(struct trace_error){0}));
    assert_true(trace_seeker_open(&seeker, &parts, NULL, NULL));
    size_t small_windows = 0;
    for (size_t i = 0; i < PLACES; i++) {
        const int64_t from_ns = places[i][0], to_ns = places[i][1];
        struct trace *window = index_window(&seeker.index, from_ns, to_ns, 0);
        if (!window)
            continue;
        const struct event_list expected = event_list_read(whole, from_ns, to_ns);
        const struct event_list found = event_list_read(window, from_ns, to_ns);
        small_windows += found.delivered < expected.delivered / 20;
        assert_same_events(expected, found, GPU_TIMES_WITHIN_ERRORS);
        trace_close(window);
    }
    /* One that meets a pause of the program is rightly longer. */
    assert_true(small_windows > PLACES / 2);
    trace_seeker_close(&seeker);
    trace_parts_close(&parts);
    trace_close(whole);
}

static void a_window_has_the_zones_around_it_and_the_frames_numbers(void **state)
{
    (void)state;
    assert_windows_are_exact(record("100000 run counters sleeper"));
}

static void a_window_has_the_locks_and_slices_that_cross_its_edges(void **state)
{
    (void)state;
    assert_windows_are_exact(record("100000 run worker slices"));
}

static void a_window_has_the_gpu_work_that_runs_in_it(void **state)
{
    (void)state;
    assert_windows_are_exact(record("50000 run gpu"));
    assert_windows_are_exact(record("50000 gpu calibrated"));
}

static void the_index_survives_a_kill_and_compression(void **state)
{
    (void)state;
    const char *killed = record("50000 run gpu counters killed"),
               *joined = scratch_path("all.gpuz");
    assert_windows_are_exact(killed);
    const struct outcome outcome = run_gpuzone("convert", killed, "-o", joined);
    assert_status(&outcome, 0);
    assert_windows_are_exact(joined);
}

/* JSON Lines have no index, so they are an independent way to the answers. */
static const char *lines_of(const char *trace)
{
    const char *lines = scratch_path("run.jsonl");
    const struct outcome outcome = run_gpuzone("convert", trace, "-o", lines);
    assert_status(&outcome, 0);
    return lines;
}

static void assert_commands_seek_rightly(const char *arguments)
{
    static const char *const filters[] = {"--frames 1", "--frames 11990-",
                                          "--series audio --frames 77-79", "--from 2ms --to 9ms"};
    const char *trace = record(arguments), *lines = lines_of(trace);
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *expected = answer_of("frames", lines, filters[i]);
        assert_same_answer(expected, answer_of("frames", trace, filters[i]), filters[i]);
        assert_same_answer(expected, answer_of("frames", cut_of(trace, filters[i]), ""),
                           filters[i]);
    }
    assert_cut_is_as_the_filter(trace, trace, "--frames 6001-6003");
    assert_refused(run_gpuzone("stats", trace, "--frames=70000"), "has only frames 1 to 12000");
    assert_refused(run_gpuzone("stats", trace, "--frames=1", "--series=video"), "no series");
    assert_refused(run_gpuzone("stats", trace, "--from=1h"), "lies past the end");
}

static void commands_give_the_whole_traces_answers(void **state)
{
    (void)state;
    assert_commands_seek_rightly("12000 run counters slices paced");
}

static void more_counters_than_a_summary_holds_are_sought_only_nearby(void **state)
{
    (void)state;
    assert_windows_are_exact(record("8000 counters many"));
}

static void times_count_from_the_start_of_a_flight_recording(void **state)
{
    (void)state;
    const char *trace = scratch_path("run.gpuz"), *filter = "--from 1ms --to 1100us";
    struct command command = short_frames_command(trace, "60000 run gpu");
    command_set(&command, "GPUZONE_KEEP", "2M");
    command_run_ok(&command);
    const char *lines = lines_of(trace);
    for (const char *const *key = (const char *[]){"\"start_ns\":", "\"frame\":", NULL}; *key;
         key++) {
        const char *expected = strstr(answer_of("frames", lines, filter), *key);
        const char *found = strstr(answer_of("frames", trace, filter), *key);
        assert_true(expected && found);
        assert_memory_equal(found, expected, strcspn(expected, ","));
    }
}

static void a_window_and_a_cut_tell_how_a_crash_ended(void **state)
{
    (void)state;
    const char *trace = record("8000 gpu worker paced killed"), *filter = "--frames 3500";
    const char *key = "\"endings\":",
               *whole = strstr(answer_of("explain", lines_of(trace), filter), key);
    const char *window = strstr(answer_of("explain", trace, filter), key);
    const char *cut = strstr(answer_of("explain", cut_of(trace, filter), ""), key);
    assert_true(whole && window && cut);
    assert_contains(whole, "not seen to finish");
    assert_memory_equal(window, whole, strcspn(whole, "]"));
    assert_memory_equal(cut, whole, strcspn(whole, "]"));
}

static int64_t self_ns_of_run(const char *trace, const char *filter)
{
    const char *answer = answer_of("stats", trace, test_format("%s --name run", filter));
    const char *self = strstr(answer, "\"self_ns\":");
    assert_non_null(self);
    return strtoll(strchr(self, ':') + 1, NULL, 10);
}

/* The summaries count in ticks, and a reading rounds each edge to a nanosecond. */
static void a_zone_around_the_whole_run_keeps_its_self_time(void **state)
{
    (void)state;
    const char *trace = record("100000 run");
    const int64_t whole_ns = self_ns_of_run(trace, "");
    assert_in_range(self_ns_of_run(trace, "--frames 50000"), whole_ns - whole_ns / 100,
                    whole_ns + whole_ns / 100);
    assert_int_equal(self_ns_of_run(cut_of(trace, "--frames 50000"), ""),
                     self_ns_of_run(trace, "--frames 50000"));
}

static size_t size_of(const char *path)
{
    size_t size;
    file_read(path, &size);
    return size;
}

static void a_cut_of_an_uncalibrated_queue_is_small_and_keeps_its_times(void **state)
{
    (void)state;
    const char *trace = record("100000 run gpu"), *filter = "--frames 50000-50100";
    assert_in_range(size_of(cut_of(trace, filter)), 1, size_of(trace) / 100);
    assert_cut_is_as_the_filter(trace, trace, filter);
}

static void live_memory_and_fibers_are_read_from_the_start(void **state)
{
    (void)state;
    const char *path = record("8000 run memory fibers slices"), *filter = "--frames 6000-6002";
    const char *lines = lines_of(path), *cut = cut_of(path, filter);
    assert_same_answer(answer_of("stats", lines, filter), answer_of("stats", path, filter), filter);
    assert_cut_is_as_the_filter(path, path, filter);
    assert_in_range(size_of(cut), 1, size_of(path) / 10);
}

/* The summaries are sound, so only reading the blocks shows it. */
static void damage_within_a_window_is_reported(void **state)
{
    (void)state;
    const char *path = record("100000");
    size_t size;
    char *bytes = (char *)file_read(path, &size);
    struct block_header header;
    for (size_t at = sizeof(struct file_header); at < size; at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.kind == STREAM_THREAD)
            bytes[at + sizeof header] ^= 1;
    }
    file_write(path, bytes, size);
    const struct outcome outcome = run_gpuzone("stats", path, "--frames=50000");
    assert_status(&outcome, 0);
    assert_contains(outcome.err, "corrupt bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_has_the_zones_around_it_and_the_frames_numbers),
        cmocka_unit_test(a_window_has_the_locks_and_slices_that_cross_its_edges),
        cmocka_unit_test(a_window_has_the_gpu_work_that_runs_in_it),
        cmocka_unit_test(the_index_survives_a_kill_and_compression),
        cmocka_unit_test(commands_give_the_whole_traces_answers),
        cmocka_unit_test(more_counters_than_a_summary_holds_are_sought_only_nearby),
        cmocka_unit_test(times_count_from_the_start_of_a_flight_recording),
        cmocka_unit_test(a_window_and_a_cut_tell_how_a_crash_ended),
        cmocka_unit_test(a_zone_around_the_whole_run_keeps_its_self_time),
        cmocka_unit_test(a_cut_of_an_uncalibrated_queue_is_small_and_keeps_its_times),
        cmocka_unit_test(live_memory_and_fibers_are_read_from_the_start),
        cmocka_unit_test(damage_within_a_window_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
