/* Compares what the watcher saw with what the trace holds. The trace wins: a look may be stale. */
#include "cli/record/watch/reasons.h"

#include "cli/common/messages.h"
#include "format/settings.h"
#include "os/command/self.h"

#include <inttypes.h>

enum { MAX_LINES = 12, HAS_TRACE = 1 << 8 /* one more bit in a set of APIs */ };

enum reason_weight {
    WEIGHT_MISSING, /* something ran, and is not in the trace */
    WEIGHT_IDLE,    /* an API was ready to be recorded, and gave nothing */
    WEIGHT_SLIGHT,  /* worth saying only if nothing else explains a trace with no GPU work */
};

struct reason {
    enum reason_weight weight;
    int pid;
    const char *name;
    char *text; /* follows the name */
};

static struct {
    ARRAY(struct reason) all;
    bool is_whole;
    int pid; /* these two are the process that is being judged */
    const char *name;
} reasons;

__attribute__((format(printf, 2, 3))) static void add(enum reason_weight weight, const char *format,
                                                      ...)
{
    struct reason reason = {weight, reasons.pid, reasons.name, NULL};
    va_list arguments;
    va_start(arguments, format);
    reason.text = text_format_list(format, arguments);
    va_end(arguments);
    ARRAY_APPEND(reasons.all, reason);
}

static void judge_range(const struct recorded_process *process, uint64_t first)
{
    const uint64_t frames = process->marked_frames > process->present_frames
                                ? process->marked_frames
                                : process->present_frames;
    if (frames + 1 < first)
        add(WEIGHT_MISSING,
            "ended after %" PRIu64 " frame%s, and --frames begins at %" PRIu64 ", so %s", frames,
            plural(frames), first,
            process->timed_apis ? "only its submits were recorded"
                                : "its GPU work was not recorded");
    else if (process->called_apis & ~process->timed_apis & 1u << GPU_API_OPENCL)
        add(WEIGHT_MISSING, "used OpenCL, but enqueued no kernel or transfer within --frames");
}

static void judge_recorded(const struct recorded_process *process)
{
    static const char *const idle[LAYER_COUNT] = {
        [GPU_API_VULKAN] = "used a Vulkan device, but submitted no command buffer",
        [GPU_API_OPENGL] = "used OpenGL, but drew nothing",
        [GPU_API_OPENCL] = "used OpenCL, but enqueued no kernel or transfer",
    };
    const size_t before = reasons.all.count;
    if (process->was_paused)
        return;
    struct frame_range range;
    if ((process->called_apis | process->timed_apis) & API_SET_ALL &&
        frame_range_parse(os_variable_or("GPUZONE_FRAMES", ""), &range))
        judge_range(process, range.first);
    if (reasons.all.count > before)
        return;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (!((process->called_apis & ~process->timed_apis) >> api & 1))
            continue;
        if (process->has_losses)
            add(WEIGHT_IDLE, "used %s, but none of its work was timed; see what was lost",
                api_title(api));
        else
            add(WEIGHT_IDLE, "%s", idle[api]);
    }
}

static void judge_api(const struct seen_process *process, const struct recorded_process *traced,
                      enum gpu_api api)
{
    static const char *const idle[LAYER_COUNT] = {
        [GPU_API_VULKAN] = "loaded Vulkan, but submitted nothing to a device",
        [GPU_API_OPENGL] = "loaded OpenGL, but drew nothing in a context",
        [GPU_API_OPENCL] = "loaded OpenCL, but enqueued nothing on a queue",
    };
    char *const *paths = process->loaded.paths;
    const char *cause = process->diagnosis.of_process ? process->diagnosis.of_process
                                                      : process->diagnosis.of_api[api];
    /* A loader takes its drivers before its layers, and the last look may have fallen between. */
    const bool has_layer = paths[ROLE_LAYER + api] ||
                           (api == GPU_API_OPENGL && paths[ROLE_RELAY]) ||
                           (traced->pid && !paths[ROLE_RECORDER]);
    if (cause)
        add(WEIGHT_MISSING, "loaded %s, which was not recorded: %s", api_title(api), cause);
    else if (!has_layer)
        add(WEIGHT_MISSING, "loaded a driver for %s but not gpuzone's layer, %s", api_title(api),
            process->diagnosis.is_examined ? "though it was started with all that the layer needs"
                                           : "and ended before it could be examined");
    else if (!traced->timed_apis && !traced->was_paused)
        add(WEIGHT_IDLE, "%s", idle[api]);
}

