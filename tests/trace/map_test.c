/* The hash map of base/map.h. */
#include "base/map.h"
#include "tests/trace/transcript.h"

struct value {
    struct map_entry entry;
    int weight;
};

static int compare_weights(const void *left, const void *right)
{
    return ((const struct value *)left)->weight - ((const struct value *)right)->weight;
}

TEST(a_value_is_found_by_its_owner_and_number)
{
    struct map map = {0};
    struct value *value = map_get(&map, &map, 7, sizeof *value);
    assert_int_equal(value->weight, 0);
    assert_ptr_equal(map_get(&map, &map, 7, sizeof *value), value);
    assert_null(map_find(&map, NULL, 7));
    assert_null(map_find(&map, &map, 8));
    map_remove(&map, value);
    assert_null(map_find(&map, &map, 7));
}

TEST(a_name_is_copied_and_compared_by_its_text)
{
    struct map map = {0};
    char name[] = "one";
    struct value *value = map_get_named(&map, 1, name, sizeof *value);
    name[0] = 'O';
    assert_string_equal(value->entry.name, "one");
    assert_ptr_equal(map_find_named(&map, 1, "one"), value);
    assert_null(map_find_named(&map, 1, name));
    assert_null(map_find_named(&map, 2, "one"));
    map_clear(&map);
}

TEST(values_keep_the_order_of_adding_until_a_stable_sort)
{
    struct map map = {0};
    for (int i = 0; i < 1000; i++)
        ((struct value *)map_get(&map, NULL, (uint64_t)-i, sizeof(struct value)))->weight = i % 2;
    uint32_t count = 0;
    for (MAP_EACH(value, value, &map))
        assert_int_equal(value->entry.index, count++);
    assert_int_equal(count, 1000);

    map_sort(&map, compare_weights);
    count = 0;
    for (MAP_EACH(value, value, &map), count++)
        assert_int_equal(value->entry.index, count % 500 * 2 + count / 500);
    map_clear(&map);
    assert_int_equal(map_count(&map), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_found_by_its_owner_and_number),
        cmocka_unit_test(a_name_is_copied_and_compared_by_its_text),
        cmocka_unit_test(values_keep_the_order_of_adding_until_a_stable_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
