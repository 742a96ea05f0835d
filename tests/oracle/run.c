/* The command lines and the drivers' variables. */
#include "tests/oracle/run.h"

#include "tests/opengl/drivers.h"
#include "tests/support/vulkan_stack.h"

#include <inttypes.h>
#include <signal.h>

static void use_driver(struct command *command, const struct plan *plan)
{
    if (plan->api == VULKAN || plan->driver == ZINK)
        command_use_driver(command, plan->driver == SWIFTSHADER ? "swiftshader" : "lavapipe");
    if (plan->api == OPENGL)
        command_use_gl_driver(command, plan->driver == ZINK ? ON_ZINK : ON_LLVMPIPE);
    /* What drivers leak is no concern here, and the engines' tests look for gpuzone's own. */
    command_prepend(command, "ASAN_OPTIONS", "detect_leaks=0");
    /* A queue takes one core, and so leaves another to the program. lavapipe draws on its queue's
     * thread, since in Mesa 22 that one may free a fence which a drawing thread still has locked.
     */
    command_set(command, "LP_NUM_THREADS", plan->driver == LLVMPIPE ? "1" : "0");
    command_set(command, "POCL_MAX_PTHREAD_COUNT", "2");
    command_set(command, "POCL_CACHE_DIR", path_in_build("tests/pocl-cache"));
    command_set(command, "MESA_SHADER_CACHE_DISABLE", "true");
}

static yajl_val parse(const char *text)
{
    char error[256] = "";
    yajl_val value = yajl_tree_parse(text, error, sizeof error);
    if (!YAJL_IS_OBJECT(value))
        test_fail("this is no JSON object: %s\n%s", error, text);
    return value;
}

struct run run_record(const struct plan *plan, unsigned attempt)
{
    const char *seed = test_format("%" PRIu64, plan->seed);
    struct run run = {.plan = plan, .trace = scratch_path(test_format("%s.gpuz", seed))};
    struct command command = {0};
    use_driver(&command, plan);
    command_add(&command, path_of_gpuzone(), "record", "-o", run.trace, "--detail",
                detail_names[plan->detail]);
    if (plan->one_layer)
        command_add(&command, "--api", api_names[plan->api]);
    if (plan->sampled)
        command_add(&command, "--sample");
    command_add(&command, "--", path_in_build("tests/bin/oracle_subject"), seed,
                test_format("%u", 1u << attempt));
    struct outcome outcome = command_run(&command);
    if (outcome.status != (plan->cause == IN_FLIGHT ? 128 + SIGKILL : 0))
        test_fail("seed %s ended with status %d\n%s", seed, outcome.status, outcome.err);
    run.truth_text = outcome.out;
    run.truth = parse(outcome.out);
    return run;
}

void run_free(struct run *run)
{
    yajl_tree_free(run->truth);
}

const char *step_pattern(const struct plan *plan)
{
    return plan->boundary == BY_ZONE        ? "tick"
           : plan->boundary == BY_LABEL     ? "step"
           : plan->boundary == BY_WAIT_CALL ? plan_wait_call(plan)
                                            : NULL;
}

yajl_val run_ask(const struct run *run, const char *subcommand, int64_t frame)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), subcommand, run->trace, "--json");
    if (step_pattern(run->plan))
        command_add(&command, "--step", step_pattern(run->plan));
    if (frame)
        command_add(&command, "--frame", test_format("%" PRId64, frame));
    return parse(command_run_ok(&command).out);
}
