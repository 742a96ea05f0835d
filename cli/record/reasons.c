/* Compares what the witness saw with what the trace holds. The trace wins: a look may be stale. */
#include "cli/record/reasons.h"

#include "cli/record/child.h"
#include "cli/record/environment.h"
#include "format/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LINES = 12, HAS_TRACE = 1 << 8 /* goes with a set of APIs */ };

enum weight {
    WEIGHT_MISSING, /* something ran, and is not in the trace */
    WEIGHT_IDLE,    /* an API was ready to be recorded, and gave nothing */
    WEIGHT_SLIGHT,  /* worth saying only if nothing else explains a trace with no GPU work */
};

struct reason {
    enum weight weight;
    pid_t pid;
    const char *name;
    char *text; /* follows the name */
};

struct reasons {
    ARRAY(struct reason) all;
    bool is_whole;
    pid_t pid; /* these two are the process that is being judged */
    const char *name;
};

__attribute__((format(printf, 3, 4))) static void add(struct reasons *reasons, enum weight weight,
                                                      const char *format, ...)
{
    struct reason reason = {weight, reasons->pid, reasons->name, NULL};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&reason.text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    ARRAY_APPEND(reasons->all, reason);
}

static void judge_range(struct reasons *reasons, const struct recorded *process, uint64_t first)
{
    const uint64_t frames = process->marked_frames > process->present_frames
                                ? process->marked_frames
                                : process->present_frames;
    if (frames + 1 < first)
        add(reasons, WEIGHT_MISSING,
            "ended after %" PRIu64 " frame%s, and --frames begins at %" PRIu64 ", so %s", frames,
            plural(frames), first,
            process->timed_apis ? "only its submits were recorded"
                                : "its GPU work was not recorded");
    else if (process->called_apis & ~process->timed_apis & 1u << GPU_API_OPENCL)
        add(reasons, WEIGHT_MISSING,
            "used OpenCL, but enqueued no kernel or transfer within --frames");
}

static void judge_recorded(struct reasons *reasons, const struct recorded *process)
{
    static const char *const idle[LAYER_COUNT] = {
        [GPU_API_VULKAN] = "used a Vulkan device, but submitted no command buffer",
        [GPU_API_OPENGL] = "used OpenGL, but drew nothing",
        [GPU_API_OPENCL] = "used OpenCL, but enqueued no kernel or transfer",
    };
    const size_t before = reasons->all.count;
    struct frame_range range;
    if ((process->called_apis | process->timed_apis) & API_SET_ALL &&
        frame_range_parse(environment_get("GPUZONE_FRAMES", ""), &range))
        judge_range(reasons, process, range.first);
    if (reasons->all.count > before)
        return;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        if (!((process->called_apis & ~process->timed_apis) >> api & 1))
            continue;
        if (process->has_losses)
            add(reasons, WEIGHT_IDLE, "used %s, but none of its work was timed; see what was lost",
                api_title(api));
        else
            add(reasons, WEIGHT_IDLE, "%s", idle[api]);
    }
}

static void judge_api(struct reasons *reasons, const struct sighting *sighting,
                      const struct recorded *traced, enum gpu_api api)
{
    static const char *const idle[LAYER_COUNT] = {
        [GPU_API_VULKAN] = "loaded Vulkan, but submitted nothing to a device",
        [GPU_API_OPENGL] = "loaded OpenGL, but drew nothing in a context",
        [GPU_API_OPENCL] = "loaded OpenCL, but enqueued nothing on a queue",
    };
    char *const *paths = sighting->mapped.paths;
    const char *obstacle =
        sighting->obstacles.to_all ? sighting->obstacles.to_all : sighting->obstacles.to_api[api];
    /* A loader takes its drivers before its layers, and the last look may have fallen between. */
    const bool has_layer = paths[ROLE_LAYER + api] ||
                           (api == GPU_API_OPENGL && paths[ROLE_RELAY]) ||
                           (traced->pid && !paths[ROLE_RECORDER]);
    if (obstacle)
        add(reasons, WEIGHT_MISSING, "loaded %s, which was not recorded: %s", api_title(api),
            obstacle);
    else if (!has_layer)
        add(reasons, WEIGHT_MISSING, "loaded a driver for %s but not gpuzone's layer, %s",
            api_title(api),
            sighting->obstacles.is_examined ? "though it was started with all that the layer needs"
                                            : "and ended before it could be examined");
    else if (!traced->timed_apis)
        add(reasons, WEIGHT_IDLE, "%s", idle[api]);
}

