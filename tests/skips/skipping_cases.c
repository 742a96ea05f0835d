/* A cmocka program that really skips, for test_skips.py to run. */
#include "tests/support/test.h"

static void runs(void **state)
{
    (void)state;
}

static void needs_a_moon(void **state)
{
    (void)state;
    test_skip("there is no moon");
}

static void gives_no_reason(void **state)
{
    (void)state;
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(needs_a_moon), cmocka_unit_test(runs),
                                       cmocka_unit_test(gives_no_reason)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
