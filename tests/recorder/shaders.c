/* Shaders and their code reach every trace of the process that made them. */
#include "tests/recorder/shader_subject.h"
#include "tests/support/command.h"
#include "tests/support/timeline.h"
#include "trace/reader.h"

#include <sys/stat.h>

static bool count_whole_code(void *count, const struct trace_shader_code *code)
{
    size_t same = 0;
    while (same < code->size && code->bytes[same] == code_byte(same))
        same++;
    *(size_t *)count += same == CODE_SIZE && code->size == CODE_SIZE;
    return true;
}

static void assert_has_the_shaders(const char *path)
{
    struct timeline timeline = timeline_load(path);
    assert_no_loss(&timeline);
    assert_int_equal(timeline_count(&timeline, .type = "shader"), 3);
    yajl_val blur = timeline_only(&timeline, .name = "blur.comp 123456");
    assert_string_equal(event_string(blur, "shader"), "123456789abc");
    assert_string_equal(event_string(blur, "workgroup_size"), "8x4x1");
    assert_string_equal(event_string(blur, "cache"), "miss");
    assert_int_equal(event_integer(blur, "creation_count"), 2 * CREATIONS_EACH);
    assert_int_equal(event_integer(blur, "total_creation_ns"), 14 * CREATIONS_EACH);
    assert_false(event_flag(timeline_only(&timeline, .name = "program 000000000001"), "named"));
    assert_true(event_flag(timeline_only(&timeline, .name = "sky"), "named"));
    assert_string_equal(
        event_field(timeline_nth(&timeline, 0, .name = "hash"), "value")->u.number.r,
        "18446744073709551614");
    timeline_free(&timeline);

    struct trace_error error;
    struct trace *trace = trace_open(path, NULL, NULL, &error);
    size_t whole = 0;
    assert_non_null(trace);
    assert_true(trace_read(trace, &(struct trace_visitor){.shader_code = count_whole_code}, &whole,
                           &error));
    trace_close(trace);
    assert_int_equal(whole, 2);
}

static const char *record_alone(const char *scenario, const char *keep)
{
    const char *trace = scratch_path("trace.gpuz");
    struct command command = {0};
    command_add(&command, SUBJECT, scenario);
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", trace);
    command_set(&command, "GPUZONE_KEEP", keep);
    command_run_ok(&command);
    return trace;
}

static void code_that_two_shaders_share_is_written_once(void **state)
{
    (void)state;
    const char *trace = record_alone("once", NULL);
    struct stat file;
    assert_int_equal(stat(trace, &file), 0);
    assert_in_range(file.st_size, CODE_SIZE, CODE_SIZE + CODE_SIZE / 10);
    assert_has_the_shaders(trace);
}

static void each_later_recording_has_them(void **state)
{
    (void)state;
    const char *first = scratch_path("first.gpuz"), *second = scratch_path("second.gpuz");
    assert_int_equal(run_program(SUBJECT, "twice", first, second).status, 0);
    assert_has_the_shaders(first);
    assert_has_the_shaders(second);
}

static void the_flight_recorder_and_a_cut_keep_them(void **state)
{
    (void)state;
    const char *trace = record_alone("long", "1M"), *cut = scratch_path("cut.gpuz");
    assert_int_equal(run_gpuzone("convert", trace, "-o", cut, "--to", "1us").status, 0);
    assert_has_the_shaders(cut);
    struct timeline timeline = timeline_load(cut);
    assert_true(event_flag(timeline_only(&timeline, .type = "process"), "snapshot"));
    timeline_free(&timeline);
}

static void code_past_the_limit_is_counted(void **state)
{
    (void)state;
    struct timeline timeline = timeline_load(record_alone("too_large", NULL));
    assert_only_loss(&timeline, "too_much_code", 2);
    assert_int_equal(timeline_count(&timeline, .type = "shader"), 3);
    timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_that_two_shaders_share_is_written_once),
        cmocka_unit_test(each_later_recording_has_them),
        cmocka_unit_test(the_flight_recorder_and_a_cut_keep_them),
        cmocka_unit_test(code_past_the_limit_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
