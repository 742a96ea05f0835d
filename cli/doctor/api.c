/* One API: its loader, its devices, and a traced job on each of them. */
#include "cli/doctor/checks.h"

#include "cli/doctor/layer.h"

#include <inttypes.h>

enum { MOST_DEVICES = 64 };

/* Profiling is slow if it makes a small command take this much longer, in both ways. */
enum { SLOW_FACTOR = 2, SLOW_BY_NS = 2000 };

static const struct {
    const char *loader;
    const char *own_tool; /* that shows whether the driver works */
} facts[LAYER_COUNT] = {
    [GPU_API_VULKAN] = {"The Vulkan loader", "vulkaninfo"},
    [GPU_API_OPENGL] = {"EGL, by which OpenGL is tried,", "eglinfo"},
    [GPU_API_OPENCL] = {"The OpenCL loader", "clinfo"},
};

static void run(struct exam *exam, enum gpu_api api, int device, enum tracing tracing,
                struct job_result *result)
{
    runner_run(&exam->runner, &(struct job_request){.kind = api, .device = device}, tracing,
               result);
}

/* A sentence, and another with the job's last line if it printed any. */
static const char *with_last_line(struct exam *exam, const char *text,
                                  const struct job_result *result)
{
    const char *printed = result->printed;
    size_t size = strlen(printed);
    while (size && printed[size - 1] == '\n')
        size--;
    const char *newline = memrchr(printed, '\n', size);
    const char *line = newline ? newline + 1 : printed;
    return size ? exam_text(exam, "%s It printed: %.*s", text, (int)(printed + size - line), line)
                : text;
}

static void blame_driver(struct exam *exam, enum gpu_api api, const struct job_result *result)
{
    const enum job_end end = result->answer.end;
    if (end == JOB_NO_DEVICE) {
        FOUND(exam, NOTE, "device_unusable",
              exam_text(exam, "It cannot be tried: %s.", result->answer.error));
        return;
    }
    const char *verb = end == JOB_CRASHED ? "crashes" : end == JOB_HUNG ? "hangs" : "fails";
    const char *text =
        exam_text(exam, "The driver %s, even without gpuzone: %s.", verb, result->answer.error);
    FOUND(exam, PROBLEM, exam_text(exam, "driver_%s", verb), with_last_line(exam, text, result),
          .remedy = exam_text(
              exam,
              "Update or remove that driver, or any other layer; %s should show the same fault.%s",
              facts[api].own_tool, end == JOB_HUNG ? " If it is only slow, raise --timeout." : ""));
}

/* A job went wrong under the layer. The same job without it shows whose fault that is. */
static void find_culprit(struct exam *exam, enum gpu_api api, int device,
                         const struct job_result *traced)
{
    struct job_result plain;
    run(exam, api, device, TRACING_OFF, &plain);
    if (plain.answer.end == JOB_DONE)
        FOUND(exam, PROBLEM, "fails_when_traced",
              with_last_line(exam,
                             exam_text(exam, "A job that works untraced fails under the layer: %s.",
                                       traced->answer.error),
                             traced),
              .remedy = "Report this to gpuzone's maintainers, with the output of doctor --json. "
                        "Meanwhile, record --api can leave this API out.");
    else
        blame_driver(exam, api, &plain);
}

static void keep_device(struct exam *exam, enum gpu_api api, const struct job_result *result)
{
    const struct job_answer *answer = &result->answer;
    const bool has_pairs = result->is_calibrated && *answer->calibration;
    const char *calibration = has_pairs ? exam_text(exam, "%s", answer->calibration) : "submits";
    const struct examined_device device = {
        .api = api_name(api),
        .name = exam_keep(exam, plain_text(exam->device)),
        .driver = *result->driver ? exam_keep(exam, plain_text(result->driver)) : NULL,
        .calibration = result->gpu_zone_count ? calibration : NULL,
        .timestamp_bits = answer->timestamp_bits,
        .period_ns = answer->period_ns,
        .gpu_zone_count = result->gpu_zone_count,
        .error_ns = result->gpu_zone_count ? result->error_ns : NO_TIME,
    };
    ARRAY_APPEND(exam->devices, device);
}

static void judge_timestamps(struct exam *exam, const struct job_answer *answer)
{
    if (!answer->timestamp_bits) {
        FOUND(
            exam, PROBLEM, "no_timestamps", "It has no timestamps, so its work cannot be timed.",
            .remedy =
                "Use a newer driver, or another device. CPU zones and frames are still recorded.");
        return;
    }
    FOUND(exam, OK, "timestamps",
          exam_text(exam, "Timestamps have %u bits, and a tick is %g ns.", answer->timestamp_bits,
                    answer->period_ns));
    if (answer->untimed_families)
        FOUND(exam, NOTE, "untimed_queues",
              exam_text(exam,
                        "Work on %u of its queue families cannot be timed, and is counted as lost.",
                        answer->untimed_families));
}

