/* The GPUZONE variables of this environment, as a traced program would take them. */
#include "cli/doctor/variables.h"

#include "cli/common/command.h"
#include "cli/common/output.h"
#include "cli/common/spelling.h"
#include "format/settings.h"
#include "os/command/files.h"
#include "os/command/self.h"

#include <errno.h>
#include <stdlib.h>

static void check_switches(struct doctor *doctor)
{
    if (getenv("GPUZONE_DISABLE"))
        FOUND(doctor, PROBLEM, "disabled", "GPUZONE_DISABLE is set, so nothing is recorded.",
              .remedy = "Unset it. Any value disables, even 0 or an empty one.",
              .command = "unset GPUZONE_DISABLE");
    const char *value = os_variable_or("GPUZONE", "0");
    if (!switch_parse(value, &(bool){0}))
        FOUND(doctor, PROBLEM, "enable_not_1",
              doctor_text(doctor, "GPUZONE is '%s', which does not turn recording on.", value),
              .remedy = "The Vulkan loader, and so all of gpuzone, takes exactly 1.",
              .command = "export GPUZONE=1");
}

static void check_values(struct doctor *doctor)
{
    for (size_t i = 0; i < record_command.option_count; i++) {
        const struct command_option *option = &record_command.options[i];
        const char *value = option->variable ? os_variable_or(option->variable, NULL) : NULL;
        if (value && option->accepts && !option->accepts(value))
            FOUND(doctor, PROBLEM, "bad_value",
                  doctor_text(doctor, "%s is '%s': record refuses that, and a program ignores it.",
                              option->variable, value),
                  .remedy = doctor_text(doctor, "Unset it, or give it %s.", option->expected),
                  .command = doctor_text(doctor, "unset %s", option->variable));
    }
}

/* A folder whose name has a % in it is not known before the program runs. */
static void check_output(struct doctor *doctor)
{
    const char *value = os_variable_or("GPUZONE_OUTPUT", "");
    const char *slash = strrchr(value, '/');
    const char *folder =
        slash ? doctor_text(doctor, "%.*s", (int)(slash + 1 - value), value) : NULL;
    if (!folder || strchr(folder, '%') || output_is_stream(value) || os_can_write_in(folder))
        return;
    const char *why = strerror(errno);
    FOUND(doctor, PROBLEM, "bad_value",
          doctor_text(doctor,
                      "GPUZONE_OUTPUT is '%s', and no trace can be written in that folder: %s.",
                      value, why),
          .remedy = "Unset it, or give it a folder that you can write in.",
          .command = "unset GPUZONE_OUTPUT");
}

static void check_names(struct doctor *doctor)
{
    for (char *const *entry = os_variables(); *entry; entry++) {
        if (!variable_is_mistyped(*entry))
            continue;
        const char *name = doctor_text(doctor, "%.*s", (int)strcspn(*entry, "="), *entry);
        const char *meant = guess_variable(*entry);
        FOUND(doctor, PROBLEM, "unknown_variable",
              doctor_text(doctor, "There is no variable %s.", name),
              .remedy = meant
                            ? doctor_text(doctor,
                                          "Rename it to " VARIABLE_PREFIX "%s, or unset it.", meant)
                            : "Unset it.",
              .command = doctor_text(doctor, "unset %s", doctor_word(doctor, name)));
    }
}

static void check_choice_of_apis(struct doctor *doctor)
{
    const char *value = os_variable_or("GPUZONE_API", "");
    unsigned chosen = API_SET_ALL;
    if (api_set_parse(value, &chosen) && layers_built() & ~chosen)
        FOUND(doctor, NOTE, "apis_left_out",
              doctor_text(doctor, "GPUZONE_API turns on only %s.", value),
              .remedy = "Unset it to trace every API.", .command = "unset GPUZONE_API");
}

void check_variables(struct doctor *doctor)
{
    doctor_begin_topic(doctor, "variables", "Variables");
    const size_t before = doctor->findings.count;
    check_switches(doctor);
    check_values(doctor);
    check_output(doctor);
    check_names(doctor);
    check_choice_of_apis(doctor);
    if (doctor->findings.count == before)
        FOUND(doctor, OK, "variables_valid", "No GPUZONE variable is in the way.");
}
