/* Checks the GPUZONE variables as a traced program would take them, the tick counter, what the
 * kernel lets `record --sample` see, and whether the layers can get into a given program. */
#include "cli/doctor/surroundings.h"

#include "cli/common/command.h"
#include "cli/common/spelling.h"
#include "cli/doctor/containers.h"
#include "cli/doctor/job.h"
#include "format/settings.h"
#include "os/command/files.h"
#include "os/command/gpu_state.h"
#include "os/command/self.h"
#include "os/counter.h"

#include <errno.h>

static void check_switches(void)
{
    if (getenv("GPUZONE_DISABLE"))
        FOUND(PROBLEM, "disabled", "GPUZONE_DISABLE is set, so nothing is recorded.",
              .remedy = "Unset it. Any value disables, even 0 or an empty one.",
              .command = "unset GPUZONE_DISABLE");
    const char *value = os_variable_or("GPUZONE", "0");
    if (!switch_parse(value, &(bool){0}))
        FOUND(PROBLEM, "enable_not_1",
              doctor_text("GPUZONE is '%s', which does not turn recording on.", value),
              .remedy = "The Vulkan loader, and so all of gpuzone, takes exactly 1.",
              .command = "export GPUZONE=1");
}

static void check_values(void)
{
    for (size_t i = 0; i < record_command.option_count; i++) {
        const struct command_option *option = &record_command.options[i];
        const char *value = option->variable ? os_variable_or(option->variable, NULL) : NULL;
        if (value && option->accepts && !option->accepts(value))
            FOUND(PROBLEM, "bad_value",
                  doctor_text("%s is '%s': record refuses that, and a program ignores it.",
                              option->variable, value),
                  .remedy = doctor_text("Unset it, or give it %s.", option->expected),
                  .command = doctor_text("unset %s", option->variable));
    }
}

/* A folder whose name has a % in it is not known before the program runs. */
static void check_output(void)
{
    const char *value = os_variable_or("GPUZONE_OUTPUT", "");
    const char *slash = strrchr(value, '/');
    const char *folder = slash ? doctor_text("%.*s", (int)(slash + 1 - value), value) : NULL;
    if (!folder || strchr(folder, '%') || output_is_stream(value) || os_can_write_in(folder))
        return;
    const char *why = strerror(errno);
    FOUND(PROBLEM, "bad_value",
          doctor_text("GPUZONE_OUTPUT is '%s', and no trace can be written in that folder: %s.",
                      value, why),
          .remedy = "Unset it, or give it a folder that you can write in.",
          .command = "unset GPUZONE_OUTPUT");
}

static void check_names(void)
{
    for (char *const *entry = os_variables(); *entry; entry++) {
        if (!variable_is_mistyped(*entry))
            continue;
        const char *name = doctor_text("%.*s", (int)strcspn(*entry, "="), *entry);
        const char *meant = guess_variable(*entry);
        FOUND(PROBLEM, "unknown_variable", doctor_text("There is no variable %s.", name),
              .remedy = meant
                            ? doctor_text("Rename it to " VARIABLE_PREFIX "%s, or unset it.", meant)
                            : "Unset it.",
              .command = doctor_text("unset %s", doctor_word(name)));
    }
}

static void check_choice_of_apis(void)
{
    const char *value = os_variable_or("GPUZONE_API", "");
    unsigned chosen = API_SET_ALL;
    if (api_set_parse(value, &chosen) && layers_built() & ~chosen)
        FOUND(NOTE, "apis_left_out", doctor_text("GPUZONE_API turns on only %s.", value),
              .remedy = "Unset it to trace every API.", .command = "unset GPUZONE_API");
}

void check_variables(void)
{
    doctor_begin_topic("variables", "Variables");
    check_switches();
    check_values();
    check_output();
    check_names();
    check_choice_of_apis();
    if (!doctor_topic_has_findings())
        FOUND(OK, "variables_valid", "No GPUZONE variable is in the way.");
}

static void check_counter(void)
{
    char sources[256];
    const bool is_known = os_text_read(sources, sizeof sources, CLOCK_SOURCES_PATH);
    if (counter_is_trusted(sources)) {
        FOUND(OK, "tick_counter", "CPU zones read the processor's tick counter.");
        return;
    }
    FOUND(NOTE, "no_tick_counter",
          doctor_text("CPU zones call clock_gettime, which is exact but costs more: %s.",
                      is_known ? "the kernel does not trust the tick counter"
                               : CLOCK_SOURCES_PATH " cannot be read"),
          .remedy = is_known ? "The kernel's log says why (dmesg | grep -i tsc). A virtual machine "
                               "needs an invariant TSC from its host."
                             : "Mount /sys in this container.");
}

/* The command that sets the perf_event_paranoid that the sampler's message asks for; or NULL. */
static const char *level_command(const char *why)
{
    static const char lead[] = ", and must be ";
    const char *found = strstr(why, lead);
    return found ? doctor_text("sudo sysctl kernel.perf_event_paranoid=%ld",
                               strtol(found + strlen(lead), NULL, 10))
                 : NULL;
}