/* For a process with no driver of an API that is traced. */
static void judge_without_driver(const struct seen_process *process, bool is_traced)
{
    char *const *paths = process->loaded.paths;
    const bool has_loader = paths[ROLE_LOADER + GPU_API_VULKAN] ||
                            paths[ROLE_LOADER + GPU_API_OPENGL] ||
                            paths[ROLE_LOADER + GPU_API_OPENCL];
    const bool has_device = paths[ROLE_DEVICE] && !(process->inherited >> ROLE_DEVICE & 1);
    if (process->hidden_by && (has_device || (process->has_other_rights && !is_traced)))
        add(WEIGHT_MISSING, "was not recorded: %s", process->hidden_by);
    else if (process->hidden_by)
        add(WEIGHT_SLIGHT, "is not traced: %s", process->hidden_by);
    else if (paths[ROLE_OTHER_API])
        add(has_device ? WEIGHT_MISSING : WEIGHT_SLIGHT,
            "loaded %s, whose API gpuzone does not trace", path_name(paths[ROLE_OTHER_API]));
    else if (has_device)
        add(WEIGHT_MISSING, "used %s through no API that gpuzone traces", paths[ROLE_DEVICE]);
    else if (has_loader && !paths[ROLE_MESA_DRIVER])
        add(WEIGHT_SLIGHT, "has a GPU API's loader but loaded no driver, so it used no GPU API");
}

/* The APIs whose drivers the process loaded itself, and did not inherit. */
static unsigned loaded_apis(const struct seen_process *process)
{
    unsigned apis = 0;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        const char *driver = loaded_files_driver(&process->loaded, api);
        for (unsigned role = 0; driver && role < ROLE_COUNT; role++)
            if (process->loaded.paths[role] == driver && !(process->inherited >> role & 1))
                apis |= 1u << api;
    }
    return apis;
}

static void judge_seen(const struct seen_process *process, struct recorded_process traced)
{
    const struct diagnosis *diagnosis = &process->diagnosis;
    const bool has_recorder = process->loaded.paths[ROLE_RECORDER];
    const unsigned apis = loaded_apis(process);
    /* A forked child's trace begins with its first event, so it may rightly have none. */
    const bool should_be_traced =
        has_recorder && (!process->is_forked || (apis && diagnosis->of_parts_folder));
    /* If gpuzone was kept out, its pid in the trace is an earlier program's or another sandbox's.
     */
    if (diagnosis->of_process && !(has_recorder && diagnosis->can_start_itself))
        traced = (struct recorded_process){0};

    if (!traced.pid && diagnosis->of_process && (apis || should_be_traced)) {
        add(WEIGHT_MISSING, "was not recorded: %s", diagnosis->of_process);
    } else if (!traced.pid && should_be_traced && diagnosis->of_parts_folder) {
        add(WEIGHT_MISSING, "was not recorded: %s", diagnosis->of_parts_folder);
    } else if (!traced.pid && should_be_traced) {
        /* A pool server has already named the processes that it could not record. */
        if (reasons.is_whole || !process->loaded.paths[ROLE_POOL_FOLDER])
            add(WEIGHT_MISSING, "loaded gpuzone, but no recording came from it%s",
                diagnosis->is_examined ? "" : ", and it ended before it could be examined");
    } else if (apis) {
        const unsigned alike = loaded_files_alike_apis(&process->loaded);
        unsigned shown = traced.called_apis | traced.timed_apis;
        shown |= shown & alike ? alike : 0;
        for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++)
            if ((apis & ~shown) >> api & 1)
                judge_api(process, &traced, api);
    } else if (!traced.called_apis && !traced.timed_apis) {
        judge_without_driver(process, traced.pid);
    }
}

static int compare_recorded(const void *one, const void *other)
{
    return ((const struct recorded_process *)one)->pid -
           ((const struct recorded_process *)other)->pid;
}

/* The first of the sorted list that has the pid; else its end. */
static struct recorded_process *first_with(struct recorded_process *all, size_t count, int pid)
{
    const struct recorded_process key = {.pid = pid};
    struct recorded_process *each =
        count && pid ? bsearch(&key, all, count, sizeof key, compare_recorded) : NULL;
    while (each && each > all && each[-1].pid == pid)
        each--;
    return each ? each : all + count;
}

/* The APIs whose layers the process has mapped, and HAS_TRACE for a pool. Ignores `but_roles`. */
static unsigned signs_of_recording(const struct seen_process *process, unsigned but_roles)
{
    const unsigned roles = loaded_files_roles(&process->loaded) & ~but_roles;
    return (roles >> ROLE_LAYER & API_SET_ALL) | (roles >> ROLE_POOL_FOLDER & 1 ? HAS_TRACE : 0);
}

/* A pid can stand for several processes: one in each sandbox, or before and after an exec. So what
 * the trace has under a pid goes first to those that were seen to record it. */
static void attribute_recordings(struct recorded_process *all, size_t count,
                                 const struct seen_process *process)
{
    unsigned wanted = signs_of_recording(process, process->inherited);
    for (struct recorded_process *each = first_with(all, count, process->own_pid);
         each < all + count && each->pid == process->own_pid; each++) {
        const unsigned taken =
            wanted & (HAS_TRACE | each->called_apis | each->timed_apis) & ~each->attributed;
        each->attributed |= taken;
        wanted &= ~taken;
    }
}

