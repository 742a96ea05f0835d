/* Checks one API: its loader, whether that loads our layer, and a traced job on each device. The
 * real loader decides whether a layer is loaded; the files are examined to find out why not. */
#include "cli/doctor/api.h"

#include "cli/doctor/containers.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/job.h"
#include "os/command/files.h"
#include "os/command/self.h"

#include <errno.h>
#include <inttypes.h>

#define REINSTALL "Install gpuzone again, with its libraries and the command from one build."
#define OWN_BITS (8 * (unsigned)sizeof(void *))

enum { MOST_DEVICES = 64 };

/* Profiling is slow if a small command takes so many times as long, and also so much longer. */
enum { SLOW_FACTOR = 2, SLOW_BY_NS = 2000 };

static const struct {
    const char *loader;
    const char *own_tool;         /* that shows whether the driver works */
    const char *if_layer_ignored; /* the remedy */
} api_facts[LAYER_COUNT] = {
    [GPU_API_VULKAN] = {"The Vulkan loader", "vulkaninfo",
                        "Run a Vulkan program under record with VK_LOADER_DEBUG=layer, and the "
                        "loader says why. A configuration of vkconfig can exclude layers."},
    [GPU_API_OPENGL] = {"EGL, by which OpenGL is tried,", "eglinfo",
                        "See whether `gpuzone record true` warns of the layer. If not, this "
                        "system has no libglvnd: run programs with GPUZONE=1 and "
                        "LD_PRELOAD=libgpuzone-opengl.so."},
    [GPU_API_OPENCL] = {"The OpenCL loader", "clinfo",
                        "Use a libOpenCL.so.1 that knows OPENCL_LAYERS, such as ocl-icd 2.3 or "
                        "later or Khronos's own, in place of one that came with a driver or a "
                        "toolkit."},
};

static struct job_result api_job_run(enum gpu_api api, int device, enum tracing tracing)
{
    return job_run((struct job_request){.kind = api, .device = device}, tracing);
}

/* The text, followed by the job's last line if it printed any. */
static const char *with_last_line(const char *text, const struct job_result *result)
{
    const char *printed = result->printed;
    size_t size = strlen(printed);
    while (size && printed[size - 1] == '\n')
        size--;
    const char *line = printed + size;
    while (line > printed && line[-1] != '\n')
        line--;
    return size ? doctor_text("%s It printed: %.*s", text, (int)(printed + size - line), line)
                : text;
}

static void blame_driver(enum gpu_api api, const struct job_result *result)
{
    const enum job_end end = result->answer.end;
    if (end == JOB_NO_DEVICE) {
        FOUND(NOTE, "device_unusable",
              doctor_text("It cannot be tried: %s.", result->answer.error));
        return;
    }
    const char *verb = end == JOB_CRASHED ? "crashes" : end == JOB_HUNG ? "hangs" : "fails";
    const char *text =
        doctor_text("The driver %s, even without gpuzone: %s.", verb, result->answer.error);
    FOUND(PROBLEM, doctor_text("driver_%s", verb), with_last_line(text, result),
          .remedy = doctor_text(
              "Update or remove that driver, or any other layer; %s should show the same fault.%s",
              api_facts[api].own_tool,
              end == JOB_HUNG ? " If it is only slow, raise --timeout." : ""));
}

/* A job went wrong under the layer. The same job without it shows whose fault that is. */
static void find_culprit(enum gpu_api api, int device, const struct job_result *traced)
{
    const struct job_result plain = api_job_run(api, device, TRACING_OFF);
    if (plain.answer.end == JOB_DONE)
        FOUND(PROBLEM, "fails_when_traced",
              with_last_line(doctor_text("A job that works untraced fails under the layer: %s.",
                                         traced->answer.error),
                             traced),
              .remedy = "Report this to gpuzone's maintainers, with the output of doctor --json. "
                        "Meanwhile, record --api can leave this API out.");
    else
        blame_driver(api, &plain);
}

