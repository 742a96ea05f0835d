/* The lines with which `record` ends: what was recorded, what was lost and how to view it. */
#include "cli/record/summary.h"

#include "analysis/model/gpu_time.h"
#include "cli/common/messages.h"
#include "cli/input/input.h"
#include "cli/record/drain/server.h"
#include "cli/record/watch/reasons.h"
#include "trace/event_forest.h"

#include <inttypes.h>

/* Of the layers' own CPU zones. */
static const char *const zone_prefixes[] = {
    [GPU_API_VULKAN] = "vk", [GPU_API_OPENGL] = "gl", [GPU_API_OPENCL] = "cl"};

struct record_totals {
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
    uint64_t gpu_states, throttled_states;
    int64_t start_ns;
    int64_t end_ns;
    struct pauses pauses;
    unsigned used_apis;
    uint64_t noted_sites;                /* the last forest's sites_number */
    ARRAY(struct recorded_process) each; /* by a process's index */
};

static struct recorded_process *recorded_of(struct record_totals *totals,
                                            const struct trace_process *process)
{
    return ARRAY_AT(totals->each, process->index);
}

static bool count_process(void *context, const struct trace_process *process)
{
    struct record_totals *totals = context;
    if (totals->processes == 0 || process->start_ns < totals->start_ns)
        totals->start_ns = process->start_ns;
    if (totals->processes == 0 || process->end_ns > totals->end_ns)
        totals->end_ns = process->end_ns;
    totals->processes++;
    *recorded_of(totals, process) = (struct recorded_process){
        .pid = process->is_observed ? 0 : (int)process->os_pid, .name = process->name};
    return true;
}

static bool count_queue(void *totals, const struct trace_queue *queue)
{
    (void)queue;
    ((struct record_totals *)totals)->queues++;
    return true;
}

static void note_site(struct record_totals *totals, const struct trace_site *site,
                      const struct trace_thread *thread)
{
    const char *name = site->name;
    for (size_t api = 0; api < COUNT_OF(zone_prefixes); api++) {
        const char *prefix = zone_prefixes[api];
        if (name[0] == prefix[0] && name[1] == prefix[1] && name[2] >= 'A' && name[2] <= 'Z') {
            totals->used_apis |= 1u << api;
            recorded_of(totals, thread->process)->called_apis |= 1u << api;
        }
    }
}

static bool count_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct record_totals *totals = context;
    totals->cpu_zones++;
    note_site(totals, cpu->zone.site, cpu->thread);
    return true;
}

static bool count_cpu_forest(void *context, const struct trace_forest *forest)
{
    struct record_totals *totals = context;
    totals->cpu_zones += forest->count;
    for (size_t i = 0; forest->sites_number != totals->noted_sites && i < forest->site_count; i++)
        note_site(totals, forest->sites[i], forest->thread);
    totals->noted_sites = forest->sites_number;
    return true;
}

static bool count_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct record_totals *totals = context;
    totals->gpu_zones++;
    totals->submits += gpu_zone_is_submit(gpu);
    unsigned api = 0;
    while (api < GPU_API_CUSTOM && strcmp(gpu->queue->api, api_name(api)) != 0)
        api++;
    recorded_of(totals, gpu->queue->process)->timed_apis |= 1u << api;
    return true;
}

static bool count_frame(void *context, const struct trace_frame *frame)
{
    struct record_totals *totals = context;
    totals->frames++;
    const bool is_marked = strcmp(frame->name, "frame") == 0;
    const bool is_present = strcmp(frame->name, "present") == 0;
    totals->marked_frames += is_marked;
    totals->present_frames += is_present;
    recorded_of(totals, frame->process)->marked_frames += is_marked;
    recorded_of(totals, frame->process)->present_frames += is_present;
    return true;
}

static bool note_pause(void *context, const struct trace_pause *pause)
{
    struct record_totals *totals = context;
    pauses_add(&totals->pauses, pause);
    recorded_of(totals, pause->process)->was_paused = true;
    return true;
}

static bool note_loss(void *totals, const struct trace_loss *loss)
{
    if (loss->process)
        recorded_of(totals, loss->process)->has_losses = true;
    return true;
}