/* All in the trace that may have come from that process. */
static struct recorded_process recorded_by(struct recorded_process *all, size_t count,
                                           const struct seen_process *process)
{
    const unsigned signs = signs_of_recording(process, 0);
    struct recorded_process sum = {0};
    for (const struct recorded_process *each = first_with(all, count, process->own_pid);
         each < all + count && each->pid == process->own_pid; each++) {
        const unsigned its = signs | ~each->attributed;
        sum.pid = its & HAS_TRACE ? each->pid : sum.pid;
        sum.was_paused |= each->was_paused;
        sum.called_apis |= each->called_apis & its;
        sum.timed_apis |= each->timed_apis & its;
    }
    return sum;
}

/* 0 if the two reasons can share a line. */
static int compare_lines(const struct reason *one, const struct reason *other)
{
    if (one->weight != other->weight)
        return one->weight < other->weight ? -1 : 1;
    const int order = strcmp(one->name, other->name);
    return order ? order : strcmp(one->text, other->text);
}

static int compare_reasons(const void *one, const void *other)
{
    const int order = compare_lines(one, other);
    return order ? order : ((const struct reason *)one)->pid - ((const struct reason *)other)->pid;
}

/* Returns how many of the sorted reasons the line covers. */
static size_t say_line(const struct reason *sorted, size_t count, bool has_gpu_work)
{
    size_t covered = 1;
    size_t others = 0;
    for (; covered < count && compare_lines(sorted, &sorted[covered]) == 0; covered++)
        others += sorted[covered].pid != sorted[covered - 1].pid;
    char more[48] = "";
    if (others)
        snprintf(more, sizeof more, ", and %zu more", others);
    say("%s%s (pid %d%s) %s",
        sorted->weight == WEIGHT_MISSING ? "warning: "
        : has_gpu_work                   ? ""
                                         : "no GPU work: ",
        sorted->name, sorted->pid, more, sorted->text);
    return covered;
}

static void say_nothing_was_seen(const struct seen_processes *seen, bool is_empty)
{
    unsigned apis = API_SET_ALL;
    api_set_parse(os_variable_or("GPUZONE_API", ""), &apis);
    if (seen->is_blind)
        say("no GPU work: none reached the layers, and /proc does not show what the program "
            "loaded");
    else
        say("no GPU work: the program used no GPU API%s",
            seen->may_have_missed_some ? ", unless in a process too brief to be seen" : "");
    if (is_empty && seen->was_recorder_opened)
        say("gpuzone's library was opened meanwhile, but by no process that could be seen");
    if (apis != API_SET_ALL && (seen->is_blind || seen->may_have_missed_some))
        say("only %s was traced; see --api", getenv("GPUZONE_API"));
}

static void say_all(const struct reason *sorted, size_t count, bool has_gpu_work)
{
    const bool needs_slight = !has_gpu_work && sorted[0].weight == WEIGHT_SLIGHT;
    while (count && sorted[count - 1].weight == WEIGHT_SLIGHT && !needs_slight)
        count--;
    size_t said = 0;
    for (unsigned lines = 0; said < count && lines < MAX_LINES; lines++)
        said += say_line(sorted + said, count - said, has_gpu_work);
    if (said < count)
        say("and %zu more of the kind", count - said);
}

bool reasons_print(struct recorded_process *recorded, size_t count, bool is_whole,
                   const struct seen_processes *seen)
{
    /* The layers stay out whatever this variable's value is. */
    if (getenv("GPUZONE_DISABLE")) {
        say("no GPU work: GPUZONE_DISABLE is set");
        return true;
    }
    reasons.is_whole = is_whole;
    bool has_gpu_work = false; /* or may have had, in a pause */
    if (count)
        qsort(recorded, count, sizeof *recorded, compare_recorded);
    for (size_t i = 0; i < count; i++) {
        reasons.pid = recorded[i].pid;
        reasons.name = recorded[i].name;
        judge_recorded(&recorded[i]);
        has_gpu_work |= recorded[i].timed_apis || recorded[i].was_paused;
    }
    for (size_t i = 0; i < seen->ended.count; i++)
        attribute_recordings(recorded, count, &seen->ended.items[i]);
    for (size_t i = 0; i < seen->ended.count; i++) {
        const struct seen_process *process = &seen->ended.items[i];
        reasons.pid = process->pid;
        reasons.name = process->name;
        judge_seen(process, recorded_by(recorded, count, process));
    }

    array_sort(&reasons.all, compare_reasons);
    const struct reason *all = reasons.all.items;
    if (reasons.all.count)
        say_all(all, reasons.all.count, has_gpu_work);
    else if (!has_gpu_work && (count || is_whole))
        say_nothing_was_seen(seen, count == 0);
    return reasons.all.count && all[0].weight == WEIGHT_MISSING;
}