/* For a process with no driver of an API that is traced. */
static void judge_without_driver(struct reasons *reasons, const struct sighting *sighting,
                                 bool is_traced)
{
    char *const *paths = sighting->mapped.paths;
    const bool has_loader = paths[ROLE_LOADER + GPU_API_VULKAN] ||
                            paths[ROLE_LOADER + GPU_API_OPENGL] ||
                            paths[ROLE_LOADER + GPU_API_OPENCL];
    const bool has_device = paths[ROLE_DEVICE] && !(sighting->inherited >> ROLE_DEVICE & 1);
    if (sighting->hidden_by && (has_device || (sighting->has_other_rights && !is_traced)))
        add(reasons, WEIGHT_MISSING, "was not recorded: %s", sighting->hidden_by);
    else if (sighting->hidden_by)
        add(reasons, WEIGHT_SLIGHT, "is not traced: %s", sighting->hidden_by);
    else if (paths[ROLE_OTHER_API])
        add(reasons, has_device ? WEIGHT_MISSING : WEIGHT_SLIGHT,
            "loaded %s, whose API gpuzone does not trace", basename(paths[ROLE_OTHER_API]));
    else if (has_device)
        add(reasons, WEIGHT_MISSING, "used %s through no API that gpuzone traces",
            paths[ROLE_DEVICE]);
    else if (has_loader && !paths[ROLE_MESA_DRIVER])
        add(reasons, WEIGHT_SLIGHT,
            "has a GPU API's loader but loaded no driver, so it used no GPU API");
}

/* The APIs whose drivers it loaded itself. */
static unsigned loaded_apis(const struct sighting *sighting)
{
    unsigned apis = 0;
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++) {
        const char *driver = mapped_driver(&sighting->mapped, api);
        for (unsigned role = 0; driver && role < ROLE_COUNT; role++)
            if (sighting->mapped.paths[role] == driver && !(sighting->inherited >> role & 1))
                apis |= 1u << api;
    }
    return apis;
}

static void judge_sighting(struct reasons *reasons, const struct sighting *sighting,
                           struct recorded traced)
{
    const struct obstacles *obstacles = &sighting->obstacles;
    const bool has_recorder = sighting->mapped.paths[ROLE_RECORDER];
    const unsigned apis = loaded_apis(sighting);
    /* A forked child's trace begins with its first event, so it may rightly have none. */
    const bool should_be_traced =
        has_recorder && (!sighting->is_forked || (apis && obstacles->to_collecting));
    /* The pid in the trace is then that of an earlier program, or of another namespace. */
    if (obstacles->to_all && !(has_recorder && obstacles->can_start_itself))
        traced = (struct recorded){0};

    if (!traced.pid && obstacles->to_all && (apis || should_be_traced)) {
        add(reasons, WEIGHT_MISSING, "was not recorded: %s", obstacles->to_all);
    } else if (!traced.pid && should_be_traced && obstacles->to_collecting) {
        add(reasons, WEIGHT_MISSING, "was not recorded: %s", obstacles->to_collecting);
    } else if (!traced.pid && should_be_traced) {
        /* The pool server has named those that it knows of. */
        if (reasons->is_whole || !sighting->mapped.paths[ROLE_SHARED_MEMORY])
            add(reasons, WEIGHT_MISSING, "loaded gpuzone, but no recording came from it%s",
                obstacles->is_examined ? "" : ", and it ended before it could be examined");
    } else if (apis) {
        unsigned shown = traced.called_apis | traced.timed_apis;
        shown |=
            shown & mapped_alike_apis(&sighting->mapped) ? mapped_alike_apis(&sighting->mapped) : 0;
        for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++)
            if ((apis & ~shown) >> api & 1)
                judge_api(reasons, sighting, &traced, api);
    } else if (!traced.called_apis && !traced.timed_apis) {
        judge_without_driver(reasons, sighting, traced.pid);
    }
}

static int compare_recorded(const void *one, const void *other)
{
    return ((const struct recorded *)one)->pid - ((const struct recorded *)other)->pid;
}

/* The first of the sorted list that has the pid; else its end. */
static struct recorded *first_with(struct recorded *all, size_t count, pid_t pid)
{
    const struct recorded key = {.pid = pid};
    struct recorded *each =
        count && pid ? bsearch(&key, all, count, sizeof key, compare_recorded) : NULL;
    while (each && each > all && each[-1].pid == pid)
        each--;
    return each ? each : all + count;
}

/* The APIs whose layers it has mapped, and HAS_TRACE for a pool, less those in the given roles. */
static unsigned signs_of_recording(const struct sighting *sighting, unsigned but_roles)
{
    const unsigned roles = mapped_roles(&sighting->mapped) & ~but_roles;
    return (roles >> ROLE_LAYER & API_SET_ALL) | (roles >> ROLE_SHARED_MEMORY & 1 ? HAS_TRACE : 0);
}

/* A pid can stand for several processes: one in each sandbox, or before and after an exec. So what
 * the trace has under a pid goes first to those that were seen to record it. */