/* The sampler says "gpuzone: no WHAT: WHY" of each thing that it is refused. */
static void note_refusals(char *lines)
{
    static const char lead[] = "gpuzone: no ";
    for (const char *line; (line = strsep(&lines, "\n"));) {
        if (strncmp(line, lead, strlen(lead)) != 0)
            continue;
        const char *what = line + strlen(lead);
        const char *why = strstr(what, ": ");
        if (why)
            FOUND(NOTE, "sampling_limited",
                  doctor_text("record --sample gets no %.*s.", (int)(why - what), what),
                  .remedy = doctor_text("%s.", why + strlen(": ")), .command = level_command(why));
    }
}

static void check_sampling(void)
{
    struct job_result result = job_run((struct job_request){.kind = JOB_TRY_SAMPLING}, TRACING_OFF);
    if (result.answer.end == JOB_DONE)
        FOUND(OK, "sampling", "record --sample gets call stacks and context switches.");
    else if (result.answer.end != JOB_FAILED)
        FOUND(NOTE, "sampling_limited",
              doctor_text("record --sample would not run: %s.", result.answer.error),
              .remedy =
                  "Allow perf_event_open in the seccomp filter of this container or service.");
    note_refusals(result.printed);
}

/* A machine with no GPU has its notes already, under each API. */
static void check_gpu_state(void)
{
    struct os_gpu_offer offer;
    os_gpus_find();
    for (size_t i = 0; os_gpu_describe(i, &offer); i++) {
        if (offer.lacked_library)
            FOUND(NOTE, "gpu_state_limited",
                  doctor_text("record cannot sample the state of the %s GPU at %s.", offer.driver,
                              offer.pci),
                  .remedy = doctor_text("Install %s, which comes with the driver.",
                                        offer.lacked_library));
        else
            FOUND(OK, "gpu_state",
                  doctor_text("The %s GPU at %s offers record its %s.", offer.driver, offer.pci,
                              offer.quantities));
    }
    os_gpus_forget();
}

void check_machine(void)
{
    doctor_begin_topic("machine", "This machine");
    check_counter();
    check_sampling();
    check_gpu_state();
}

static void check_architecture(const char *path, struct os_binary program, unsigned apis)
{
    if (os_binary_matches(program, os_binary_of_self()))
        return;
    const char *lacking = NULL;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (apis >> api & 1 && !layer_exists_for(api, program))
            lacking =
                doctor_text("%s%s%s", lacking ? lacking : "", lacking ? ", " : "", api_title(api));
    }
    if (!lacking)
        return;
    const bool can_install =
        program.machine == OS_MACHINE_X86 && os_binary_of_self().machine == OS_MACHINE_X86_64;
    FOUND(PROBLEM, "wrong_architecture",
          doctor_text("%s is built for %s, and for that there is no layer of %s.", path,
                      program.architecture, lacking),
          .remedy = can_install ? "Install the 32-bit libraries beside the 64-bit ones. With "
                                  "gcc-i686-linux-gnu installed, in gpuzone's source:"
                                : doctor_text("Build gpuzone for %s, and record with that.",
                                              program.architecture),
          .command = can_install
                         ? doctor_text("cmake --preset i686 && cmake --build --preset i686 && "
                                       "cmake --install build-i686 --prefix %s",
                                       doctor_word(doctor_keep(layers_prefix())))
                         : NULL);
}

static void check_privileges(const char *path)
{
    if (os_binary_privilege(path))
        FOUND(PROBLEM, "privileged_program",
              doctor_text("%s is setuid, setgid or has capabilities, so the loaders and gpuzone "
                          "ignore their variables in it.",
                          path),
              .remedy = "Trace a copy of it, which has no privileges.");
}

static void check_container(const char *path)
{
    const enum container container =
        container_around_us() ? CONTAINER_NONE : container_of_program(path);
    const bool imports_layers =
        strcmp(os_variable_or("PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS", "1"), "0") != 0;
    if (container == CONTAINER_FLATPAK)
        container_explain(
            container, SEVERITY_PROBLEM,
            "Flatpak hides the layers from its apps, and resets the variables that record sets.");
    else if (container == CONTAINER_STEAM && !imports_layers)
        container_explain(container, SEVERITY_PROBLEM,
                          "PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS is 0, so Steam's container hides "
                          "the Vulkan layer.");
    else if (container == CONTAINER_STEAM)
        container_explain(container, SEVERITY_NOTE,
                          "Steam starts games in a container, which sees neither record's "
                          "variables nor every folder.");
}

void check_program(const char *path, unsigned apis)
{
    doctor_begin_topic("program", "The program");
    check_container(path);
    const struct os_binary program = os_binary_identify(path);
    if (program.bits) {
        check_architecture(path, program, apis & layers_built());
        check_privileges(path);
        if (!program.is_dynamic)
            FOUND(NOTE, "static_program",
                  doctor_text("%s is linked statically, so only its own zones and its children can "
                              "be traced.",
                              path),
                  .remedy = "Link it dynamically to have the layers in it.");
    }
    if (doctor_topic_has_findings())
        return;
    if (program.bits)
        FOUND(OK, "program_traceable",
              doctor_text("%s is built for %s, and nothing in it keeps the layers out.", path,
                          program.architecture));
    else
        FOUND(NOTE, "unknown_program",
              doctor_text("%s is not an executable that can be examined.", path),
              .remedy = "If it is a script, give doctor the program that it starts.");
}
