/* The bytes that format/codec.h and format/marks.h write, and what they make of short input. */
#include "format/marks.h"
#include "tests/support/test.h"

#define assert_bytes(start, end, ...)                          \
    do {                                                       \
        const uint8_t expected[] = {__VA_ARGS__};              \
        assert_int_equal((end) - (start), sizeof expected);    \
        assert_memory_equal(start, expected, sizeof expected); \
    } while (0)

static void record_is_whole_only_with_all_its_required_fields(void **state)
{
    (void)state;
    uint8_t bytes[process_record_max_size];
    const struct process_record written = {300, 1, 2, 3, -1, 4, 2, 5};
    const uint8_t *end = process_record_put(bytes, &written);
    assert_bytes(bytes, end, 0xac, 2, 1, 2, 3, 1, 4, 4, 5);
    for (size_t size = 0; size <= 9; size++) {
        struct fields in = fields_of(bytes, size);
        struct process_record read;
        assert_int_equal(process_record_get(&in, &read), size >= 5);
        assert_int_equal(read.pid, size >= 2 ? 300 : 0);
        assert_int_equal(read.realtime_offset_ns, size >= 6 ? -1 : 0);
        assert_int_equal(read.instance, size == 9 ? 5 : 0);
    }
}

static void last_field_that_is_not_set_takes_no_byte(void **state)
{
    (void)state;
    uint8_t bytes[frame_record_max_size];
    const uint8_t *end = frame_record_put(bytes, &(struct frame_record){.name = 7});
    assert_bytes(bytes, end, 7, 0, 0);
    end = frame_record_put(bytes, &(struct frame_record){.name = 7, .number = 9});
    assert_bytes(bytes, end, 7, 0, 0, 9);
}

static void text_argument_of_any_size_reads_back(void **state)
{
    (void)state;
    static uint8_t bytes[ATTRIBUTE_HEAD_MAX_SIZE + 20000];
    static const size_t sizes[] = {0, 1, 124, 125, 126, 16380, 16381, 20000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const struct record_attribute written = {ATTRIBUTE_ARGUMENT,
                                                 .argument = {200, {.type = VALUE_TEXT}}};
        const uint8_t *text = attribute_put(bytes, &written, sizes[i]);
        struct fields in = {bytes, text + sizes[i], false};
        struct record_attribute read = {0};
        assert_true(attribute_get(&in, &read));
        assert_int_equal(read.argument.key, 200);
        assert_int_equal(read.argument.value.type, VALUE_TEXT);
        assert_ptr_equal(read.bytes.next, text);
        assert_int_equal(fields_left(&read.bytes), sizes[i]);
        assert_false(attribute_get(&in, &read) || in.overrun);
    }
}

static void results_have_the_same_bytes_wherever_they_are_split(void **state)
{
    (void)state;
    const uint64_t stamps[] = {1000, 1001, 999}, values[] = {5, 6};
    uint8_t bytes[7 * VARINT_MAX];
    const struct submit_results results = {stamps, 3, values, 2};
    for (size_t split = 0; split <= results_length(&results); split++) {
        uint8_t *end = results_put(bytes, &results, 0, split);
        end = results_put(end, &results, split, results_length(&results));
        assert_bytes(bytes, end, 3, 0xd0, 0x0f, 2, 3, 2, 5, 6);
    }
    uint64_t read[5];
    struct fields in = fields_of(bytes, 8);
    assert_true(results_get(&in, read, 3, read + 3, 2));
    assert_memory_equal(read, stamps, sizeof stamps);
    assert_memory_equal(read + 3, values, sizeof values);

    const uint8_t *end =
        results_put(bytes, &(struct submit_results){.values = values, .value_count = 1}, 0, 3);
    assert_bytes(bytes, end, 0, 1, 5);
}

static void long_int_has_the_bytes_of_an_int(void **state)
{
    (void)state;
    for (unsigned bit = 0; bit < 64; bit++) {
        for (uint64_t less = 0; less < 2; less++) {
            const uint64_t value = ((uint64_t)1 << bit) - less;
            uint8_t plain[VARINT_MAX], quick[VARINT_MAX];
            const size_t size = (size_t)(put_int(plain, (int64_t)value) - plain);
            assert_int_equal(put_long_int(quick, value) - quick, size);
            assert_memory_equal(quick, plain, size);
        }
    }
}

static void mark_that_is_cut_or_holds_a_text_is_malformed(void **state)
{
    (void)state;
    uint8_t bytes[MARK_MAX_SIZE];
    const struct gpu_mark begin = {MARK_BEGIN, .typed = true, .begin.argument_count = 1};
    struct argument_record argument = {1, {VALUE_DOUBLE, .real = 0.5}};
    uint8_t *end = mark_argument_put(mark_put(bytes, &begin), true, &argument);
    mark_finish(bytes, end);
    struct gpu_mark read;
    for (const uint8_t *cut = bytes + 1; cut <= end; cut++) {
        struct fields in = {bytes, cut, false};
        assert_int_equal(mark_get(&in, &read), cut == end);
        assert_int_equal(in.overrun, cut < end);
    }
    argument.value.type = VALUE_TEXT;
    end = mark_argument_put(mark_put(bytes, &begin), true, &argument);
    mark_finish(bytes, end);
    struct fields in = {bytes, end, false};
    assert_false(mark_get(&in, &read));
    assert_true(in.overrun);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(record_is_whole_only_with_all_its_required_fields),
        cmocka_unit_test(last_field_that_is_not_set_takes_no_byte),
        cmocka_unit_test(text_argument_of_any_size_reads_back),
        cmocka_unit_test(results_have_the_same_bytes_wherever_they_are_split),
        cmocka_unit_test(long_int_has_the_bytes_of_an_int),
        cmocka_unit_test(mark_that_is_cut_or_holds_a_text_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
