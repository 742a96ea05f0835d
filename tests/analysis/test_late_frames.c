/* `explain` finds a missed refresh under a real compositor, and only where the trace proves one. */
#include "tests/analysis/query.h"
#include "tests/display/compositor.h"

static struct outcome explain_stall(const char *driver)
{
    struct subject_run run =
        subject_record(subject_command("display_subject", driver, "frames=24 stall=12"), 0);
    timeline_free(&run.timeline);
    return run_gpuzone("explain", run.trace, "--frame=12", "--json");
}

/* The subject sleeps for 6 periods in that frame, of which the images ahead of it cover a few. */
static void a_stall_misses_refreshes(void **state)
{
    (void)state;
    assert_query(explain_stall("nvk"), "[.verdicts[].findings[].finding]",
                 "['missed_refresh','missed_refresh']");
}

static void present_wait_tells_no_period(void **state)
{
    (void)state;
    assert_query(explain_stall("turnip"), "[.verdicts[].findings[]]", "[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_stall_misses_refreshes),
                                       cmocka_unit_test(present_wait_tells_no_period)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
