/* Windows of a file that grows, against readings of the finished file. */
#include "tests/live/following.h"

#include "format/pool.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/file.h>
#include <time.h>

#define SECOND_NS INT64_C(1000000000)

/* A copy of a finished trace, which is being "recorded" until it is whole. */
struct replay {
    const char *bytes, *path;
    size_t size, written;
    FILE *file, *pool;
};

static void replay_to(struct replay *replay, size_t size)
{
    assert_int_equal(
        fwrite(replay->bytes + replay->written, 1, size - replay->written, replay->file),
        size - replay->written);
    assert_int_equal(fflush(replay->file), 0);
    replay->written = size;
    if (size == replay->size) {
        fclose(replay->file);
        fclose(replay->pool);
    }
}

static struct replay replay_start(const char *finished)
{
    struct replay replay = {.path = scratch_path("copy.gpuz")};
    replay.bytes = file_read(finished, &replay.size);
    replay.file = fopen(replay.path, "we");
    replay.pool = fopen(test_format("%s" POOL_SUFFIX, replay.path), "we");
    assert_true(replay.file && replay.pool && flock(fileno(replay.pool), LOCK_EX) == 0);
    replay_to(&replay, sizeof(struct file_header));
    return replay;
}

/* Its clocks are exact, so a part of it gives the same times as the whole. */
static const char *game_of(unsigned seconds)
{
    const char *path = scratch_path("game.gpuz");
    const struct outcome outcome = run_program("sh", "-c", "echo \"$2\" | \"$0\" \"$1\"", AGED,
                                               path, test_format("%u0", seconds));
    assert_status(&outcome, 0);
    return path;
}

static const char *short_frames_of(const char *arguments)
{
    const char *path = scratch_path("run.gpuz");
    const struct command command = short_frames_command(path, arguments);
    command_run_ok(&command);
    return path;
}

/* A filter leaves out what only touches its bounds, so the window is a little wider. */
static void assert_window_is_right(struct open_recording *recording, struct input *whole,
                                   int64_t from_ns, int64_t to_ns, enum tolerance tolerance)
{
    struct event_list expected = event_list_start(from_ns, to_ns);
    assert_true(input_read(whole, &trace_forwarding_visitor, &expected));
    const int64_t slack_ns = (to_ns - from_ns) / 4;
    assert_same_events(expected,
                       events_of(recording_window_with_allocations(recording, from_ns - slack_ns,
                                                                   to_ns + slack_ns),
                                 from_ns, to_ns),
                       tolerance);
}

static void assert_settled_windows_are_final(const struct filter *filter)
{
    enum { STEPS = 97 };
    const char *finished = game_of(80);
    struct input *whole = input_open_filtered(finished, filter);
    struct replay replay = replay_start(finished);
    struct open_recording *recording = recording_open(replay.path, filter);
    for (size_t step = 1; step <= STEPS; step++) {
        replay_to(&replay, replay.size * step / STEPS);
        const struct recording_status before = recording_status(recording);
        assert_true(recording_refresh(recording));
        status = recording_status(recording);
        assert_true(status.is_live == (step < STEPS) && !status.has_crashed);
        assert_true(status.revision > before.revision && status.settled_ns >= before.settled_ns);
        assert_int_equal(status.origin_ns, input_start_ns(whole));
        assert_in_range(status.settled_ns, most_of(0, status.end_ns - 2 * SECOND_NS),
                        status.end_ns);
        assert_int_equal(
            census_of(recording_window(recording, status.end_ns - SECOND_NS, INT64_MAX)).lost, 0);
        if (step % 24 != 0 && step < STEPS)
            continue;
        struct open_recording *inner = recording_open_again(recording);
        for (int64_t to_ns = status.settled_ns; to_ns > status.start_ns + SECOND_NS;
             to_ns -= 31 * SECOND_NS)
            assert_window_is_right(inner, whole, to_ns - SECOND_NS / 3, to_ns,
                                   GPU_TIMES_WITHIN_ERRORS);
        recording_close(inner);
    }
    assert_int_equal(status.end_ns, input_end_ns(whole));
    recording_close(recording);
    input_close(whole);
}

