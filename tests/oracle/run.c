/* The command lines and the drivers' variables. */
#include "tests/oracle/run.h"

#include "tests/gpu_state/machine.h"
#include "tests/opengl/drivers.h"
#include "tests/oracle/answers.h"
#include "tests/support/vulkan_stack.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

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

static yajl_val list_shaders(const struct run *run)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "shaders", run->trace, "--json");
    return parse(command_run_ok(&command).out);
}

static long variant_in(yajl_val row)
{
    const char *constants = text_or_null(row, "specialization");
    return constants && strchr(constants, '=') ? strtol(strchr(constants, '=') + 1, NULL, 0) : -1;
}

long run_variant_of(const struct run *run, const char *shader)
{
    long variant = -1;
    yajl_val listed = list_shaders(run);
    for_each(row, listed, "shaders") variant =
        same(event_string(row, "id"), shader) ? variant_in(row) : variant;
    yajl_tree_free(listed);
    return variant;
}

const char *run_shader_in(const struct run *run, const char *zone_name)
{
    const char *id = NULL;
    yajl_val listed = list_shaders(run);
    for_each(row, listed, "shaders")
    {
        if (strstr(zone_name, event_string(row, "name")))
            id = test_format("%s", event_string(row, "id"));
    }
    yajl_tree_free(listed);
    return id;
}

const char *run_pass_of(const struct run *run, const char *shader)
{
    const struct plan *plan = run->plan;
    if (plan->api == VULKAN) {
        const long variant = run_variant_of(run, shader);
        return variant >= 0 && variant < (long)plan->passes ? pass_names[variant] : NULL;
    }
    const char *folder = scratch_folder();
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "shaders", run->trace, "--name", shader, "--dump",
                folder, "--json");
    yajl_val listed = parse(command_run_ok(&command).out);
    const char *mark = "";
    if (plan->api == OPENCL) {
        for_each(row, listed, "shaders") mark = test_format("/* %s */", event_string(row, "name"));
    } else {
        command = (struct command){0};
        command_add(&command, "grep", "-rh", "float value", folder);
        mark = command_run(&command).out;
    }
    yajl_tree_free(listed);
    for (unsigned i = 0; i < plan->passes; i++)
        if (strstr(mark, test_format("/* %s */", pass_names[i])))
            return pass_names[i];
    return NULL;
}

/* No driver that runs anything here has statistics. So the trace goes on as JSON Lines, with what
 * Turnip's and Asahi's compilers would say of each shader. */
static void add_statistics(struct run *run)
{
    static const struct {
        const char *name;
        int usual, planted;
    } statistics[] = {[SPILLS] = {"Spills", 0, 2}, [LOW_OCCUPANCY] = {"Max Waves Per Core", 6, 4}};
    const struct plan *plan = run->plan;
    const char *lines = test_format("%s.jsonl", run->trace);
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "convert", run->trace, "-f", "-o", lines);
    command_run_ok(&command);
    FILE *file = fopen(lines, "a");
    assert_non_null(file);
    yajl_val listed = list_shaders(run);
    for_each(row, listed, "shaders")
    {
        const bool has_plant = variant_in(row) == (long)plan->extra_pass;
        for (size_t i = SPILLS; i <= LOW_OCCUPANCY; i++)
            fprintf(file,
                    "{\"type\":\"shader_statistic\",\"pid\":%" PRId64 ",\"shader\":\"%s\","
                    "\"name\":\"%s\",\"value\":%d}\n",
                    event_integer(row, "pid"), event_string(row, "id"), statistics[i].name,
                    has_plant && plan->extras[i] ? statistics[i].planted : statistics[i].usual);
    }
    yajl_tree_free(listed);
    fclose(file);
    run->trace = lines;
}

/* A GPU for `record` to sample. Its name makes it the software driver's, but not PoCL's. What is
 * not planted comes close: it is at its power limit, fairly full, and shared with a compositor. */
static const char *machine_for(const struct plan *plan)
{
    enum { POWER_CAP = 0x4, THERMAL_SLOWDOWN = 0x20 };
    const bool *extras = plan->extras;
    const char *machine = machine_create();
    const struct fake_gpu gpu = machine_add_nvidia(machine, "0000:01:00.0", 0);
    put(gpu.sensors, "name", plan->driver == SWIFTSHADER ? "SwiftShader Device" : "llvmpipe (LLVM");
    put(gpu.sensors, "reasons", "%d", extras[THROTTLED] ? THERMAL_SLOWDOWN : POWER_CAP);
    put(gpu.sensors, "max_clock", "2000");
    put(gpu.sensors, "clock", "%d", extras[THROTTLED] ? 1200 : 1900);
    put(gpu.sensors, "memory_total", "%d", 1000 << 20);
    put(gpu.sensors, "memory_used", "%d", (extras[OUT_OF_MEMORY] ? 995 : 900) << 20);
    const int others_percent = extras[OTHER_PROCESS] ? 45 : 10;
    process_add(machine, MINER_PID, OTHER_PROCESS_NAME);
    put(gpu.sensors, "processes", "traced %d\n%d %d", 95 - others_percent, MINER_PID,
        others_percent);
    return machine;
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
    if (plan->cause == GPU && plan->api != VULKAN)
        command_add(&command, "--shaders");
    if (plan->sampled)
        command_add(&command, "--sample");
    command_add(&command, "--");
    command_add_gpu_user(&command, machine_for(plan));
    command_add(&command, path_in_build("tests/bin/oracle_subject"), seed,
                test_format("%u", 1u << attempt));
    struct outcome outcome = command_run(&command);
    if (outcome.status != (plan->cause == IN_FLIGHT ? 128 + SIGKILL : 0))
        test_fail("seed %s ended with status %d\n%s", seed, outcome.status, outcome.err);
    run.truth_text = outcome.out;
    run.truth = parse(outcome.out);
    if (plan->extras[SPILLS] || plan->extras[LOW_OCCUPANCY])
        add_statistics(&run);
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
