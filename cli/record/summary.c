/* The lines with which `record` ends: what was recorded, what was lost and how to view it. */
#include "cli/record/summary.h"

#include "analysis/gpu_time.h"
#include "cli/base.h"
#include "cli/input.h"
#include "format/apis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *zone_prefix; /* of the layer's own CPU zones */
    const char *if_used;
    const char *if_unseen;
} api_facts[] = {
    [GPU_API_VULKAN] = {"vk", "used a Vulkan device, but submitted no command buffer",
                        "created no Vulkan device, or submitted nothing to it"},
    [GPU_API_OPENGL] = {"gl", "used OpenGL, but drew nothing, or nothing within --frames",
                        "drew nothing with OpenGL, or is linked statically"},
    [GPU_API_OPENCL] = {"cl",
                        "used OpenCL, but enqueued no kernel or transfer, or none within --frames",
                        "enqueued nothing with OpenCL, or uses a loader that has no layers"},
};

struct totals {
    uint64_t processes;
    uint64_t cpu_zones;
    uint64_t gpu_zones;
    uint64_t submits;
    uint64_t frames;         /* of every series */
    uint64_t marked_frames;  /* of the series `frame`, */
    uint64_t present_frames; /* and of `present` */
    uint64_t queues;
    uint64_t samples;
    uint64_t switches;
    int64_t start_ns;
    int64_t end_ns;
    unsigned used_apis;
    bool submitted;
};

static bool count_process(void *context, const struct trace_process *process)
{
    struct totals *totals = context;
    if (totals->processes == 0 || process->start_ns < totals->start_ns)
        totals->start_ns = process->start_ns;
    if (totals->processes == 0 || process->end_ns > totals->end_ns)
        totals->end_ns = process->end_ns;
    totals->processes++;
    return true;
}

static bool count_queue(void *context, const struct trace_queue *queue)
{
    struct totals *totals = context;
    (void)queue;
    totals->queues++;
    totals->submitted = true;
    return true;
}

static bool count_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct totals *totals = context;
    const char *name = cpu->zone.site->name;
    totals->cpu_zones++;
    totals->submitted |= cpu->zone.flows.outgoing_count > 0;
    for (size_t api = 0; api < COUNT_OF(api_facts); api++) {
        if (strncmp(name, api_facts[api].zone_prefix, 2) == 0 && name[2] >= 'A' && name[2] <= 'Z')
            totals->used_apis |= 1u << api;
    }
    return true;
}

static bool count_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct totals *totals = context;
    totals->gpu_zones++;
    totals->submits += gpu_zone_is_submit(gpu);
    return true;
}

static bool count_frame(void *context, const struct trace_frame *frame)
{
    struct totals *totals = context;
    totals->frames++;
    totals->marked_frames += strcmp(frame->name, "frame") == 0;
    totals->present_frames += strcmp(frame->name, "present") == 0;
    return true;
}

static bool count_sample(void *totals, const struct trace_sample *sample)
{
    (void)sample;
    ((struct totals *)totals)->samples++;
    return true;
}

static bool count_switch(void *totals, const struct trace_switch *event)
{
    (void)event;
    ((struct totals *)totals)->switches++;
    return true;
}

/* Those that --frames counts. A second window, say, has the same frames again in another series. */
static uint64_t main_frames(const struct totals *totals)
{
    return totals->marked_frames ? totals->marked_frames : totals->present_frames;
}

static void say_totals(const char *path, const struct totals *totals)
{
    const uint64_t frames = main_frames(totals) ? main_frames(totals) : totals->frames;
    say("recorded %.3f s of %" PRIu64 " process%s in %s",
        ((double)totals->end_ns - (double)totals->start_ns) / 1e9, totals->processes,
        totals->processes == 1 ? "" : "es", path);
    say("%" PRIu64 " CPU zone%s, %" PRIu64 " frame%s, %" PRIu64 " GPU zone%s in %" PRIu64
        " submit%s on %" PRIu64 " queue%s",
        totals->cpu_zones, plural(totals->cpu_zones), frames, plural(frames), totals->gpu_zones,
        plural(totals->gpu_zones), totals->submits, plural(totals->submits), totals->queues,
        plural(totals->queues));
    if (totals->frames > frames)
        say("those are the frames of `%s`; other series have %" PRIu64 " more",
            totals->marked_frames ? "frame" : "present", totals->frames - frames);
    if (totals->samples || totals->switches)
        say("%" PRIu64 " sample%s, %" PRIu64 " context switch%s", totals->samples,
            plural(totals->samples), totals->switches, totals->switches == 1 ? "" : "es");
}