static void what_is_settled_is_as_in_the_finished_trace(void **state)
{
    (void)state;
    /* The zone around the whole run is left out, since it is unfinished until the end. */
    assert_settled_windows_are_final(&(struct filter){.name = "[tpw]*"});
}

static void steps_have_the_numbers_of_the_finished_trace(void **state)
{
    (void)state;
    assert_settled_windows_are_final(&(struct filter){.step = "tick", .name = "tick"});
    assert_settled_windows_are_final(&(struct filter){.step = "pass", .name = "tick"});
}

typedef ARRAY(int64_t) frame_ends;

static bool note_end(void *ends, const struct trace_frame *frame)
{
    return strcmp(frame->name, "frame") != 0 || array_push((frame_ends *)ends, frame->end_ns);
}

static void assert_grown_index_is_right(const char *finished, bool is_damaged)
{
    enum { STEPS = 41, PLACES = 3 };
    struct input *whole = input_open(finished);
    struct replay replay = replay_start(finished);
    struct open_recording *recording = recording_open(replay.path, &everything);
    for (size_t step = 1; step <= STEPS; step++) {
        replay_to(&replay, replay.size * step / STEPS);
        assert_true(recording_refresh(recording));
        status = recording_status(recording);
        if (step % 10 == 0 && !is_damaged) {
            census = census_of(recording_window(recording, status.end_ns - 100000, INT64_MAX));
            assert_true(census.lost == 0 && census.crashed_processes == 0);
        }
    }
    frame_ends ends = {0};
    assert_true(input_read(whole, &(struct trace_visitor){.frame = note_end}, &ends));
    for (size_t place = 1; place <= PLACES && ends.items; place++) {
        const int64_t *first = &ends.items[ends.count * place / (PLACES + 1)];
        assert_window_is_right(recording, whole, first[0], first[ends.count / 50],
                               GPU_TIMES_WITHIN_ERRORS);
    }
    assert_true(ends.count > 1000);
    free(ends.items);
    recording_close(recording);
    input_close(whole);
}

static void an_index_that_grew_in_pieces_gives_the_windows_of_the_whole(void **state)
{
    (void)state;
    assert_grown_index_is_right(short_frames_of("15000 run worker slices counters"), false);
    assert_grown_index_is_right(short_frames_of("8000 run memory fibers"), false);
    assert_grown_index_is_right(short_frames_of("8000 run memory"), false);
}

static void records_that_span_blocks_are_indexed(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    const struct puppet puppet = puppet_start(record_command("-o", path));
    for (int i = 0; i < 100; i++)
        puppet_order(&puppet, "flushed-messages 2\nframes 200");
    assert_int_equal(puppet_finish(&puppet).status, 0);
    assert_grown_index_is_right(path, false);
}

static void damage_long_ago_is_still_a_loss(void **state)
{
    (void)state;
    size_t size;
    const char *path = game_of(80);
    char *bytes = (char *)file_read(path, &size);
    memset(bytes + size / 9, 0, 2000);
    file_write(path, bytes, size);
    assert_true(census_of(input_open(path)).lost > 0);
    assert_grown_index_is_right(path, true);
}

static bool note_shortest(void *context, const struct trace_frame *frame)
{
    struct time_range *shortest = context;
    if (frame->end_ns - frame->start_ns < shortest->to_ns - shortest->from_ns)
        *shortest = (struct time_range){frame->start_ns, frame->end_ns};
    return true;
}

static bool count_memory_event(void *count, const struct trace_memory *memory)
{
    (void)memory;
    return ++*(unsigned *)count;
}

/* Also those outside the window. Takes the input. */
static unsigned memory_events_read(struct input *input)
{
    static const struct trace_visitor visitor = {.memory = count_memory_event};
    unsigned count = 0;
    assert_true(input_read_both(input, &visitor, &visitor, &count) && !input_has_losses(input));
    input_close(input);
    return count;
}

