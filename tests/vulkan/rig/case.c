/* Turns a table of cases into cmocka tests, and is the child that each of them runs. */
#include "tests/vulkan/rig/case.h"

#include "tests/hostile/use.h"
#include "tests/support/vulkan_stack.h"
#include "tests/vulkan/rig/machine.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define UNDER_LAYER (RIG_LAYER | RIG_WRAP_UNDER_LAYER | RIG_PROTOTYPES_UNDER_LAYER)
#define LAYER_NAME (sizeof(void *) == 4 ? "VK_LAYER_GPUZONE_trace_32" : "VK_LAYER_GPUZONE_trace")

int rig_parameter;

static const char *const door_names[] = {
    "layer", "wrap", "prototypes", "wrap under the layer", "prototypes under the layer", "no door"};

struct job {
    struct rig_run run;
    size_t index;
    bool untraced;
    bool swiftshader;
};

/* hardware_queues is 0 on a software driver. */
static int run_scenario(const struct rig_case *test, enum rig_door door, uint32_t hardware_queues)
{
    rig_on_hardware = hardware_queues > 0;
    rig_hardware_queues = hardware_queues;
    rig_current_door = door;
    rig_parameter = test->parameter;
    struct rig *r = rig_open(&test->setup);
    test->scenario(r);
    rig_close(r);
    return 0;
}

static void set_variables(struct command *command, const struct rig_case *test)
{
    for (size_t i = 0; i < COUNT_OF(test->environment) && test->environment[i]; i++) {
        const char *variable = test->environment[i];
        int length = (int)strcspn(variable, "=");
        const char *name = test_format("%.*s", length, variable);
        if (!rig_on_hardware || strcmp(name, HOSTILE_SETTINGS_VARIABLE) != 0)
            command_set(command, name, variable + length + 1);
    }
}

static void build_command(struct job *job)
{
    struct rig_run *run = &job->run;
    struct command *command = &run->command;
    const uint32_t queues = machine_admit(run->test);
    command_add(command, path_of_self(), "--scenario", test_format("%zu", job->index),
                test_format("%d", run->door), test_format("%u", rig_on_hardware ? queues : 0));
    command_use_driver(command, job->swiftshader && !rig_on_hardware ? "swiftshader" : "lavapipe");
    if (!run->test->no_validation && this_machine()->has_validation)
        command_use_validation(command);
    if (run->door & UNDER_LAYER)
        command_offer_layer(command);
    else
        command_hide_layer(command);
    run->trace_path = command_record(command);
    if (run->test->starts_itself) {
        command_set(command, "RIG_OUTPUT", run->trace_path);
        command_set(command, "GPUZONE_OUTPUT", NULL);
        command_set(command, "GPUZONE", NULL);
        if (run->door & UNDER_LAYER)
            command_set(command, "VK_LOADER_LAYERS_ENABLE", LAYER_NAME);
    }
    if (job->untraced)
        command_set(command, "GPUZONE_DISABLE", "1");
    /* It is then compared with an untraced run: see machine_excuse(). */
    command->may_hang = rig_on_hardware;
    set_variables(command, run->test);
    if (run->test->prepare)
        run->test->prepare(command);
    /* The mock would put forced queues all on one. */
    if (!run->test->setup.forced_queues && !rig_on_hardware)
        command_use_hostile(command);
}

static void assert_quiet(const char *output)
{
    if (*unexpected_output(output))
        test_fail("the scenario printed:\n%.6000s", unexpected_output(output));
}

static void run_job(void **state)
{
    struct job *job = *state;
    struct rig_run *run = &job->run;
    build_command(job);
    run->outcome = command_run(&run->command);
    run->end_ns = rig_now_ns();
    if (!job->untraced)
        machine_excuse(run);
    assert_status(&run->outcome, 0);
    if (run->test->message && !job->untraced) {
        assert_contains(test_format("%s%s", run->outcome.out, run->outcome.err),
                        run->test->message);
    } else {
        assert_quiet(run->outcome.out);
        assert_quiet(run->outcome.err);
    }
    if (job->untraced)
        return;
    run->timeline = timeline_load(run->trace_path);
    rig_check_trace(run);
    if (run->test->check)
        run->test->check(run);
}

static int free_job(void **state)
{
    timeline_free(&((struct job *)*state)->run.timeline);
    return 0;
}

/* The doors share the engine, so under AddressSanitizer, which is slow to start, they take turns.
 */
static unsigned usual_doors(size_t index)
{
#ifdef __SANITIZE_ADDRESS__
    const bool take_turns = !test_long();
#else
    const bool take_turns = false;
#endif
    if (!take_turns)
        return RIG_LAYER | RIG_WRAP;
    return index % 2 ? RIG_WRAP : RIG_LAYER;
}

/* gpuzone has the GPU copy results on lavapipe, and reads them on the host on SwiftShader. So that
 * a case meets both routes, its second door has the second driver. */
static bool meets_other_route(const struct rig_case *test, enum rig_door door)
{
    return door == RIG_WRAP && !test->doors && !test->swiftshader && !test->needs_lavapipe &&
           !driver_is_overridden() && has_swiftshader();
}

int rig_main(int argc, char **argv, const struct rig_case *cases, size_t count)
{
    if (argc == 2 && strcmp(argv[1], MACHINE_OPTION) == 0)
        rig_tell_machine();
    if (argc == 5 && strcmp(argv[1], "--scenario") == 0)
        return run_scenario(&cases[strtoul(argv[2], NULL, 10)],
                            (enum rig_door)strtoul(argv[3], NULL, 10),
                            (uint32_t)strtoul(argv[4], NULL, 10));

    bool untraced = argc > 2 && strcmp(argv[2], "untraced") == 0;
    struct job *jobs = test_keep(calloc(count * COUNT_OF(door_names), sizeof *jobs));
    struct CMUnitTest *tests = test_keep(calloc(count * COUNT_OF(door_names), sizeof *tests));
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned doors = cases[i].doors ? cases[i].doors : usual_doors(i);
        for (unsigned bit = 0; bit < COUNT_OF(door_names); bit++) {
            const bool other_route = meets_other_route(&cases[i], 1u << bit);
            const char *name = test_format("%s (%s%s)", cases[i].name, door_names[bit],
                                           other_route ? ", SwiftShader" : "");
            if (!((untraced ? RIG_NO_DOOR : doors) & 1u << bit) ||
                (argc > 1 && fnmatch(argv[1], name, 0) != 0))
                continue;
            jobs[used] = (struct job){{.test = &cases[i], .door = 1u << bit},
                                      i,
                                      untraced,
                                      cases[i].swiftshader || other_route};
            tests[used] = (struct CMUnitTest){name, run_job, NULL, free_job, &jobs[used]};
            used++;
        }
    }
    return _cmocka_run_group_tests(argv[0], tests, used, NULL, NULL);
}
