/* Variables, containers, the machine, and how findings are shown. */
#include "os/counter.h"
#include "tests/doctor/visit.h"

static void gpuzone_must_be_1(void **state)
{
    (void)state;
    assert_problem(visit(NO_APIS "GPUZONE=true " DOCTOR, 1), "enable_not_1", "GPUZONE is 'true'",
                   "export GPUZONE=1");
    finding(visit(NO_APIS "GPUZONE=0 " DOCTOR, 0), "variables_valid", "ok");
}

static void any_gpuzone_disable_is_a_problem_and_the_rest_is_still_tried(void **state)
{
    (void)state;
    yajl_val document = visit("GPUZONE_DISABLE=1 " DOCTOR "--api vulkan", 1);
    assert_problem(document, "disabled", "GPUZONE_DISABLE is set", "unset GPUZONE_DISABLE");
    finding(document, "job_traced", "ok");
    assert_problem(visit(NO_APIS "GPUZONE_DISABLE= " DOCTOR, 1), "disabled", "is set",
                   "even 0 or an empty one");
}

static void bad_variables_are_problems(void **state)
{
    (void)state;
    yajl_val document = visit(NO_APIS "GPUZONE_API=cuda GPUZONE_OUPUT=x " DOCTOR, 2);
    assert_problem(document, "bad_value", "GPUZONE_API is 'cuda'", "vulkan, opengl or opencl");
    assert_problem(document, "unknown_variable", "GPUZONE_OUPUT", "GPUZONE_OUTPUT");
    assert_problem(visit(NO_APIS "GPUZONE_OUTPUT=absent/%p.gpuz " DOCTOR, 1), "bad_value",
                   "No such file", "unset GPUZONE_OUTPUT");
    finding(visit(NO_APIS "GPUZONE_OUTPUT=home/%p.gpuz " DOCTOR, 0), "variables_valid", "ok");
}

static void container_that_hides_the_layer_is_a_problem(void **state)
{
    (void)state;
    assert_problem(visit("container=flatpak FLATPAK_ID=org.example.Game " DOCTOR "--api vulkan", 1),
                   "flatpak_hides_layer", "inside a Flatpak",
                   "/share:/app/share:/usr/share org.example.Game");
    assert_problem(visit("container=pressure-vessel " DOCTOR "--api vulkan", 1),
                   "steam_hides_layer", "inside Steam's container", "-- %command%");
    finding(
        visit("container=flatpak XDG_DATA_DIRS=\"${0%/bin/*}\"/share " DOCTOR "--api vulkan", 0),
        "manifest_searched", "ok");
}

static void program_that_goes_into_a_container_gets_the_way_in(void **state)
{
    (void)state;
    assert_problem(visit(NO_APIS "cp /bin/true flatpak; PATH=$PWD " DOCTOR "flatpak", 1),
                   "flatpak_hides_layer", "resets the variables", "flatpak run --filesystem=");
    const char *script =
        NO_APIS "mkdir steamapps; cp /bin/true steamapps/game; " DOCTOR "steamapps/game";
    finding(visit(script, 0), "steam_hides_layer", "note");
    assert_problem(
        visit(test_format("export PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS=0; %s", script), 1),
        "steam_hides_layer", "is 0", "PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS=1");
}

static void forbidden_sampling_is_a_note(void **state)
{
    (void)state;
    yajl_val note = finding(visit(NO_APIS "'" SAMPLE_PROGRAM "' forbid " DOCTOR, 0),
                            "sampling_limited", "note");
    assert_contains(event_string(note, "text"), "no call stacks");
    const char *remedy = event_string(note, "remedy");
    if (!strstr(remedy, "CAP_PERFMON"))
        assert_string_equal(event_string(note, "command"),
                            "sudo sysctl kernel.perf_event_paranoid=2");
}

static void tick_counter_is_judged_by_the_kernels_list(void **state)
{
    (void)state;
    if (counter_is_trusted(""))
        test_skip("this architecture's counter is always trusted");
    const char *script =
        NO_APIS "echo '%s' > sources; unshare -rm sh -c 'mount --bind sources " CLOCK_SOURCES_PATH
                " && exec \"$@\"' - %s";
    const struct command trial = visit_command(test_format(script, "", "true"));
    if (command_run(&trial).status != 0)
        test_skip("a private mount namespace is not allowed here");
    finding(visit(test_format(script, "kvm-clock tsc ", DOCTOR), 0), "tick_counter", "ok");
    yajl_val note =
        finding(visit(test_format(script, "hpet acpi_pm ", DOCTOR), 0), "no_tick_counter", "note");
    assert_contains(event_string(note, "remedy"), "dmesg");
}

static void text_has_the_id_and_the_remedy(void **state)
{
    (void)state;
    struct command command = visit_command(NO_APIS "GPUZONE=$'on\\e[2J' \"$0\" doctor");
    struct outcome outcome = command_run(&command);
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "Variables\n  problem  GPUZONE is 'on\\x1b[2J', which does not "
                                 "turn recording on. [enable_not_1]\n"
                                 "           Remedy: The Vulkan loader");
    assert_contains(outcome.out, "\n             export GPUZONE=1\n");
    assert_contains(outcome.out, "\n1 problem found.\n");
    assert_lacks(outcome.out, "\033");

    command = visit_command(NO_APIS "\"$0\" doctor > /dev/full");
    assert_refused(command_run(&command), "No space left");
    command = visit_command("TMPDIR=/absent " DOCTOR);
    assert_refused(command_run(&command), "cannot make a folder in /absent");
}

static void every_id_is_in_the_docs(void **state)
{
    (void)state;
    const struct outcome ids = run_script(
        path_in_source("."), "cd cli/doctor; grep -hoP '(?<=\")[a-z]+(_[a-z0-9]+)+(?=\")' "
                             "$(ls *.c | grep -v -e job -e manifests)");
    assert_contains(ids.out, "\nlayer_missing\n");
    const char *docs = file_read(path_in_source("docs/doctor.md"), NULL);
    char *rest = test_keep(strdup(ids.out));
    for (const char *id; *(id = strsep(&rest, "\n"));)
        assert_contains(docs, test_format("`%s`", id));
}

int test_surroundings(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpuzone_must_be_1),
        cmocka_unit_test(any_gpuzone_disable_is_a_problem_and_the_rest_is_still_tried),
        cmocka_unit_test(bad_variables_are_problems),
        cmocka_unit_test(container_that_hides_the_layer_is_a_problem),
        cmocka_unit_test(program_that_goes_into_a_container_gets_the_way_in),
        cmocka_unit_test(forbidden_sampling_is_a_note),
        cmocka_unit_test(tick_counter_is_judged_by_the_kernels_list),
        cmocka_unit_test(text_has_the_id_and_the_remedy),
        cmocka_unit_test(every_id_is_in_the_docs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
