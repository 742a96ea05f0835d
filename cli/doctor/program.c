/* Whether the layers can get into one program. It is read, and never run. */
#include "cli/doctor/checks.h"

#include "cli/doctor/binary.h"
#include "cli/doctor/containers.h"
#include "cli/doctor/manifests.h"
#include "cli/record/environment.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

char *program_find(const char *name)
{
    if (strchr(name, '/'))
        return is_file(name) ? text_format("%s", name) : NULL;
    for (const char *list = environment_get("PATH", "/bin:/usr/bin");; list++) {
        const int size = (int)strcspn(list, ":");
        char *path = text_format("%.*s/%s", size ? size : 1, size ? list : ".", name);
        if (is_file(path) && access(path, X_OK) == 0)
            return path;
        free(path);
        if (!*(list += size))
            return NULL;
    }
}

bool has_layer_for(struct exam *exam, enum gpu_api api, struct binary program)
{
    struct layer_place place = layer_locate(api);
    const char *library = NULL;
    if (api != GPU_API_VULKAN)
        library = exam_text(exam, "%s/%s", place.folder_32, place.file);
    else if (place.folder)
        library = manifest_below(exam, place.folder, program.bits).library;
    if (api == GPU_API_VULKAN && !library)
        library = manifest_in_search_path(exam, program.bits, 0).library;
    layer_place_free(&place);
    return library && binary_matches(binary_identify(library), program);
}

static void check_architecture(struct exam *exam, const char *path, struct binary program,
                               unsigned apis)
{
    if (binary_matches(program, binary_of_self()))
        return;
    const char *lacking = NULL;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (apis >> api & 1 && !has_layer_for(exam, api, program))
            lacking = exam_text(exam, "%s%s%s", lacking ? lacking : "", lacking ? ", " : "",
                                api_title(api));
    }
    if (!lacking)
        return;
    const char *architecture = binary_architecture(exam, program);
    const bool can_install = program.machine == EM_386 && binary_of_self().machine == EM_X86_64;
    FOUND(exam, PROBLEM, "wrong_architecture",
          exam_text(exam, "%s is built for %s, and for that there is no layer of %s.", path,
                    architecture, lacking),
          .remedy = can_install ? "Install the 32-bit libraries beside the 64-bit ones. With "
                                  "gcc-i686-linux-gnu installed, in gpuzone's source:"
                                : exam_text(exam, "Build gpuzone for %s, and record with that.",
                                            architecture),
          .command = can_install
                         ? exam_text(exam,
                                     "cmake --preset i686 && cmake --build --preset i686 && "
                                     "cmake --install build-i686 --prefix %s",
                                     exam_word(exam, exam_keep(exam, layers_prefix())))
                         : NULL);
}

static void check_privileges(struct exam *exam, const char *path)
{
    struct stat status;
    const bool changes_identity =
        stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                     (status.st_mode & S_ISGID && status.st_gid != getgid()));
    if (changes_identity || (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0))
        FOUND(exam, PROBLEM, "privileged_program",
              exam_text(exam,
                        "%s is setuid, setgid or has capabilities, so the loaders and gpuzone "
                        "ignore their variables in it.",
                        path),
              .remedy = "Trace a copy of it, which has no privileges.");
}

static void check_container(struct exam *exam, const char *path)
{
    const enum container container =
        container_around_us() ? CONTAINER_NONE : container_of_program(exam, path);
    const bool imports_layers =
        strcmp(environment_get("PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS", "1"), "0") != 0;
    if (container == CONTAINER_FLATPAK)
        container_explain(
            exam, container, SEVERITY_PROBLEM,
            "Flatpak hides the layers from its apps, and resets the variables that record sets.");
    else if (container == CONTAINER_STEAM && !imports_layers)
        container_explain(exam, container, SEVERITY_PROBLEM,
                          "PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS is 0, so Steam's container hides "
                          "the Vulkan layer.");
    else if (container == CONTAINER_STEAM)
        container_explain(exam, container, SEVERITY_NOTE,
                          "Steam starts games in a container, which sees neither record's "
                          "variables nor every folder.");
}

void check_program(struct exam *exam, const char *path, unsigned apis)
{
    exam_begin_topic(exam, "program", "The program");
    const size_t before = exam->findings.count;
    check_container(exam, path);
    const struct binary program = binary_identify(path);
    if (program.bits) {
        check_architecture(exam, path, program, apis & layers_built());
        check_privileges(exam, path);
        if (!program.is_dynamic)
            FOUND(exam, NOTE, "static_program",
                  exam_text(exam,
                            "%s is linked statically, so only its own zones and its children can "
                            "be traced.",
                            path),
                  .remedy = "Link it dynamically to have the layers in it.");
    }
    if (exam->findings.count > before)
        return;
    if (program.bits)
        FOUND(exam, OK, "program_traceable",
              exam_text(exam, "%s is built for %s, and nothing in it keeps the layers out.", path,
                        binary_architecture(exam, program)));
    else
        FOUND(exam, NOTE, "unknown_program",
              exam_text(exam, "%s is not an executable that can be examined.", path),
              .remedy = "If it is a script, give doctor the program that it starts.");
}
