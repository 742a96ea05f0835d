/* Decides which cases the machine's own driver can run. The software drivers get no excuse. */
#include "tests/vulkan/rig/machine.h"

#include "tests/support/vulkan_stack.h"

#include <stdlib.h>
#include <string.h>

const struct machine *this_machine(void)
{
    static struct machine machine;
    if (machine.chatter)
        return &machine;
    const char *chatter = "";
    machine.has_validation = true;
    if (uses_system_drivers()) {
        struct rig_run run = {0};
        command_add(&run.command, path_of_self(), MACHINE_OPTION);
        command_use_driver(&run.command, "lavapipe");
        command_hide_layer(&run.command);
        run.outcome = command_run_ok(&run.command);
        rig_on_hardware = rig_note(&run, "hardware");
        machine.has_validation = rig_note(&run, "validation");
        chatter = run.outcome.err;
    }
    machine.chatter = chatter;
    return &machine;
}

uint32_t machine_admit(const struct rig_case *test)
{
    static const char mock[] = HOSTILE_SETTINGS_VARIABLE "=", queues[] = "queues=";
    if (!this_machine()->has_validation && test->needs_validation)
        test_skip("there is no validation layer");
    if (rig_on_hardware && test->software_only)
        test_skip("only for software drivers: %s", test->software_only);
    uint32_t count = 1;
    for (size_t i = 0; rig_on_hardware && i < COUNT_OF(test->environment); i++) {
        const char *variable = test->environment[i];
        if (!variable || strstr(variable, mock) != variable)
            continue;
        char *settings = (char *)variable + strlen(mock);
        /* Real queues stand in for the mock's. */
        if (strstr(settings, queues) == settings)
            count = (uint32_t)strtoul(settings + strlen(queues), &settings, 10);
        if (*settings)
            test_skip("only for software drivers: the mock driver needs one beneath it");
    }
    return count;
}

const char *unexpected_output(const char *output)
{
    const char *line = output;
    for (size_t length; *(line += strspn(line, "\n")); line += length) {
        length = strcspn(line, "\n");
        if (strstr(line, "note ") != line && strstr(line, "WARNING: lavapipe is not") != line &&
            !strstr(this_machine()->chatter, test_format("%.*s", (int)length, line)))
            break;
    }
    return line;
}

static const char *complaint(const struct outcome *outcome)
{
    return unexpected_output(test_format("%s%s", outcome->out, outcome->err));
}

void machine_excuse(const struct rig_run *run)
{
    /* Enough to tell messages apart, and short of the handles in validation's. */
    enum { COMPARED_LENGTH = 60 };
    const struct outcome *traced = &run->outcome;
    if (!rig_on_hardware || (traced->status == 0 && (run->test->message || !*complaint(traced))))
        return;
    if (traced->status == RIG_SKIP_STATUS)
        test_skip("%s", complaint(traced));
    struct command command = run->command;
    command_set(&command, "GPUZONE_DISABLE", "1");
    const struct outcome untraced = command_run(&command);
    if (untraced.status == traced->status &&
        strncmp(complaint(&untraced), complaint(traced), COMPARED_LENGTH) == 0)
        test_skip("the driver cannot run it untraced either: status %d\n%.600s", untraced.status,
                  complaint(&untraced));
}
