/* A sanitizer in the program reports nothing of gpuzone, and still all of the program's own faults.
 */
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <string.h>

/* `more` is for the shell, in the root of the source tree. $1 is the folder of the libraries. */
static const char *build(const char *compiler, const char *sanitizers, const char *more)
{
    const char *program = scratch_path("program");
    struct command command = {.folder = path_in_source(".")};
    command_add(&command, "sh", "-c",
                test_format("%s -O1 -g1 -fsanitize=%s -I. -Iinclude -o \"$0\" %s", compiler,
                            sanitizers, more),
                program, path_in_build("lib"));
    command_run_ok(&command);
    return program;
}

static struct command sanitized_command(void)
{
    struct command command = {.folder = scratch_folder(), .timeout_s = 120};
    /* llvmpipe destroys its fences in an order that only its own atomics give. */
    const char *excuses = scratch_path("excuses");
    static const char mesa[] = "race:swrast_dri.so\nrace:libgallium\n";
    file_write(excuses, mesa, strlen(mesa));
    command_set(&command, "TSAN_OPTIONS",
                test_format("atexit_sleep_ms=0:suppressions=%s", excuses));
    return command;
}

static void assert_silent(const struct command *command)
{
    const char *messages = command_run_ok(command).err;
    assert_lacks(messages, "Sanitizer");
    assert_lacks(messages, "==");
    assert_lacks(messages, "runtime error");
}

static const char *add_record(struct command *command)
{
    const char *trace = scratch_path("trace.gpuz");
    command_add(command, path_of_gpuzone(), "record", "-o", trace, "--");
    return trace;
}

static const struct linking {
    const char *compiler, *sanitizers, *library;
    const char *fault, *report;
} linkings[] = {
    {"gcc", "thread", "so", "own race", "in race"},
    {"clang", "thread", "a", "own race", "in race"},
    {"clang", "memory", "so", "own unset read", "in read_unset"},
    {"clang", "address,undefined,integer", "so", "own leak", "of 12963 byte(s)"},
    {"gcc", "leak", "a", "own leak", "of 12963 byte(s)"},
};

static void check_linked(const char *program, const struct linking *linking)
{
    struct command to_sink = sanitized_command();
    command_add(&to_sink, program, "sink");
    assert_silent(&to_sink);

    struct command alone = sanitized_command();
    command_add(&alone, program, "events");
    command_record(&alone);
    command_set(&alone, "GPUZONE_KEEP", "1M");
    command_set(&alone, "GPUZONE_ON_HITCH", "1ms");
    assert_silent(&alone);

    struct command recorded = sanitized_command();
    const char *trace = add_record(&recorded);
    command_add(&recorded, program, "events");
    assert_silent(&recorded);
    const char *stats = run_gpuzone("stats", "--json", trace).out;
    assert_contains(stats, "\"count\":120000,");
    assert_contains(stats, "\"count\":90000,"); /* the child */

    struct command faulty = sanitized_command();
    command_add(&faulty, "sh", "-c", "\"$0\" \"$1\" 2>&1", program, linking->fault);
    command_record(&faulty);
    assert_contains(command_run(&faulty).out, linking->report);
}

static void a_linked_program_hears_only_of_its_own_faults(void **state)
{
    (void)state;
    for (const struct linking *each = linkings; each < linkings + COUNT_OF(linkings); each++) {
        const char *sources = test_format(
            "tests/sanitizers/linked.c \"$1/libgpuzone.%s\" \"-Wl,-rpath,$1\"", each->library);
        check_linked(build(each->compiler, each->sanitizers, sources), each);
    }
}

static void check_unmodified(const char *api, const char *sanitizers, const char *more)
{
    struct command command = sanitized_command();
    command_use_driver(&command, "lavapipe");
    command_hide_layer(&command);
    command_set(&command, "LIBGL_ALWAYS_SOFTWARE", "1");
    command_set(&command, "OCL_ICD_VENDORS", "pocl.icd");
    command_set(&command, "POCL_CACHE_DIR", scratch_folder());
    const char *trace = add_record(&command);
    /* On AMD's processors, Mesa leaks its table of caches when it is unloaded. */
    static const char sources[] = "tests/sanitizers/unmodified.c tests/support/keep_loaded.c";
    command_add(&command, build("gcc", sanitizers,
                                test_format("-D_GNU_SOURCE -DUSE_%s %s %s", api, sources, more)));
    assert_silent(&command);
    struct timeline timeline = timeline_load(trace);
    assert_true(timeline_count(&timeline, .type = "gpu_zone") >= 90);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

static void an_unmodified_program_hears_nothing_of_the_layers(void **state)
{
    (void)state;
    static const char *const sanitizers[] = {"thread", "address"};
    for (size_t i = 0; i < COUNT_OF(sanitizers); i++) {
        check_unmodified("vulkan", sanitizers[i], "samples/vulkan/device.c -lvulkan");
        check_unmodified("opengl", sanitizers[i], "samples/opengl/headless.c -lOpenGL -lEGL");
        check_unmodified("opencl", sanitizers[i], "-lOpenCL");
    }
}

/* The sanitizers must see these, as they see the program's: threads, libraries and the end. The C23
 * parsers, which older C libraries lack, read only the settings. */
#define SEEN "__cxa_atexit|__isoc23_.*|__tls_get_addr|abort|dlopen|exit|pthread_create|pthread_join"

static void every_call_that_a_sanitizer_intercepts_is_on_the_list(void **state)
{
    (void)state;
    static const char script[] =
        "names() { sed -n \"s/$1/\\1/p\" | sort -u; }\n"
        "nm -D -u \"$0\" | names '.* \\([^@]*\\)@.*' >used\n"
        "nm \"$2\" \"$3\" | names '.* _*interceptor_\\(.*\\)' >intercepted\n"
        "names '^[A-Z_]*(\\(.*\\))' <\"$1\" >listed\n"
        "comm -12 used intercepted | grep -x memcpy\n"
        "comm -12 used intercepted | comm -23 - listed | grep -vxE '" SEEN "'";
    static const char empty[] = "tests/api/loader.c";
    struct command command = {.folder = scratch_folder()};
    command_set(&command, "LC_ALL", "C");
    command_add(&command, "sh", "-c", script, path_in_build("lib/libgpuzone.so"),
                path_in_source("os/linux/libc_calls.inc"), build("clang", "thread", empty),
                build("clang", "memory", empty));
    assert_string_equal(command_run(&command).out, "memcpy\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linked_program_hears_only_of_its_own_faults),
        cmocka_unit_test(an_unmodified_program_hears_nothing_of_the_layers),
        cmocka_unit_test(every_call_that_a_sanitizer_intercepts_is_on_the_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