/* Adds a problem with that remedy, and returns false, unless the library loads here. */
static bool check_library(const char *path, const char *remedy)
{
    /* A bare name is for the dynamic linker to find. */
    if (strchr(path, '/') && !os_can_read(path)) {
        FOUND(PROBLEM, "layer_missing",
              doctor_text("The layer needs %s: %s.", path, strerror(errno)), .remedy = remedy);
        return false;
    }
    const struct os_binary library =
        strchr(path, '/') ? os_binary_identify(path) : (struct os_binary){0};
    const struct os_binary self = os_binary_of_self();
    if (library.bits && !os_binary_matches(library, self)) {
        FOUND(PROBLEM, "wrong_architecture",
              doctor_text("%s is built for %s, and cannot be loaded into a program for %s.", path,
                          library.architecture, self.architecture),
              .remedy = remedy);
        return false;
    }
    struct job_request request = {.kind = JOB_LOAD_LIBRARY};
    SET_TEXT(request.library, path);
    const struct job_result result = job_run(request, TRACING_OFF);
    if (result.answer.end != JOB_DONE)
        FOUND(PROBLEM, "layer_unloadable",
              doctor_text("%s cannot be loaded: %s.", path, result.answer.error), .remedy = remedy);
    return result.answer.end == JOB_DONE;
}

static const char *own_vulkan_library(const char *data_folder)
{
    const struct layer_manifest manifest = layer_manifest_below(data_folder, OWN_BITS);
    if (*manifest.path)
        return doctor_text("%s", manifest.library);
    const unsigned other_bits = OWN_BITS == 32 ? 64 : 32;
    if (layer_manifest_below(data_folder, other_bits).path[0])
        FOUND(PROBLEM, "wrong_architecture",
              doctor_text("Only the %u-bit layer is installed in %s.", other_bits, data_folder),
              .remedy = REINSTALL);
    else
        FOUND(
            PROBLEM, "layer_missing",
            doctor_text("No manifest in %s/" MANIFESTS_FOLDER " describes the layer.", data_folder),
            .remedy = REINSTALL);
    return NULL;
}

/* The library of this installation's layer; or NULL, with a problem added. */
static const char *layer_check_files(enum gpu_api api)
{
    const struct layer_location place = layer_locate(api);
    const char *library = NULL;
    if (*place.complaint)
        FOUND(PROBLEM, *place.folder ? "layer_unloadable" : "layer_missing",
              doctor_text("T%s.", place.complaint + 1),
              .remedy = *place.folder ? "Move the installation to a path without one." : REINSTALL);
    else if (api == GPU_API_VULKAN)
        library = own_vulkan_library(place.folder);
    else
        library = doctor_text("%s/%s", place.folder, place.file);

    /* The OpenGL layer loads the recorder only once it is needed. */
    const bool loads = library && check_library(library, REINSTALL) &&
                       (api != GPU_API_OPENGL ||
                        check_library(doctor_text("%s/" CLI_SONAME, place.folder), REINSTALL));
    return loads ? library : NULL;
}

/* A loader takes one manifest of a name, even if its library is of no use. Which one depends on
 * the loader's version. */
static bool explain_by_broken_manifest(void)
{
    for (unsigned index = 0;; index++) {
        const struct layer_manifest each = layer_manifest_in_search_path(OWN_BITS, index);
        if (!*each.path)
            return false;
        if (!check_library(each.library,
                           doctor_text("Remove %s, which names it, or complete that installation.",
                                       each.path)))
            return true;
    }
}

static bool explain_by_filter(void)
{
    const char *filter = os_variable_or("VK_LOADER_LAYERS_DISABLE", NULL);
    if (filter)
        FOUND(PROBLEM, "layer_filtered",
              doctor_text("The loader leaves the layer out, and VK_LOADER_LAYERS_DISABLE is '%s'.",
                          filter),
              .remedy = "Unset it.", .command = "unset VK_LOADER_LAYERS_DISABLE");
    return filter;
}

/* Judges the answer of a job that was run as under `record`. Returns whether a layer was loaded. */
static bool layer_check_loaded(enum gpu_api api, const char *library,
                               const struct job_answer *answer)
{
    const char *real = doctor_keep(os_real_path(library));
    if (real && strcmp(answer->layer, real) == 0)
        FOUND(OK, "layer_loads", doctor_text("Under record, the layer is loaded: %s", real));
    else if (*answer->layer)
        FOUND(NOTE, "other_installation",
              doctor_text("Under record, %s is loaded in place of %s.", answer->layer, library),
              .remedy = "Remove the other installation, or use its gpuzone command.");
    else if (api != GPU_API_VULKAN || !(explain_by_broken_manifest() || explain_by_filter()))
        FOUND(
            PROBLEM, "layer_ignored",
            doctor_text("The loader does not load %s, although nothing is wrong with it.", library),
            .remedy = api_facts[api].if_layer_ignored);
    return *answer->layer;
}

