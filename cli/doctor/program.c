/* Whether the layers can get into one program. It is read, and never run. */
#include "cli/doctor/program.h"

#include "cli/doctor/containers.h"
#include "os/command/self.h"

#include <stdlib.h>

static void check_architecture(struct doctor *doctor, const char *path, struct os_binary program,
                               unsigned apis)
{
    if (os_binary_matches(program, os_binary_of_self()))
        return;
    const char *lacking = NULL;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (apis >> api & 1 && !layer_exists_for(api, program))
            lacking = doctor_text(doctor, "%s%s%s", lacking ? lacking : "", lacking ? ", " : "",
                                  api_title(api));
    }
    if (!lacking)
        return;
    const bool can_install =
        program.machine == OS_MACHINE_X86 && os_binary_of_self().machine == OS_MACHINE_X86_64;
    FOUND(doctor, PROBLEM, "wrong_architecture",
          doctor_text(doctor, "%s is built for %s, and for that there is no layer of %s.", path,
                      program.architecture, lacking),
          .remedy = can_install ? "Install the 32-bit libraries beside the 64-bit ones. With "
                                  "gcc-i686-linux-gnu installed, in gpuzone's source:"
                                : doctor_text(doctor, "Build gpuzone for %s, and record with that.",
                                              program.architecture),
          .command = can_install
                         ? doctor_text(doctor,
                                       "cmake --preset i686 && cmake --build --preset i686 && "
                                       "cmake --install build-i686 --prefix %s",
                                       doctor_word(doctor, doctor_keep(doctor, layers_prefix())))
                         : NULL);
}

static void check_privileges(struct doctor *doctor, const char *path)
{
    if (os_binary_privilege(path))
        FOUND(doctor, PROBLEM, "privileged_program",
              doctor_text(doctor,
                          "%s is setuid, setgid or has capabilities, so the loaders and gpuzone "
                          "ignore their variables in it.",
                          path),
              .remedy = "Trace a copy of it, which has no privileges.");
}

static void check_container(struct doctor *doctor, const char *path)
{
    const enum container container =
        container_around_us() ? CONTAINER_NONE : container_of_program(doctor, path);
    const bool imports_layers =
        strcmp(os_variable_or("PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS", "1"), "0") != 0;
    if (container == CONTAINER_FLATPAK)
        container_explain(
            doctor, container, SEVERITY_PROBLEM,
            "Flatpak hides the layers from its apps, and resets the variables that record sets.");
    else if (container == CONTAINER_STEAM && !imports_layers)
        container_explain(doctor, container, SEVERITY_PROBLEM,
                          "PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS is 0, so Steam's container hides "
                          "the Vulkan layer.");
    else if (container == CONTAINER_STEAM)
        container_explain(doctor, container, SEVERITY_NOTE,
                          "Steam starts games in a container, which sees neither record's "
                          "variables nor every folder.");
}

void check_program(struct doctor *doctor, const char *path, unsigned apis)
{
    doctor_begin_topic(doctor, "program", "The program");
    const size_t before = doctor->findings.count;
    check_container(doctor, path);
    const struct os_binary program = os_binary_identify(path);
    if (program.bits) {
        check_architecture(doctor, path, program, apis & layers_built());
        check_privileges(doctor, path);
        if (!program.is_dynamic)
            FOUND(doctor, NOTE, "static_program",
                  doctor_text(doctor,
                              "%s is linked statically, so only its own zones and its children can "
                              "be traced.",
                              path),
                  .remedy = "Link it dynamically to have the layers in it.");
    }
    if (doctor->findings.count > before)
        return;
    if (program.bits)
        FOUND(doctor, OK, "program_traceable",
              doctor_text(doctor, "%s is built for %s, and nothing in it keeps the layers out.",
                          path, program.architecture));
    else
        FOUND(doctor, NOTE, "unknown_program",
              doctor_text(doctor, "%s is not an executable that can be examined.", path),
              .remedy = "If it is a script, give doctor the program that it starts.");
}
