/* gpuzone doctor: what can be traced here, and why not. */
#include "cli/common/command.h"
#include "cli/common/options.h"
#include "cli/doctor/api.h"
#include "cli/doctor/job.h"
#include "cli/doctor/surroundings.h"
#include "format/settings.h"

enum { OPTION_API, OPTION_TIMEOUT, OPTION_JSON };

static const struct command_option options[] = {
    [OPTION_API] = {"api", 0, "LIST",
                    .help = "the APIs to try: any of vulkan,opengl,opencl; default: all",
                    .accepts = is_api_set, .expected = API_SET_FORMS},
    [OPTION_TIMEOUT] = {"timeout", 0, "TIME",
                        .help = "when a driver counts as hanging; default: 30s",
                        .accepts = is_duration, .expected = DURATION_FORMS},
    [OPTION_JSON] = {"json", .help = "print one JSON document, with times in nanoseconds"},
};

static int run(const struct invocation *invocation)
{
    const char *name = invocation->operands[0];
    if (invocation->operand_count > 1) {
        say("doctor takes one program, without its arguments: gpuzone doctor [PROGRAM]");
        return STATUS_UNUSABLE;
    }
    const char *program = name ? doctor_keep(os_program_find(name)) : NULL;
    if (name && !program) {
        say("there is no program %s", name);
        return STATUS_UNUSABLE;
    }
    const char *const *values = invocation->values;
    unsigned apis = API_SET_ALL;
    if (values[OPTION_API])
        api_set_parse(values[OPTION_API], &apis);
    int64_t timeout_ns;
    if (values[OPTION_TIMEOUT] && duration_parse(values[OPTION_TIMEOUT], &timeout_ns))
        job_timeout_set(timeout_ns);
    if (!doctor_begin(values[OPTION_JSON]))
        return STATUS_UNUSABLE;

    check_variables();
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (apis >> api & 1)
            check_api(api);
    }
    check_machine();
    if (program)
        check_program(program, apis);
    return doctor_end();
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what can be traced here, and why not",
    .description = "Each API's layer is loaded, and a tiny job is traced on each device, in a "
                   "process of its own. "
                   "The variables, the tick counter and the permission to sample are checked too. "
                   "PROGRAM is looked at, not run. Each problem comes with its remedy. An API that "
                   "is not installed is no problem.",
    .usage = "[OPTION]... [PROGRAM]",
    .examples = "  gpuzone doctor\n"
                "  gpuzone doctor --api vulkan ./game\n"
                "  gpuzone doctor --json > doctor.json\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