static void explain_search_path(const char *data_folder)
{
    /* `record` does not need the search path, so this is a problem only for someone who has set
     * GPUZONE. */
    const bool is_wanted = strcmp(os_variable_or("GPUZONE", "0"), "0") != 0;
    const bool is_overridden = os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL);
    const char *folder = doctor_text("%s/" MANIFESTS_FOLDER, data_folder);
    const struct doctor_finding finding = {
        .text = doctor_text(
            "GPUZONE=1 alone does not trace Vulkan: the loader does not look in %s.", folder),
        .remedy = is_overridden
                      ? "Use gpuzone record, or add that folder to the only ones that it searches:"
                      : "Use gpuzone record, install in /usr, /usr/local or ~/.local, or add to "
                        "its search path:",
        .command =
            is_overridden
                ? doctor_text("export VK_IMPLICIT_LAYER_PATH=%s:\"$VK_IMPLICIT_LAYER_PATH\"",
                              doctor_word(folder))
                : doctor_text("export XDG_DATA_DIRS=%s:\"${XDG_DATA_DIRS:-" DEFAULT_DATA_FOLDERS
                              "}\"",
                              doctor_word(data_folder))};
    doctor_add(is_wanted ? SEVERITY_PROBLEM : SEVERITY_NOTE, "manifest_not_searched", finding);
}

/* Whether GPUZONE=1 is enough for a Vulkan program. */
static void layer_check_search_path(void)
{
    const struct job_result result =
        api_job_run(GPU_API_VULKAN, JOB_COUNT_DEVICES, TRACING_BY_VARIABLE);
    if (*result.answer.layer) {
        FOUND(OK, "manifest_searched",
              doctor_text("GPUZONE=1 alone loads it too: %s", result.answer.layer));
        return;
    }
    if (explain_by_broken_manifest())
        return;
    const enum container container = container_around_us();
    const struct layer_location place = layer_locate(GPU_API_VULKAN);
    if (container)
        container_explain(
            container, SEVERITY_PROBLEM,
            doctor_text("This is inside %s, where the loader sees no manifest of the layer.",
                        container == CONTAINER_STEAM ? "Steam's container" : "a Flatpak sandbox"));
    else if (result.answer.end != JOB_DONE)
        FOUND(PROBLEM, "fails_when_traced",
              doctor_text("With GPUZONE=1 alone, listing the devices fails: %s.",
                          result.answer.error),
              .remedy = "Remove any other installation of gpuzone from the loader's search path.");
    else if (*place.folder)
        explain_search_path(place.folder);
}

static const char *calibration_of(const struct job_result *result)
{
    const char *pairs = result->answer.calibration;
    return result->is_calibrated && *pairs ? doctor_text("%s", pairs) : "submits";
}

static void keep_device(const struct job_result *result)
{
    doctor_add_device((struct doctor_device){
        .driver = *result->driver ? result->driver : NULL,
        .calibration = result->gpu_zone_count ? calibration_of(result) : NULL,
        .timestamp_bits = result->answer.timestamp_bits,
        .period_ns = result->answer.period_ns,
        .gpu_zone_count = result->gpu_zone_count,
        .error_ns = result->gpu_zone_count ? result->error_ns : NO_TIME});
}

static void judge_timestamps(const struct job_answer *answer)
{
    if (!answer->timestamp_bits) {
        FOUND(
            PROBLEM, "no_timestamps", "It has no timestamps, so its work cannot be timed.",
            .remedy =
                "Use a newer driver, or another device. CPU zones and frames are still recorded.");
        return;
    }
    FOUND(OK, "timestamps",
          doctor_text("Timestamps have %u bits, and a tick is %g ns.", answer->timestamp_bits,
                      answer->period_ns));
    if (answer->untimed_families)
        FOUND(
            NOTE, "untimed_queues",
            doctor_text("Work on %u of its queue families cannot be timed, and is counted as lost.",
                        answer->untimed_families));
}

static void judge_trace(const struct job_result *result)
{
    if (result->gpu_zone_count)
        FOUND(OK, "job_traced",
              doctor_text("A traced job gave %" PRIu64
                          " GPU zones, calibrated by %s, with a clock error of at most %s.",
                          result->gpu_zone_count, calibration_of(result),
                          time_text(result->error_ns).text));
    if (result->gpu_zone_count && !*result->loss)
        return;
    const char *text = *result->loss ? doctor_text("A traced job %s.", result->loss)
                                     : "A traced job gave no GPU zone.";
    FOUND(PROBLEM, "job_not_traced", with_last_line(text, result),
          .remedy = "Update the driver. If this stays, report it to gpuzone's maintainers, with "
                    "the output of doctor --json.");
}

