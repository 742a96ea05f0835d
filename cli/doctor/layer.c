/* The real loader decides whether a layer is loaded. The rest of this file finds out why not. */
#include "cli/doctor/layer.h"

#include "cli/doctor/containers.h"
#include "os/command/files.h"
#include "os/command/self.h"

#include <errno.h>
#include <stdlib.h>

#define REINSTALL "Install gpuzone again, with its libraries and the command from one build."
#define OWN_BITS (8 * (unsigned)sizeof(void *))

/* Adds a problem with that remedy, and returns false, unless the library loads here. */
static bool check_library(struct doctor *doctor, const char *path, const char *remedy)
{
    /* A bare name is for the dynamic linker to find. */
    if (strchr(path, '/') && !os_can_read(path)) {
        FOUND(doctor, PROBLEM, "layer_missing",
              doctor_text(doctor, "The layer needs %s: %s.", path, strerror(errno)),
              .remedy = remedy);
        return false;
    }
    const struct os_binary library =
        strchr(path, '/') ? os_binary_identify(path) : (struct os_binary){0};
    const struct os_binary self = os_binary_of_self();
    if (library.bits && !os_binary_matches(library, self)) {
        FOUND(doctor, PROBLEM, "wrong_architecture",
              doctor_text(doctor, "%s is built for %s, and cannot be loaded into a program for %s.",
                          path, library.architecture, self.architecture),
              .remedy = remedy);
        return false;
    }
    struct job_request request = {.kind = JOB_LOAD_LIBRARY};
    struct job_result result;
    SET_TEXT(request.library, path);
    runner_run(&request, doctor->timeout_ns, TRACING_OFF, &result);
    if (result.answer.end != JOB_DONE)
        FOUND(doctor, PROBLEM, "layer_unloadable",
              doctor_text(doctor, "%s cannot be loaded: %s.", path, result.answer.error),
              .remedy = remedy);
    return result.answer.end == JOB_DONE;
}

static const char *own_vulkan_library(struct doctor *doctor, const char *data_folder)
{
    const struct layer_manifest manifest = layer_manifest_below(data_folder, OWN_BITS);
    if (*manifest.path)
        return doctor_text(doctor, "%s", manifest.library);
    const unsigned other_bits = OWN_BITS == 32 ? 64 : 32;
    if (layer_manifest_below(data_folder, other_bits).path[0])
        FOUND(doctor, PROBLEM, "wrong_architecture",
              doctor_text(doctor, "Only the %u-bit layer is installed in %s.", other_bits,
                          data_folder),
              .remedy = REINSTALL);
    else
        FOUND(doctor, PROBLEM, "layer_missing",
              doctor_text(doctor, "No manifest in %s/" MANIFESTS_FOLDER " describes the layer.",
                          data_folder),
              .remedy = REINSTALL);
    return NULL;
}

const char *layer_check_files(struct doctor *doctor, enum gpu_api api)
{
    struct layer_place place = layer_locate(api);
    const char *library = NULL;
    if (place.complaint)
        FOUND(doctor, PROBLEM, place.folder ? "layer_unloadable" : "layer_missing",
              doctor_text(doctor, "T%s.", place.complaint + 1),
              .remedy = place.folder ? "Move the installation to a path without one." : REINSTALL);
    else if (api == GPU_API_VULKAN)
        library = own_vulkan_library(doctor, place.folder);
    else
        library = doctor_text(doctor, "%s/%s", place.folder, place.file);

    /* The OpenGL layer loads the recorder only once it is needed. */
    const bool loads =
        library && check_library(doctor, library, REINSTALL) &&
        (api != GPU_API_OPENGL ||
         check_library(doctor, doctor_text(doctor, "%s/" CLI_SONAME, place.folder), REINSTALL));
    layer_place_free(&place);
    return loads ? library : NULL;
}

/* A loader takes one manifest of a name, even if its library is of no use. Which one depends on
 * the loader's version. */
static bool explain_by_broken_manifest(struct doctor *doctor)
{
    for (unsigned index = 0;; index++) {
        const struct layer_manifest each = layer_manifest_in_search_path(OWN_BITS, index);
        if (!*each.path)
            return false;
        if (!check_library(doctor, each.library,
                           doctor_text(doctor,
                                       "Remove %s, which names it, or complete that installation.",
                                       each.path)))
            return true;
    }
}

static bool explain_by_filter(struct doctor *doctor)
{
    const char *filter = os_variable_or("VK_LOADER_LAYERS_DISABLE", NULL);
    if (filter)
        FOUND(doctor, PROBLEM, "layer_filtered",
              doctor_text(doctor,
                          "The loader leaves the layer out, and VK_LOADER_LAYERS_DISABLE is '%s'.",
                          filter),
              .remedy = "Unset it.", .command = "unset VK_LOADER_LAYERS_DISABLE");
    return filter;
}

