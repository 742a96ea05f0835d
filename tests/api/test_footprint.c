/* What linking the library costs a program while recording is off. */
#include "tests/support/command.h"

#include <stdlib.h>

/* The sum of the sizes in memory of the library's segments that match. */
static unsigned long segment_bytes(const char *pattern)
{
    static const char script[] =
        "LC_ALL=C readelf --wide --segments \"$0\" | awk \"/$1/\"' { print $6 }'";
    const struct outcome outcome =
        run_program("sh", "-c", script, path_in_build("lib/libgpuzone.so"), pattern);
    unsigned long sum = 0;
    char *rest = (char *)outcome.out;
    for (unsigned long size; (size = strtoul(rest, &rest, 16));)
        sum += size;
    return sum;
}

static void static_buffers_stay_under_256_kib(void **state)
{
    (void)state;
    assert_in_range(segment_bytes("LOAD.* RW"), 1, 256 * 1024 - 1);
}

static void thread_local_data_is_two_words(void **state)
{
    (void)state;
    assert_in_range(segment_bytes("^ *TLS"), 1, 16);
}

static void idle_succeeds(const char *scenario)
{
    const struct outcome outcome = run_program(path_in_build("tests/bin/api_idle"), scenario);
    assert_status(&outcome, 0);
}

static void an_ordinary_user_can_lock_all_memory(void **state)
{
    (void)state;
    idle_succeeds("lock");
}

static void threads_that_come_and_go_reuse_their_memory(void **state)
{
    (void)state;
    idle_succeeds("threads");
}

/* Whether a program that loads these libraries first can then load a plug-in with that much
 * initial-exec data. */
static bool plugin_loads(const char *loader, const char *first, unsigned size)
{
    const char *plugin = scratch_path("plugin.so");
    static const char script[] =
        "echo \"__thread char data[$1]; char *get(void) { return data; }\" | "
        "cc -shared -fPIC -ftls-model=initial-exec -x c - -o \"$0\"";
    const struct outcome built = run_program("sh", "-c", script, plugin, test_format("%u", size));
    assert_status(&built, 0);
    return run_program(loader, first, plugin).status == 0;
}

static void a_plugin_that_needs_most_static_tls_loads_after_the_library(void **state)
{
    (void)state;
    const char *loader = path_in_build("tests/bin/api_loader");
    unsigned room = 0;
    for (unsigned step = 2048; step >= 32; step /= 2)
        room += plugin_loads(loader, "libc.so.6", room + step) ? step : 0;
    assert_in_range(room, 64, 4000);
    assert_true(plugin_loads(loader, path_in_build("lib/libgpuzone.so"), room - 32));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(static_buffers_stay_under_256_kib),
        cmocka_unit_test(thread_local_data_is_two_words),
        cmocka_unit_test(an_ordinary_user_can_lock_all_memory),
        cmocka_unit_test(threads_that_come_and_go_reuse_their_memory),
        cmocka_unit_test(a_plugin_that_needs_most_static_tls_loads_after_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