/* The layer turns profiling on in every queue. rusticl gets the note whatever the figures, since
 * the copies that it does on the host do not show what its kernels lose. */
static void judge_profiling(int device)
{
    const struct job_request request = {
        .kind = GPU_API_OPENCL, .device = device, .times_profiling = true};
    const struct job_result result = job_run(request, TRACING_OFF);
    const struct job_answer *answer = &result.answer;
    if (answer->end != JOB_DONE) {
        blame_driver(GPU_API_OPENCL, &result);
        return;
    }
    const int64_t plain_ns = answer->plain_command_ns, profiled_ns = answer->profiled_command_ns;
    const char *figures = doctor_text("A small copy takes %s with profiling, and %s without.",
                                      time_text(profiled_ns).text, time_text(plain_ns).text);
    const bool is_rusticl = strcmp(answer->platform, "rusticl") == 0;
    if (!is_rusticl &&
        (profiled_ns < SLOW_FACTOR * plain_ns || profiled_ns - plain_ns < SLOW_BY_NS)) {
        FOUND(OK, "profiling_cheap", figures);
        return;
    }
    FOUND(NOTE, "profiling_slows",
          doctor_text("Tracing turns profiling on, which slows %s%s. %s", answer->platform,
                      is_rusticl ? ": it then runs one command at a time" : "", figures),
          .remedy = "Trust each command's own time, but not the gaps between them. To time the "
                    "CPU's side undisturbed, leave OpenCL out with record --api.");
}

static void check_device(enum gpu_api api, int device, bool has_layer)
{
    const struct job_result result =
        api_job_run(api, device, has_layer ? TRACING_BY_RECORD : TRACING_OFF);
    doctor_begin_device(*result.answer.device ? result.answer.device
                                              : doctor_text("device %d", device));
    if (result.answer.end != JOB_DONE) {
        if (has_layer)
            find_culprit(api, device, &result);
        else
            blame_driver(api, &result);
        return;
    }
    keep_device(&result);
    judge_timestamps(&result.answer);
    if (has_layer && result.answer.timestamp_bits)
        judge_trace(&result);
    if (api == GPU_API_OPENCL)
        judge_profiling(device);
}

static bool check_layer(enum gpu_api api)
{
    const char *library = layer_check_files(api);
    if (!library)
        return false;
    const struct job_result result = api_job_run(api, JOB_COUNT_DEVICES, TRACING_BY_RECORD);
    if (result.answer.end != JOB_DONE) {
        find_culprit(api, JOB_COUNT_DEVICES, &result);
        return false;
    }
    if (!layer_check_loaded(api, library, &result.answer))
        return false;
    if (api == GPU_API_VULKAN)
        layer_check_search_path();
    return true;
}

static uint32_t count_devices(enum gpu_api api)
{
    const struct job_result result = api_job_run(api, JOB_COUNT_DEVICES, TRACING_OFF);
    const struct job_answer *answer = &result.answer;
    if (answer->end == JOB_DONE)
        return answer->device_count < MOST_DEVICES ? answer->device_count : MOST_DEVICES;
    if (answer->end == JOB_NO_LOADER)
        FOUND(NOTE, "no_loader",
              doctor_text("%s is not installed, or cannot be opened: %s.", api_facts[api].loader,
                          answer->error));
    else if (answer->end == JOB_NO_DEVICE)
        FOUND(NOTE, "no_device",
              doctor_text("There is no %s device: %s.", api_title(api), answer->error));
    else
        blame_driver(api, &result);
    return 0;
}

void check_api(enum gpu_api api)
{
    doctor_begin_topic(api_name(api), api_title(api));
    if (!(layers_built() >> api & 1)) {
        FOUND(NOTE, "not_built", doctor_text("This gpuzone was built without %s.", api_title(api)),
              .remedy = "Build it again where that API's headers are installed.");
        return;
    }
    const uint32_t count = count_devices(api);
    const bool has_layer = count && check_layer(api);
    for (uint32_t device = 0; device < count; device++)
        check_device(api, (int)device, has_layer);
}