bool layer_check_loaded(struct doctor *doctor, enum gpu_api api, const char *library,
                        const struct job_answer *answer)
{
    static const char *const remedies[LAYER_COUNT] = {
        [GPU_API_VULKAN] = "Run a Vulkan program under record with VK_LOADER_DEBUG=layer, and the "
                           "loader says why. A configuration of vkconfig can exclude layers.",
        [GPU_API_OPENGL] = "See whether `gpuzone record true` warns of the layer. If not, this "
                           "system has no libglvnd: run programs with GPUZONE=1 and "
                           "LD_PRELOAD=libgpuzone-opengl.so.",
        [GPU_API_OPENCL] = "Use a libOpenCL.so.1 that knows OPENCL_LAYERS, such as ocl-icd 2.3 or "
                           "later or Khronos's own, "
                           "in place of one that came with a driver or a toolkit.",
    };
    const char *real = doctor_keep(doctor, os_real_path(library));
    if (real && strcmp(answer->layer, real) == 0)
        FOUND(doctor, OK, "layer_loads",
              doctor_text(doctor, "Under record, the layer is loaded: %s", real));
    else if (*answer->layer)
        FOUND(doctor, NOTE, "other_installation",
              doctor_text(doctor, "Under record, %s is loaded in place of %s.", answer->layer,
                          library),
              .remedy = "Remove the other installation, or use its gpuzone command.");
    else if (api != GPU_API_VULKAN ||
             !(explain_by_broken_manifest(doctor) || explain_by_filter(doctor)))
        FOUND(doctor, PROBLEM, "layer_ignored",
              doctor_text(doctor, "The loader does not load %s, although nothing is wrong with it.",
                          library),
              .remedy = remedies[api]);
    return *answer->layer;
}

static void explain_search_path(struct doctor *doctor, const char *data_folder)
{
    /* `record` does not need the search path, so this is a problem only for someone who has set
     * GPUZONE. */
    const bool is_wanted = strcmp(os_variable_or("GPUZONE", "0"), "0") != 0;
    const bool is_overridden = os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL);
    const char *folder = doctor_text(doctor, "%s/" MANIFESTS_FOLDER, data_folder);
    const struct doctor_finding finding = {
        .text = doctor_text(
            doctor, "GPUZONE=1 alone does not trace Vulkan: the loader does not look in %s.",
            folder),
        .remedy = is_overridden
                      ? "Use gpuzone record, or add that folder to the only ones that it searches:"
                      : "Use gpuzone record, install in /usr, /usr/local or ~/.local, or add to "
                        "its search path:",
        .command =
            is_overridden
                ? doctor_text(doctor,
                              "export VK_IMPLICIT_LAYER_PATH=%s:\"$VK_IMPLICIT_LAYER_PATH\"",
                              doctor_word(doctor, folder))
                : doctor_text(doctor,
                              "export XDG_DATA_DIRS=%s:\"${XDG_DATA_DIRS:-" DEFAULT_DATA_FOLDERS
                              "}\"",
                              doctor_word(doctor, data_folder))};
    doctor_add(doctor, is_wanted ? SEVERITY_PROBLEM : SEVERITY_NOTE, "manifest_not_searched",
               finding);
}

void layer_check_search_path(struct doctor *doctor)
{
    struct job_result result;
    const struct job_request request = {.kind = GPU_API_VULKAN, .device = JOB_COUNT_DEVICES};
    runner_run(&request, doctor->timeout_ns, TRACING_BY_VARIABLE, &result);
    if (*result.answer.layer) {
        FOUND(doctor, OK, "manifest_searched",
              doctor_text(doctor, "GPUZONE=1 alone loads it too: %s", result.answer.layer));
        return;
    }
    if (explain_by_broken_manifest(doctor))
        return;
    const enum container container = container_around_us();
    struct layer_place place = layer_locate(GPU_API_VULKAN);
    if (container)
        container_explain(
            doctor, container, SEVERITY_PROBLEM,
            doctor_text(doctor,
                        "This is inside %s, where the loader sees no manifest of the layer.",
                        container == CONTAINER_STEAM ? "Steam's container" : "a Flatpak sandbox"));
    else if (result.answer.end != JOB_DONE)
        FOUND(doctor, PROBLEM, "fails_when_traced",
              doctor_text(doctor, "With GPUZONE=1 alone, listing the devices fails: %s.",
                          result.answer.error),
              .remedy = "Remove any other installation of gpuzone from the loader's search path.");
    else if (place.folder)
        explain_search_path(doctor, place.folder);
    layer_place_free(&place);
}
