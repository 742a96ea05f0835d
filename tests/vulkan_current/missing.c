/* Stands in for the tests that need a current Vulkan stack, where there is none. */
#include "tests/support/test.h"

static void current_vulkan(void **state)
{
    (void)state;
    test_skip("there is no current Vulkan stack; see scripts/current-vulkan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(current_vulkan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
