/* A GPU zone's arguments of every type, from the marks that an engine makes to the exporters. */
#include "gpu/marks.h"
#include "tests/cli/scene.h"
#include "tests/cli/view.h"
#include "tests/trace/builder.h"

static uint64_t bits_of(double real)
{
    return (struct typed_value){.real = real}.natural;
}

/* The zone "blur", whose keys no other part of gpuzone knows. Its marks take the values below. */
static void zone_mark(struct marks *marks, struct builder_source *source)
{
#define NAME(text) ((uint32_t)builder_name(source, text))
    const struct zone_argument arguments[] = {
        zone_argument_uint(NAME("taps"), UINT64_MAX),
        zone_argument_int(NAME("bias"), -7),
        zone_argument_double(NAME("radius"), 2.5),
        zone_argument_bool(NAME("wraps"), 4),
        zone_argument_name(NAME("format"), NAME("to be replaced")),
        zone_argument_name(NAME("texels"), NAME("replaced by the sum")),
    };
    marks_begin(marks, EDGE(STAMP_PREVIOUS),
                &(struct zone_start){.scope = SCOPE_PASS,
                                     .name = NAME("to be renamed"),
                                     .arguments = arguments,
                                     .argument_count = COUNT_OF(arguments)});
    const struct zone_argument late[] = {zone_argument_uint(NAME("draws"), 3),
                                         zone_argument_name(NAME("format"), NAME("RGBA16F"))};
    marks_describe(marks, SCOPE_PASS, NAME("blur"), late, 1);
    marks_describe(marks, SCOPE_PASS, 0, late, 2);
    marks_describe(marks, SCOPE_DRAW, NAME("none is open"), late, 2);
    marks_set_edges(marks, EDGE(STAMP_OWN)); /* rewriting a mark must keep its types */
    for (int i = 0; i < 2; i++) {
        marks_typed_value(marks, EDGE(STAMP_OWN), SCOPE_PASS, NAME("texels"), VALUE_UINT);
        marks_typed_value(marks, EDGE(STAMP_OWN), SCOPE_PASS, NAME("credit"), VALUE_INT);
        marks_typed_value(marks, EDGE(STAMP_OWN), SCOPE_PASS, NAME("joules"), VALUE_DOUBLE);
    }
    marks_end(marks, EDGE(STAMP_OWN), SCOPE_PASS);
}

static const char *trace_of_typed_zone(void)
{
    const char *path = test_format("%s/in.gpuz", scratch_folder());
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", 1000);
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "graphics");
    struct marks marks = {0};
    zone_mark(&marks, source);

    uint8_t fields[512];
    uint8_t *end =
        queue_submit_record_put(fields, &(struct queue_submit_record){1, 10, marks.bytes.count});
    memcpy(end, marks.bytes.items, marks.bytes.count);
    builder_record(queue, 2000, RECORD_QUEUE_SUBMIT, fields,
                   (size_t)(end - fields) + marks.bytes.count);
    marks_free(&marks);

    const uint64_t stamps[] = {2100, 2300};
    const uint64_t values[] = {30, (uint64_t)-5, bits_of(0.25), 12, 2, bits_of(1.5)};
    const struct submit_results results = {stamps, COUNT_OF(stamps), values, COUNT_OF(values)};
    end = queue_results_record_put(fields, &(struct queue_results_record){.submit = 1});
    end = results_put(end, &results, 0, results_length(&results));
    builder_record(queue, 3000, RECORD_QUEUE_RESULTS, fields, (size_t)(end - fields));
    builder_stop(source, 4000);
    builder_close(builder);
    return path;
}

static void json_lines_have_each_type(void **state)
{
    (void)state;
    const char *expected =
        "\"args\":{\"taps\":18446744073709551615,\"bias\":-7,\"radius\":2.5,"
        "\"wraps\":true,\"format\":\"RGBA16F\",\"texels\":42,\"draws\":6,\"credit\":-3,"
        "\"joules\":1.75}";
    const char *trace = trace_of_typed_zone();
    const char *lines = file_read(converted(trace, "jsonl"), NULL);
    assert_contains(lines, expected);
    assert_contains(lines, "\"gpu_zone\",\"name\":\"blur\"");
    assert_lacks(lines, "\"loss\"");
}

static void perfetto_trace_has_each_type(void **state)
{
    (void)state;
    /* The fields of a DebugAnnotation: 2 bool, 3 uint, 4 int, 5 double, 6 string. */
    static const char *const expected[] = {
        " 3: 18446744073709551615\n", " 4: 18446744073709551609\n",
        " 5: 0x4004000000000000\n",   " 2: 1\n",
        " 6: \"RGBA16F\"\n",          " 3: 42\n",
        " 4: 18446744073709551613\n", " 5: 0x3ffc000000000000\n"};
    const char *raw = protoc_raw(converted(trace_of_typed_zone(), "pftrace"));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(raw, expected[i]);
}

static void uint_arguments_keep_the_bytes_of_version_1(void **state)
{
    (void)state;
    const struct zone_argument width = zone_argument_uint(9, 640);
    struct marks marks = {0};
    marks_begin(&marks, EDGE(STAMP_OWN), &(struct zone_start){SCOPE_PASS, 1, 2, 3, 4, &width, 1});
    marks_typed_value(&marks, EDGE(STAMP_OWN), SCOPE_PASS, 8, VALUE_UINT);
    const uint8_t expected[] = {0, 2, 15, 1, 2, 3,    4, 0, 0, 0, 0,
                                0, 0, 0,  1, 9, 0x80, 5, 3, 2, 1, 8};
    assert_int_equal(marks.bytes.count, sizeof expected);
    assert_memory_equal(marks.bytes.items, expected, sizeof expected);
    marks_free(&marks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_lines_have_each_type),
        cmocka_unit_test(perfetto_trace_has_each_type),
        cmocka_unit_test(uint_arguments_keep_the_bytes_of_version_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
