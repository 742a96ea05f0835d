/* The real loader decides whether a layer is loaded. The rest of this file finds out why not. */
#include "cli/doctor/layer.h"

#include "cli/doctor/binary.h"
#include "cli/doctor/containers.h"
#include "cli/doctor/manifests.h"
#include "cli/record/environment.h"

#include <stdlib.h>

#define REINSTALL "Install gpuzone again, with its libraries and the command from one build."
#define OWN_BITS (8 * (unsigned)sizeof(void *))

static const char *own_vulkan_library(struct exam *exam, const char *data_folder)
{
    const struct manifest manifest = manifest_below(exam, data_folder, OWN_BITS);
    if (manifest.path)
        return manifest.library;
    const unsigned other_bits = OWN_BITS == 32 ? 64 : 32;
    if (manifest_below(exam, data_folder, other_bits).path)
        FOUND(exam, PROBLEM, "wrong_architecture",
              exam_text(exam, "Only the %u-bit layer is installed in %s.", other_bits, data_folder),
              .remedy = REINSTALL);
    else
        FOUND(exam, PROBLEM, "layer_missing",
              exam_text(exam, "No manifest in %s/" MANIFESTS_FOLDER " describes the layer.",
                        data_folder),
              .remedy = REINSTALL);
    return NULL;
}

const char *layer_check_files(struct exam *exam, enum gpu_api api)
{
    struct layer_place place = layer_locate(api);
    const char *library = NULL;
    if (place.complaint)
        FOUND(exam, PROBLEM, place.folder ? "layer_unloadable" : "layer_missing",
              exam_text(exam, "T%s.", place.complaint + 1),
              .remedy = place.folder ? "Move the installation to a path without one." : REINSTALL);
    else if (api == GPU_API_VULKAN)
        library = own_vulkan_library(exam, place.folder);
    else
        library = exam_text(exam, "%s/%s", place.folder, place.file);

    /* The OpenGL layer loads the recorder only once it is needed. */
    const bool loads =
        library && check_library(exam, library, REINSTALL) &&
        (api != GPU_API_OPENGL ||
         check_library(exam, exam_text(exam, "%s/" CLI_SONAME, place.folder), REINSTALL));
    layer_place_free(&place);
    return loads ? library : NULL;
}

/* A loader takes one manifest of a name, even if its library is of no use. Which one depends on
 * the loader's version. */
static bool explain_by_broken_manifest(struct exam *exam)
{
    for (unsigned index = 0;; index++) {
        const struct manifest each = manifest_in_search_path(exam, OWN_BITS, index);
        if (!each.path)
            return false;
        if (!check_library(exam, each.library,
                           exam_text(exam,
                                     "Remove %s, which names it, or complete that installation.",
                                     each.path)))
            return true;
    }
}

static bool explain_by_filter(struct exam *exam)
{
    const char *filter = environment_get("VK_LOADER_LAYERS_DISABLE", NULL);
    if (filter)
        FOUND(exam, PROBLEM, "layer_filtered",
              exam_text(exam,
                        "The loader leaves the layer out, and VK_LOADER_LAYERS_DISABLE is '%s'.",
                        filter),
              .remedy = "Unset it.", .command = "unset VK_LOADER_LAYERS_DISABLE");
    return filter;
}

bool layer_check_loaded(struct exam *exam, enum gpu_api api, const char *library,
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
    const char *real = exam_keep(exam, realpath(library, NULL));
    if (real && strcmp(answer->layer, real) == 0)
        FOUND(exam, OK, "layer_loads",
              exam_text(exam, "Under record, the layer is loaded: %s", real));
    else if (*answer->layer)
        FOUND(exam, NOTE, "other_installation",
              exam_text(exam, "Under record, %s is loaded in place of %s.", answer->layer, library),
              .remedy = "Remove the other installation, or use its gpuzone command.");
    else if (api != GPU_API_VULKAN ||
             !(explain_by_broken_manifest(exam) || explain_by_filter(exam)))
        FOUND(exam, PROBLEM, "layer_ignored",
              exam_text(exam, "The loader does not load %s, although nothing is wrong with it.",
                        library),
              .remedy = remedies[api]);
    return *answer->layer;
}

static void explain_search_path(struct exam *exam, const char *data_folder)
{
    /* `record` needs none of this, so it is a problem only for someone who has set the variable. */
    const bool is_wanted = strcmp(environment_get("GPUZONE", "0"), "0") != 0;
    const bool is_overridden = environment_get("VK_IMPLICIT_LAYER_PATH", NULL);
    const char *folder = exam_text(exam, "%s/" MANIFESTS_FOLDER, data_folder);
    const struct finding finding = {
        .text = exam_text(
            exam, "GPUZONE=1 alone does not trace Vulkan: the loader does not look in %s.", folder),
        .remedy = is_overridden
                      ? "Use gpuzone record, or add that folder to the only ones that it searches:"
                      : "Use gpuzone record, install in /usr, /usr/local or ~/.local, or add to "
                        "its search path:",
        .command =
            is_overridden
                ? exam_text(exam, "export VK_IMPLICIT_LAYER_PATH=%s:\"$VK_IMPLICIT_LAYER_PATH\"",
                            exam_word(exam, folder))
                : exam_text(exam,
                            "export XDG_DATA_DIRS=%s:\"${XDG_DATA_DIRS:-" DEFAULT_DATA_FOLDERS
                            "}\"",
                            exam_word(exam, data_folder))};
    exam_add(exam, is_wanted ? SEVERITY_PROBLEM : SEVERITY_NOTE, "manifest_not_searched", finding);
}

void layer_check_search_path(struct exam *exam)
{
    struct job_result result;
    const struct job_request request = {.kind = GPU_API_VULKAN, .device = JOB_COUNT_DEVICES};
    runner_run(&exam->runner, &request, TRACING_BY_VARIABLE, &result);
    if (*result.answer.layer) {
        FOUND(exam, OK, "manifest_searched",
              exam_text(exam, "GPUZONE=1 alone loads it too: %s", result.answer.layer));
        return;
    }
    if (explain_by_broken_manifest(exam))
        return;
    const enum container container = container_around_us();
    struct layer_place place = layer_locate(GPU_API_VULKAN);
    if (container)
        container_explain(
            exam, container, SEVERITY_PROBLEM,
            exam_text(exam, "This is inside %s, where the loader sees no manifest of the layer.",
                      container == CONTAINER_STEAM ? "Steam's container" : "a Flatpak sandbox"));
    else if (result.answer.end != JOB_DONE)
        FOUND(exam, PROBLEM, "fails_when_traced",
              exam_text(exam, "With GPUZONE=1 alone, listing the devices fails: %s.",
                        result.answer.error),
              .remedy = "Remove any other installation of gpuzone from the loader's search path.");
    else if (place.folder)
        explain_search_path(exam, place.folder);
    layer_place_free(&place);
}