static void claim(struct recorded *all, size_t count, const struct sighting *sighting)
{
    unsigned wanted = signs_of_recording(sighting, sighting->inherited);
    for (struct recorded *each = first_with(all, count, sighting->own_pid);
         each < all + count && each->pid == sighting->own_pid; each++) {
        const unsigned taken =
            wanted & (HAS_TRACE | each->called_apis | each->timed_apis) & ~each->claimed;
        each->claimed |= taken;
        wanted &= ~taken;
    }
}

/* All in the trace that may have come from that process. */
static struct recorded recorded_by(struct recorded *all, size_t count,
                                   const struct sighting *sighting)
{
    const unsigned signs = signs_of_recording(sighting, 0);
    struct recorded sum = {0};
    for (const struct recorded *each = first_with(all, count, sighting->own_pid);
         each < all + count && each->pid == sighting->own_pid; each++) {
        const unsigned its = signs | ~each->claimed;
        sum.pid = its & HAS_TRACE ? each->pid : sum.pid;
        sum.called_apis |= each->called_apis & its;
        sum.timed_apis |= each->timed_apis & its;
    }
    return sum;
}

/* 0 if they can share a line. */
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
static size_t say_line(const struct reason *reasons, size_t count, bool has_gpu_work)
{
    size_t covered = 1;
    size_t others = 0;
    for (; covered < count && compare_lines(reasons, &reasons[covered]) == 0; covered++)
        others += reasons[covered].pid != reasons[covered - 1].pid;
    char more[48] = "";
    if (others)
        snprintf(more, sizeof more, ", and %zu more", others);
    say("%s%s (pid %d%s) %s",
        reasons->weight == WEIGHT_MISSING ? "warning: "
        : has_gpu_work                    ? ""
                                          : "no GPU work: ",
        reasons->name, reasons->pid, more, reasons->text);
    return covered;
}

static void say_nothing_was_seen(const struct sightings *sightings, bool is_empty)
{
    unsigned apis = API_SET_ALL;
    api_set_parse(environment_get("GPUZONE_API", ""), &apis);
    const bool may_have_missed_some = sightings->may_have_missed_some && !child_was_alone();
    if (sightings->is_blind)
        say("no GPU work: none reached the layers, and /proc does not show what the program "
            "loaded");
    else
        say("no GPU work: the program used no GPU API%s",
            may_have_missed_some ? ", unless in a process too brief to be seen" : "");
    if (is_empty && sightings->was_recorder_opened)
        say("gpuzone's library was opened meanwhile, but by no process that could be seen");
    if (apis != API_SET_ALL && (sightings->is_blind || may_have_missed_some))
        say("only %s was traced; see --api", getenv("GPUZONE_API"));
}

static void say_all(const struct reason *reasons, size_t count, bool has_gpu_work)
{
    const bool needs_slight = !has_gpu_work && reasons[0].weight == WEIGHT_SLIGHT;
    while (count && reasons[count - 1].weight == WEIGHT_SLIGHT && !needs_slight)
        count--;
    size_t said = 0;
    for (unsigned lines = 0; said < count && lines < MAX_LINES; lines++)
        said += say_line(reasons + said, count - said, has_gpu_work);
    if (said < count)
        say("and %zu more of the kind", count - said);
}

bool reasons_print(struct recorded *recorded, size_t count, bool is_whole,
                   const struct sightings *sightings)
{
    /* The layers stay out whatever this variable's value is. */
    if (getenv("GPUZONE_DISABLE")) {
        say("no GPU work: GPUZONE_DISABLE is set");
        return true;
    }
    struct reasons reasons = {.is_whole = is_whole};
    bool has_gpu_work = false;
    if (count)
        qsort(recorded, count, sizeof *recorded, compare_recorded);
    for (size_t i = 0; i < count; i++) {
        reasons.pid = recorded[i].pid;
        reasons.name = recorded[i].name;
        judge_recorded(&reasons, &recorded[i]);
        has_gpu_work |= recorded[i].timed_apis != 0;
    }
    for (size_t i = 0; i < sightings->ended.count; i++)
        claim(recorded, count, &sightings->ended.items[i]);
    for (size_t i = 0; i < sightings->ended.count; i++) {
        const struct sighting *sighting = &sightings->ended.items[i];
        reasons.pid = sighting->pid;
        reasons.name = sighting->name;
        judge_sighting(&reasons, sighting, recorded_by(recorded, count, sighting));
    }

    struct reason *all = reasons.all.items;
    if (reasons.all.count) {
        qsort(all, reasons.all.count, sizeof *all, compare_reasons);
        say_all(all, reasons.all.count, has_gpu_work);
    } else if (!has_gpu_work && (count || is_whole)) {
        say_nothing_was_seen(sightings, count == 0);
    }
    const bool is_missing_some = reasons.all.count && all[0].weight == WEIGHT_MISSING;
    for (size_t i = 0; i < reasons.all.count; i++)
        free(all[i].text);
    free(all);
    return is_missing_some;
}