static bool count_sample(void *totals, const struct trace_sample *sample)
{
    (void)sample;
    ((struct record_totals *)totals)->samples++;
    return true;
}

static bool count_switch(void *totals, const struct trace_switch *event)
{
    (void)event;
    ((struct record_totals *)totals)->switches++;
    return true;
}

static bool count_gpu_state(void *context, const struct trace_gpu_state *state)
{
    struct record_totals *totals = context;
    totals->gpu_states++;
    totals->throttled_states += trace_gpu_is_throttled(state);
    return true;
}

/* Those that --frames counts. A second window, say, has the same frames again in another series. */
static uint64_t main_frames(const struct record_totals *totals)
{
    return totals->marked_frames ? totals->marked_frames : totals->present_frames;
}

static void say_pauses(const struct record_totals *totals)
{
    const int64_t ns = paused_ns(&totals->pauses, NULL, totals->start_ns, totals->end_ns);
    if (!ns)
        return;
    if (!pool_servers_stayed_paused() || totals->cpu_zones + totals->frames + totals->gpu_zones)
        say("it was paused for %.3f s of that", (double)ns / 1e9);
    else
        say("it was paused throughout; 'gpuzone resume PID' starts a capture");
}

static void say_totals(const char *path, const struct record_totals *totals)
{
    const uint64_t frames = main_frames(totals) ? main_frames(totals) : totals->frames;
    say("recorded %.3f s of %" PRIu64 " process%s in %s",
        ((double)totals->end_ns - (double)totals->start_ns) / 1e9, totals->processes,
        totals->processes == 1 ? "" : "es", path);
    say_pauses(totals);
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
    if (totals->throttled_states)
        say("%" PRIu64 " sample%s of the GPU's state; it was throttled in %" PRIu64,
            totals->gpu_states, plural(totals->gpu_states), totals->throttled_states);
    else if (totals->gpu_states)
        say("%" PRIu64 " sample%s of the GPU's state", totals->gpu_states,
            plural(totals->gpu_states));
}

static void say_no_frames(const struct record_totals *totals)
{
    say("warning: --frames had no frames to count, so the whole run was frame 1");
    say("end frames with gpuzone_frame_mark()%s, or record without --frames and give --step to "
        "`gpuzone frames`",
        totals->used_apis >> GPU_API_VULKAN & 1 ? " or VK_EXT_frame_boundary" : "");
}

static void say_how_to_view(const char *path)
{
    char *input = shell_word(path);
    say("to view it: gpuzone view %s", input);
    free(input);
}

void summary_print(const char *trace_path, bool is_sent_on, bool is_whole,
                   const struct seen_processes *seen)
{
    static const struct trace_visitor visitor = {
        .process = count_process,
        .queue = count_queue,
        .cpu_zone = count_cpu_zone,
        .cpu_forest = count_cpu_forest,
        .gpu_zone = count_gpu_zone,
        .frame = count_frame,
        .pause = note_pause,
        .loss = note_loss,
        .sample = count_sample,
        .context_switch = count_switch,
        .gpu_state = count_gpu_state,
    };
    struct input *input = input_open(trace_path);
    if (!input)
        return;
    struct record_totals totals = {0};
    if (!input_read(input, &visitor, &totals)) {
        pauses_free(&totals.pauses);
        free(totals.each.items);
        input_close(input);
        return;
    }
    bool has_losses = input_has_losses(input) || !is_whole;
    const char *place = is_sent_on ? "the output" : trace_path;
    if (totals.processes)
        say_totals(place, &totals);
    else
        say("recorded nothing; %s is an empty trace", place);
    has_losses |= reasons_print(totals.each.items, totals.each.count, is_whole, seen);
    const bool was_paused = totals.pauses.of_any.count;
    pauses_free(&totals.pauses);
    free(totals.each.items);
    const char *range = getenv("GPUZONE_FRAMES");
    if (range && *range && totals.processes && !main_frames(&totals) && !was_paused)
        say_no_frames(&totals);
    input_close(input);
    if (totals.processes && !has_losses)
        say("nothing was lost");
    if (totals.processes && !is_sent_on)
        say_how_to_view(trace_path);
}
