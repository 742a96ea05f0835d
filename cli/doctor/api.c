/* One API: its loader, its devices, and a traced job on each of them. */
#include "cli/doctor/api.h"

#include "cli/doctor/layer.h"

#include <inttypes.h>

enum { MOST_DEVICES = 64 };

/* Profiling is slow if a small command takes so many times as long, and also so much longer. */
enum { SLOW_FACTOR = 2, SLOW_BY_NS = 2000 };

static const struct {
    const char *loader;
    const char *own_tool; /* that shows whether the driver works */
} api_facts[LAYER_COUNT] = {
    [GPU_API_VULKAN] = {"The Vulkan loader", "vulkaninfo"},
    [GPU_API_OPENGL] = {"EGL, by which OpenGL is tried,", "eglinfo"},
    [GPU_API_OPENCL] = {"The OpenCL loader", "clinfo"},
};

static void run(struct doctor *doctor, enum gpu_api api, int device, enum tracing tracing,
                struct job_result *result)
{
    runner_run(&(struct job_request){.kind = api, .device = device}, doctor->timeout_ns, tracing,
               result);
}

/* The text, followed by the job's last line if it printed any. */
static const char *with_last_line(struct doctor *doctor, const char *text,
                                  const struct job_result *result)
{
    const char *printed = result->printed;
    size_t size = strlen(printed);
    while (size && printed[size - 1] == '\n')
        size--;
    const char *line = printed + size;
    while (line > printed && line[-1] != '\n')
        line--;
    return size ? doctor_text(doctor, "%s It printed: %.*s", text, (int)(printed + size - line),
                              line)
                : text;
}

static void blame_driver(struct doctor *doctor, enum gpu_api api, const struct job_result *result)
{
    const enum job_end end = result->answer.end;
    if (end == JOB_NO_DEVICE) {
        FOUND(doctor, NOTE, "device_unusable",
              doctor_text(doctor, "It cannot be tried: %s.", result->answer.error));
        return;
    }
    const char *verb = end == JOB_CRASHED ? "crashes" : end == JOB_HUNG ? "hangs" : "fails";
    const char *text =
        doctor_text(doctor, "The driver %s, even without gpuzone: %s.", verb, result->answer.error);
    FOUND(doctor, PROBLEM, doctor_text(doctor, "driver_%s", verb),
          with_last_line(doctor, text, result),
          .remedy = doctor_text(
              doctor,
              "Update or remove that driver, or any other layer; %s should show the same fault.%s",
              api_facts[api].own_tool,
              end == JOB_HUNG ? " If it is only slow, raise --timeout." : ""));
}

/* A job went wrong under the layer. The same job without it shows whose fault that is. */
static void find_culprit(struct doctor *doctor, enum gpu_api api, int device,
                         const struct job_result *traced)
{
    struct job_result plain;
    run(doctor, api, device, TRACING_OFF, &plain);
    if (plain.answer.end == JOB_DONE)
        FOUND(doctor, PROBLEM, "fails_when_traced",
              with_last_line(doctor,
                             doctor_text(doctor,
                                         "A job that works untraced fails under the layer: %s.",
                                         traced->answer.error),
                             traced),
              .remedy = "Report this to gpuzone's maintainers, with the output of doctor --json. "
                        "Meanwhile, record --api can leave this API out.");
    else
        blame_driver(doctor, api, &plain);
}

static void keep_device(struct doctor *doctor, enum gpu_api api, const struct job_result *result)
{
    const struct job_answer *answer = &result->answer;
    const bool has_pairs = result->is_calibrated && *answer->calibration;
    const char *calibration =
        has_pairs ? doctor_text(doctor, "%s", answer->calibration) : "submits";
    const struct doctor_device device = {
        .api = api_name(api),
        .name = doctor_keep(doctor, plain_text(doctor->device)),
        .driver = *result->driver ? doctor_keep(doctor, plain_text(result->driver)) : NULL,
        .calibration = result->gpu_zone_count ? calibration : NULL,
        .timestamp_bits = answer->timestamp_bits,
        .period_ns = answer->period_ns,
        .gpu_zone_count = result->gpu_zone_count,
        .error_ns = result->gpu_zone_count ? result->error_ns : NO_TIME,
    };
    ARRAY_APPEND(doctor->devices, device);
}

static void judge_timestamps(struct doctor *doctor, const struct job_answer *answer)
{
    if (!answer->timestamp_bits) {
        FOUND(
            doctor, PROBLEM, "no_timestamps", "It has no timestamps, so its work cannot be timed.",
            .remedy =
                "Use a newer driver, or another device. CPU zones and frames are still recorded.");
        return;
    }
    FOUND(doctor, OK, "timestamps",
          doctor_text(doctor, "Timestamps have %u bits, and a tick is %g ns.",
                      answer->timestamp_bits, answer->period_ns));
    if (answer->untimed_families)
        FOUND(
            doctor, NOTE, "untimed_queues",
            doctor_text(doctor,
                        "Work on %u of its queue families cannot be timed, and is counted as lost.",
                        answer->untimed_families));
}