static void judge_trace(struct exam *exam, const struct job_result *result)
{
    const struct examined_device *device = &exam->devices.items[exam->devices.count - 1];
    if (result->gpu_zone_count)
        FOUND(exam, OK, "job_traced",
              exam_text(exam,
                        "A traced job gave %" PRIu64
                        " GPU zones, calibrated by %s, with a clock error of at most %s.",
                        result->gpu_zone_count, device->calibration,
                        time_text(result->error_ns).text));
    if (result->gpu_zone_count && !*result->loss)
        return;
    const char *text = *result->loss ? exam_text(exam, "A traced job %s.", result->loss)
                                     : "A traced job gave no GPU zone.";
    FOUND(exam, PROBLEM, "job_not_traced", with_last_line(exam, text, result),
          .remedy = "Update the driver. If this stays, report it to gpuzone's maintainers, with "
                    "the output of doctor --json.");
}

/* The layer turns profiling on in every queue. rusticl is named whatever the figures, since copies
 * that it does on the host do not show what its kernels lose. */
static void judge_profiling(struct exam *exam, int device)
{
    struct job_result result;
    const struct job_request request = {
        .kind = GPU_API_OPENCL, .device = device, .times_profiling = true};
    runner_run(&exam->runner, &request, TRACING_OFF, &result);
    const struct job_answer *answer = &result.answer;
    if (answer->end != JOB_DONE) {
        blame_driver(exam, GPU_API_OPENCL, &result);
        return;
    }
    const int64_t plain_ns = answer->plain_command_ns, profiled_ns = answer->profiled_command_ns;
    const char *figures = exam_text(exam, "A small copy takes %s with profiling, and %s without.",
                                    time_text(profiled_ns).text, time_text(plain_ns).text);
    const bool is_rusticl = strcmp(answer->platform, "rusticl") == 0;
    if (!is_rusticl &&
        (profiled_ns < SLOW_FACTOR * plain_ns || profiled_ns - plain_ns < SLOW_BY_NS)) {
        FOUND(exam, OK, "profiling_cheap", figures);
        return;
    }
    FOUND(exam, NOTE, "profiling_slows",
          exam_text(exam, "Tracing turns profiling on, which slows %s%s. %s", answer->platform,
                    is_rusticl ? ": it then runs one command at a time" : "", figures),
          .remedy = "Trust each command's own time, but not the gaps between them. To time the "
                    "CPU's side undisturbed, leave OpenCL out with record --api.");
}

static void check_device(struct exam *exam, enum gpu_api api, int device, bool has_layer)
{
    struct job_result result;
    run(exam, api, device, has_layer ? TRACING_BY_RECORD : TRACING_OFF, &result);
    exam->device = *result.answer.device ? exam_text(exam, "%s", result.answer.device)
                                         : exam_text(exam, "device %d", device);
    if (result.answer.end != JOB_DONE) {
        if (has_layer)
            find_culprit(exam, api, device, &result);
        else
            blame_driver(exam, api, &result);
        return;
    }
    keep_device(exam, api, &result);
    judge_timestamps(exam, &result.answer);
    if (has_layer && result.answer.timestamp_bits)
        judge_trace(exam, &result);
    if (api == GPU_API_OPENCL)
        judge_profiling(exam, device);
}

static bool check_layer(struct exam *exam, enum gpu_api api)
{
    const char *library = layer_check_files(exam, api);
    if (!library)
        return false;
    struct job_result result;
    run(exam, api, JOB_COUNT_DEVICES, TRACING_BY_RECORD, &result);
    if (result.answer.end != JOB_DONE) {
        find_culprit(exam, api, JOB_COUNT_DEVICES, &result);
        return false;
    }
    if (!layer_check_loaded(exam, api, library, &result.answer))
        return false;
    if (api == GPU_API_VULKAN)
        layer_check_search_path(exam);
    return true;
}

static uint32_t count_devices(struct exam *exam, enum gpu_api api)
{
    struct job_result result;
    run(exam, api, JOB_COUNT_DEVICES, TRACING_OFF, &result);
    const struct job_answer *answer = &result.answer;
    if (answer->end == JOB_DONE)
        return answer->device_count < MOST_DEVICES ? answer->device_count : MOST_DEVICES;
    if (answer->end == JOB_NO_LOADER)
        FOUND(exam, NOTE, "no_loader",
              exam_text(exam, "%s is not installed, or cannot be opened: %s.", facts[api].loader,
                        answer->error));
    else if (answer->end == JOB_NO_DEVICE)
        FOUND(exam, NOTE, "no_device",
              exam_text(exam, "There is no %s device: %s.", api_title(api), answer->error));
    else
        blame_driver(exam, api, &result);
    return 0;
}

void check_api(struct exam *exam, enum gpu_api api)
{
    exam_begin_topic(exam, api_name(api), api_title(api));
    if (!(layers_built() >> api & 1)) {
        FOUND(exam, NOTE, "not_built",
              exam_text(exam, "This gpuzone was built without %s.", api_title(api)),
              .remedy = "Build it again where that API's headers are installed.");
        return;
    }
    const uint32_t count = count_devices(exam, api);
    const bool has_layer = count && check_layer(exam, api);
    for (uint32_t device = 0; device < count; device++)
        check_device(exam, api, (int)device, has_layer);
}
