/* gpuzone doctor: what can be traced here, and why not. */
#include "cli/common/command.h"
#include "cli/common/options.h"
#include "cli/doctor/api.h"
#include "cli/doctor/machine.h"
#include "cli/doctor/program.h"
#include "cli/doctor/variables.h"
#include "format/settings.h"

#include <stdlib.h>

#define DEFAULT_TIMEOUT_NS INT64_C(30000000000)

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

static int check_all(const char *const *values, const char *program)
{
    struct doctor doctor = {.timeout_ns = DEFAULT_TIMEOUT_NS, .is_json = values[OPTION_JSON]};
    unsigned apis = API_SET_ALL;
    if (values[OPTION_API])
        api_set_parse(values[OPTION_API], &apis);
    if (values[OPTION_TIMEOUT])
        duration_parse(values[OPTION_TIMEOUT], &doctor.timeout_ns);
    if (!output_open(&doctor.output, "-", false))
        return STATUS_UNUSABLE;

    check_variables(&doctor);
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (apis >> api & 1)
            check_api(&doctor, api);
    }
    check_machine(&doctor);
    if (program)
        check_program(&doctor, program, apis);
    return doctor_end(&doctor);
}

static int run(const struct invocation *invocation)
{
    const char *name = invocation->operands[0];
    if (invocation->operand_count > 1) {
        say("doctor takes one program, without its arguments: gpuzone doctor [PROGRAM]");
        return STATUS_UNUSABLE;
    }
    char *program = name ? os_program_find(name) : NULL;
    if (name && !program) {
        say("there is no program %s", name);
        return STATUS_UNUSABLE;
    }
    const int status = check_all(invocation->values, program);
    free(program);
    return status;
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