static void judge_trace(struct doctor *doctor, const struct job_result *result)
{
    const struct doctor_device *device = &doctor->devices.items[doctor->devices.count - 1];
    if (result->gpu_zone_count)
        FOUND(doctor, OK, "job_traced",
              doctor_text(doctor,
                          "A traced job gave %" PRIu64
                          " GPU zones, calibrated by %s, with a clock error of at most %s.",
                          result->gpu_zone_count, device->calibration,
                          time_text(result->error_ns).text));
    if (result->gpu_zone_count && !*result->loss)
        return;
    const char *text = *result->loss ? doctor_text(doctor, "A traced job %s.", result->loss)
                                     : "A traced job gave no GPU zone.";
    FOUND(doctor, PROBLEM, "job_not_traced", with_last_line(doctor, text, result),
          .remedy = "Update the driver. If this stays, report it to gpuzone's maintainers, with "
                    "the output of doctor --json.");
}

/* The layer turns profiling on in every queue. rusticl gets the note whatever the figures, since
 * the copies that it does on the host do not show what its kernels lose. */
static void judge_profiling(struct doctor *doctor, int device)
{
    struct job_result result;
    const struct job_request request = {
        .kind = GPU_API_OPENCL, .device = device, .times_profiling = true};
    runner_run(&request, doctor->timeout_ns, TRACING_OFF, &result);
    const struct job_answer *answer = &result.answer;
    if (answer->end != JOB_DONE) {
        blame_driver(doctor, GPU_API_OPENCL, &result);
        return;
    }
    const int64_t plain_ns = answer->plain_command_ns, profiled_ns = answer->profiled_command_ns;
    const char *figures =
        doctor_text(doctor, "A small copy takes %s with profiling, and %s without.",
                    time_text(profiled_ns).text, time_text(plain_ns).text);
    const bool is_rusticl = strcmp(answer->platform, "rusticl") == 0;
    if (!is_rusticl &&
        (profiled_ns < SLOW_FACTOR * plain_ns || profiled_ns - plain_ns < SLOW_BY_NS)) {
        FOUND(doctor, OK, "profiling_cheap", figures);
        return;
    }
    FOUND(doctor, NOTE, "profiling_slows",
          doctor_text(doctor, "Tracing turns profiling on, which slows %s%s. %s", answer->platform,
                      is_rusticl ? ": it then runs one command at a time" : "", figures),
          .remedy = "Trust each command's own time, but not the gaps between them. To time the "
                    "CPU's side undisturbed, leave OpenCL out with record --api.");
}

static void check_device(struct doctor *doctor, enum gpu_api api, int device, bool has_layer)
{
    struct job_result result;
    run(doctor, api, device, has_layer ? TRACING_BY_RECORD : TRACING_OFF, &result);
    doctor->device = *result.answer.device ? doctor_text(doctor, "%s", result.answer.device)
                                           : doctor_text(doctor, "device %d", device);
    if (result.answer.end != JOB_DONE) {
        if (has_layer)
            find_culprit(doctor, api, device, &result);
        else
            blame_driver(doctor, api, &result);
        return;
    }
    keep_device(doctor, api, &result);
    judge_timestamps(doctor, &result.answer);
    if (has_layer && result.answer.timestamp_bits)
        judge_trace(doctor, &result);
    if (api == GPU_API_OPENCL)
        judge_profiling(doctor, device);
}

static bool check_layer(struct doctor *doctor, enum gpu_api api)
{
    const char *library = layer_check_files(doctor, api);
    if (!library)
        return false;
    struct job_result result;
    run(doctor, api, JOB_COUNT_DEVICES, TRACING_BY_RECORD, &result);
    if (result.answer.end != JOB_DONE) {
        find_culprit(doctor, api, JOB_COUNT_DEVICES, &result);
        return false;
    }
    if (!layer_check_loaded(doctor, api, library, &result.answer))
        return false;
    if (api == GPU_API_VULKAN)
        layer_check_search_path(doctor);
    return true;
}

static uint32_t count_devices(struct doctor *doctor, enum gpu_api api)
{
    struct job_result result;
    run(doctor, api, JOB_COUNT_DEVICES, TRACING_OFF, &result);
    const struct job_answer *answer = &result.answer;
    if (answer->end == JOB_DONE)
        return answer->device_count < MOST_DEVICES ? answer->device_count : MOST_DEVICES;
    if (answer->end == JOB_NO_LOADER)
        FOUND(doctor, NOTE, "no_loader",
              doctor_text(doctor, "%s is not installed, or cannot be opened: %s.",
                          api_facts[api].loader, answer->error));
    else if (answer->end == JOB_NO_DEVICE)
        FOUND(doctor, NOTE, "no_device",
              doctor_text(doctor, "There is no %s device: %s.", api_title(api), answer->error));
    else
        blame_driver(doctor, api, &result);
    return 0;
}

void check_api(struct doctor *doctor, enum gpu_api api)
{
    doctor_begin_topic(doctor, api_name(api), api_title(api));
    if (!(layers_built() >> api & 1)) {
        FOUND(doctor, NOTE, "not_built",
              doctor_text(doctor, "This gpuzone was built without %s.", api_title(api)),
              .remedy = "Build it again where that API's headers are installed.");
        return;
    }
    const uint32_t count = count_devices(doctor, api);
    const bool has_layer = count && check_layer(doctor, api);
    for (uint32_t device = 0; device < count; device++)
        check_device(doctor, api, (int)device, has_layer);
}