static void a_window_reads_no_earlier_allocations_unless_asked(void **state)
{
    (void)state;
    struct open_recording *recording =
        recording_open(short_frames_of("40000 memory paced"), &everything);
    struct time_range frame = {0, INT64_MAX};
    struct input *frames = recording_frames(recording, INT64_MIN);
    assert_true(input_read(frames, &(struct trace_visitor){.frame = note_shortest}, &frame));
    input_close(frames);
    assert_int_equal(memory_events_read(recording_window(recording, frame.from_ns, frame.to_ns)),
                     0);
    assert_int_equal(memory_events_read(
                         recording_window_with_allocations(recording, frame.from_ns, frame.to_ns)),
                     2 * 40000 - 64);
    recording_close(recording);
}

/* The window borrows the clock, and its cut must not. */
static void a_cut_of_a_growing_window_stands_alone(void **state)
{
    (void)state;
    const char *finished = game_of(80), *cut = scratch_path("cut.gpuz");
    struct replay replay = replay_start(finished);
    replay_to(&replay, replay.size - 5000);
    struct open_recording *recording = recording_open(replay.path, &everything);
    const int64_t from_ns = 40 * SECOND_NS, to_ns = 41 * SECOND_NS;
    struct input *window = recording_window(recording, from_ns, to_ns);
    struct output output;
    assert_true(output_open(&output, cut, false) && input_write_cut(window, &output) &&
                output_commit(&output));
    assert_same_events(events_of(window, from_ns, to_ns),
                       events_of(input_open(cut), from_ns, to_ns), SAME_TIMES);
    assert_string_equal(run_gpuzone("stats", cut).err, "");
    assert_int_equal(census_of(input_open(cut)).crashed_processes, 0);
    recording_close(recording);
    replay_to(&replay, replay.size);
}

static void json_lines_and_cuts_are_finished_recordings(void **state)
{
    (void)state;
    const char *trace = game_of(4);
    for (const char *const *name = (const char *[]){"cut.gpuz", "all.jsonl", NULL}; *name; name++) {
        const char *path = scratch_path(*name);
        const bool is_cut = strstr(*name, "cut");
        assert_int_equal(
            run_gpuzone("convert", trace, "-o", path, is_cut ? "--from=2s" : NULL).status, 0);
        struct open_recording *recording = recording_open(path, &everything);
        look(recording);
        assert_true(!status.is_live && !status.has_crashed && !status.pid);
        assert_string_equal(status.name, *name);
        assert_int_equal(status.origin_ns, SECOND_NS);
        assert_int_equal(status.start_ns, is_cut ? 3 * SECOND_NS : SECOND_NS);
        assert_int_equal(status.settled_ns, status.end_ns);
        assert_int_equal(census.frames, is_cut ? 120 : 240);
        assert_int_equal(census_of(recording_frames(recording, INT64_MIN)).frames, census.frames);
        assert_int_equal(census_of(recording_window(recording, 0, 1000)).frames, 0);
        recording_close(recording);
    }
}

static bool cancel(void *is_cancelled, const struct trace_frame *frame)
{
    assert_true(frame->number < 100);
    atomic_store((atomic_bool *)is_cancelled, true);
    return true;
}

static void a_cancelled_reading_ends_soon_and_spoils_nothing(void **state)
{
    (void)state;
    struct open_recording *recording = recording_open(game_of(80), &everything);
    atomic_bool is_cancelled = false;
    recording_cancel_by(recording, &is_cancelled);
    struct input *input = recording_window(recording, INT64_MIN, INT64_MAX);
    assert_false(input_read(input, &(struct trace_visitor){.frame = cancel}, &is_cancelled));
    input_close(input);
    assert_null(recording_window(recording, 9 * SECOND_NS, 10 * SECOND_NS));
    is_cancelled = false;
    assert_int_equal(census_of(recording_frames(recording, INT64_MIN)).frames, 80 * 60);
    recording_close(recording);
}

static bool count_frame(void *count, const struct trace_frame *frame)
{
    (void)frame;
    return ++*(unsigned *)count;
}

