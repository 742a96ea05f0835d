/* The GPUZONE variables of this environment, as a traced program would take them. */
#include "cli/doctor/checks.h"

#include "cli/common/command.h"
#include "cli/common/output.h"
#include "cli/common/spelling.h"
#include "cli/record/environment.h"
#include "format/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void check_switches(struct exam *exam)
{
    if (getenv("GPUZONE_DISABLE"))
        FOUND(exam, PROBLEM, "disabled", "GPUZONE_DISABLE is set, so nothing is recorded.",
              .remedy = "Unset it. Any value disables, even 0 or an empty one.",
              .command = "unset GPUZONE_DISABLE");
    const char *value = environment_get("GPUZONE", "0");
    if (!switch_parse(value, &(bool){0}))
        FOUND(exam, PROBLEM, "enable_not_1",
              exam_text(exam, "GPUZONE is '%s', which does not turn recording on.", value),
              .remedy = "The Vulkan loader, and so all of gpuzone, takes exactly 1.",
              .command = "export GPUZONE=1");
}

static void check_values(struct exam *exam)
{
    for (size_t i = 0; i < record_command.option_count; i++) {
        const struct command_option *option = &record_command.options[i];
        const char *value = option->variable ? environment_get(option->variable, NULL) : NULL;
        if (value && option->accepts && !option->accepts(value))
            FOUND(exam, PROBLEM, "bad_value",
                  exam_text(exam, "%s is '%s': record refuses that, and a program ignores it.",
                            option->variable, value),
                  .remedy = exam_text(exam, "Unset it, or give it %s.", option->expected),
                  .command = exam_text(exam, "unset %s", option->variable));
    }
}

/* A folder whose name has a % in it is not known before the program runs. */
static void check_output(struct exam *exam)
{
    const char *value = environment_get("GPUZONE_OUTPUT", "");
    const char *slash = strrchr(value, '/');
    const char *folder = slash ? exam_text(exam, "%.*s", (int)(slash + 1 - value), value) : NULL;
    if (!folder || strchr(folder, '%') || output_is_stream(value) ||
        access(folder, W_OK | X_OK) == 0)
        return;
    const char *why = strerror(errno);
    FOUND(exam, PROBLEM, "bad_value",
          exam_text(exam, "GPUZONE_OUTPUT is '%s', and no trace can be written in that folder: %s.",
                    value, why),
          .remedy = "Unset it, or give it a folder that you can write in.",
          .command = "unset GPUZONE_OUTPUT");
}

static void check_names(struct exam *exam)
{
    for (char **entry = environ; *entry; entry++) {
        if (!variable_is_mistyped(*entry))
            continue;
        const char *name = exam_text(exam, "%.*s", (int)strcspn(*entry, "="), *entry);
        const char *meant = guess_variable(*entry);
        FOUND(exam, PROBLEM, "unknown_variable", exam_text(exam, "There is no variable %s.", name),
              .remedy =
                  meant ? exam_text(exam, "Rename it to " VARIABLE_PREFIX "%s, or unset it.", meant)
                        : "Unset it.",
              .command = exam_text(exam, "unset %s", exam_word(exam, name)));
    }
}

static void check_choice_of_apis(struct exam *exam)
{
    const char *value = environment_get("GPUZONE_API", "");
    unsigned chosen = API_SET_ALL;
    if (api_set_parse(value, &chosen) && layers_built() & ~chosen)
        FOUND(exam, NOTE, "apis_left_out", exam_text(exam, "GPUZONE_API turns on only %s.", value),
              .remedy = "Unset it to trace every API.", .command = "unset GPUZONE_API");
}

void check_variables(struct exam *exam)
{
    exam_begin_topic(exam, "variables", "Variables");
    const size_t before = exam->findings.count;
    check_switches(exam);
    check_values(exam);
    check_output(exam);
    check_names(exam);
    check_choice_of_apis(exam);
    if (exam->findings.count == before)
        FOUND(exam, OK, "variables_valid", "No GPUZONE variable is in the way.");
}