/* NULL if the trace does not show it. */
static const char *why_no_gpu_work(const struct totals *totals, bool has_losses)
{
    /* The layers stay out whatever this variable's value is. */
    if (getenv("GPUZONE_DISABLE"))
        return "GPUZONE_DISABLE is set";
    if (totals->processes == 0)
        return "no process loaded gpuzone; the program used no API that is traced, cleared its "
               "environment, or runs where the layers are hidden (a container, another "
               "architecture); `gpuzone doctor PROGRAM` looks for the cause";
    if (has_losses)
        return "any that was submitted could not be timed; see what was lost";
    if (totals->used_apis == 1u << GPU_API_VULKAN && totals->submitted)
        return "the submits held no command buffer";
    return NULL;
}

static void say_no_gpu_work(const struct totals *totals, bool has_losses, unsigned apis)
{
    const char *reason = why_no_gpu_work(totals, has_losses);
    if (reason)
        say("no GPU work: %s", reason);
    for (size_t api = 0; api < COUNT_OF(api_facts); api++) {
        if (!reason && totals->used_apis >> api & 1)
            say("no GPU work: the program %s", api_facts[api].if_used);
        else if (!reason && !totals->used_apis && apis >> api & 1)
            say("no GPU work: the program %s", api_facts[api].if_unseen);
    }
    if (apis != API_SET_ALL && getenv("GPUZONE_API"))
        say("only %s was traced; see --api", getenv("GPUZONE_API"));
}

static void say_no_frames(const struct totals *totals)
{
    say("warning: --frames had no frames to count, so the whole run was frame 1");
    say("end frames with gpuzone_frame_mark()%s, or record without --frames and give --step to "
        "`gpuzone frames`",
        totals->used_apis >> GPU_API_VULKAN & 1 ? " or VK_EXT_frame_boundary" : "");
}

static void say_how_to_view(const char *path)
{
    size_t stem_size = strlen(path) - (ends_with(path, ".gpuz") ? strlen(".gpuz") : 0);
    char *converted = text_format("%.*s.pftrace", (int)stem_size, path);
    char *input = shell_word(path);
    char *output = shell_word(converted);
    say("to view it: gpuzone convert %s -o %s", input, output);
    say("then open that file in https://ui.perfetto.dev");
    free(output);
    free(input);
    free(converted);
}

void summary_print(const char *trace_path, bool is_sent_on, bool is_whole, unsigned apis)
{
    static const struct trace_visitor visitor = {
        .process = count_process,
        .queue = count_queue,
        .cpu_zone = count_cpu_zone,
        .gpu_zone = count_gpu_zone,
        .frame = count_frame,
        .sample = count_sample,
        .context_switch = count_switch,
    };
    struct input *input = input_open(trace_path);
    if (!input)
        return;
    struct totals totals = {0};
    if (!input_read(input, &visitor, &totals)) {
        input_close(input);
        return;
    }
    bool has_losses = input_has_losses(input) || !is_whole;
    const char *place = is_sent_on ? "the output" : trace_path;
    if (totals.processes)
        say_totals(place, &totals);
    else
        say("recorded nothing; %s is an empty trace", place);
    if (totals.gpu_zones == 0 && (totals.processes || is_whole))
        say_no_gpu_work(&totals, has_losses, apis);
    const char *range = getenv("GPUZONE_FRAMES");
    if (range && *range && totals.processes && !main_frames(&totals))
        say_no_frames(&totals);
    input_close(input);
    if (totals.processes && !has_losses)
        say("nothing was lost");
    if (totals.processes && !is_sent_on)
        say_how_to_view(trace_path);
}