/* Returns NULL if each settled second had its frames. */
static void *follow_to_the_end(void *recording)
{
    bool is_right = true;
    for (bool is_live = true; is_live && is_right;) {
        is_right = recording_refresh(recording);
        const struct recording_status own = recording_status(recording);
        is_live = own.is_live;
        unsigned frames = 0;
        struct input *input =
            recording_window(recording, own.settled_ns - SECOND_NS, own.settled_ns);
        is_right &= input &&
                    input_read(input, &(struct trace_visitor){.frame = count_frame}, &frames) &&
                    frames >= 60 && frames <= 62;
        if (input)
            input_close(input);
    }
    recording_close(recording);
    return is_right ? NULL : &status;
}

static void threads_share_a_recording(void **state)
{
    (void)state;
    struct replay replay = replay_start(game_of(120));
    replay_to(&replay, replay.size / 10);
    struct open_recording *recording = recording_open(replay.path, &everything);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, follow_to_the_end, recording_open_again(recording)),
            0);
    for (size_t step = 11; step <= 100; step++) {
        replay_to(&replay, replay.size * step / 100);
        assert_non_null(recording_refresh(recording) ? recording_index(recording, INT64_MIN)
                                                     : NULL);
    }
    recording_close(recording);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failure;
        assert_true(pthread_join(threads[i], &failure) == 0 && !failure);
    }
}

/* What this process has read from files, which unlike its time is the same on a loaded machine. */
static uint64_t bytes_read(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/io", "re");
    if (!file)
        test_skip("the kernel does not count a process's reading");
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text + strlen("rchar:"), NULL, 10);
}

struct upkeep {
    uint64_t refresh_bytes, window_bytes, heap_bytes;
};

static struct upkeep upkeep_at(struct replay *replay, struct open_recording *recording, size_t size)
{
    enum { STRIDE = 256 * 1024, LAST = 8 * 1024 };
    while (replay->written < size - LAST) {
        replay_to(replay,
                  replay->written + STRIDE < size - LAST ? replay->written + STRIDE : size - LAST);
        assert_true(recording_refresh(recording));
    }
    replay_to(replay, size);
    const uint64_t first = bytes_read();
    assert_true(recording_refresh(recording));
    const uint64_t second = bytes_read();
    const int64_t end_ns = recording_status(recording).end_ns;
    assert_in_range(census_of(recording_window(recording, end_ns - SECOND_NS, end_ns)).frames, 50,
                    62);
    const struct mallinfo2 heap = mallinfo2();
    return (struct upkeep){second - first, bytes_read() - second, heap.uordblks + heap.hblkhd};
}

static void following_costs_the_same_at_any_age(void **state)
{
    (void)state;
    /* Only a clock sample, of under 100 bytes, stays from each second. */
    const unsigned seconds = test_long() ? 10 * 3600 : 1200, young_seconds = 120;
    struct replay replay = replay_start(game_of(seconds));
    struct open_recording *recording = recording_open(replay.path, &everything);
    const struct upkeep young =
        upkeep_at(&replay, recording, replay.size / seconds * young_seconds);
    const struct upkeep old = upkeep_at(&replay, recording, replay.size - 1000);
    assert_in_range(old.refresh_bytes, 1, 4 * young.refresh_bytes);
    assert_in_range(old.window_bytes, 1, 2 * young.window_bytes);
    assert_in_range(old.heap_bytes, 0, young.heap_bytes + 200000 + (uint64_t)100 * seconds);
    recording_close(recording);
    replay_to(&replay, replay.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_settled_is_as_in_the_finished_trace),
        cmocka_unit_test(steps_have_the_numbers_of_the_finished_trace),
        cmocka_unit_test(an_index_that_grew_in_pieces_gives_the_windows_of_the_whole),
        cmocka_unit_test(records_that_span_blocks_are_indexed),
        cmocka_unit_test(damage_long_ago_is_still_a_loss),
        cmocka_unit_test(a_window_reads_no_earlier_allocations_unless_asked),
        cmocka_unit_test(a_cut_of_a_growing_window_stands_alone),
        cmocka_unit_test(json_lines_and_cuts_are_finished_recordings),
        cmocka_unit_test(a_cancelled_reading_ends_soon_and_spoils_nothing),
        cmocka_unit_test(threads_share_a_recording),
        cmocka_unit_test(following_costs_the_same_at_any_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
