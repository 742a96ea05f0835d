/* A sentence or two for each cause, from the figures that gave it. */
#include "cli/explain/wording.h"

#define SAY(...) WORDS(wording->texts, __VA_ARGS__)

static const char *against(const struct wording *wording, int64_t ns, int64_t typical_ns)
{
    if (!wording->finding->row.has_grown)
        return SAY("%s", time_text(ns).text);
    return SAY("%s (typically %s)", time_text(ns).text,
               typical_ns ? time_text(typical_ns).text : "none");
}

static const char *uses_time(const struct wording *wording, enum time_use first, enum time_use last)
{
    int64_t ns = 0;
    int64_t typical_ns = 0;
    for (enum time_use use = first; use <= last; use++) {
        ns += wording->finding->row.actual.ns[use];
        typical_ns += wording->finding->row.typical.ns[use];
    }
    return against(wording, ns, typical_ns);
}

static const char *use_time(const struct wording *wording, enum time_use use)
{
    return uses_time(wording, use, use);
}

static int64_t actual_ns(const struct wording *wording, enum time_use use)
{
    return wording->finding->row.actual.ns[use];
}

/* Whether the use is at least that share of what is to be explained. */
static bool matters(const struct wording *wording, enum time_use use, int percent)
{
    const struct breakdown growth = finding_growth(wording->finding);
    return growth.ns[use] > 0 && growth.ns[use] >= growth.ns[USE_WHOLE] / 100 * percent;
}

static const char *thread_as_subject(const struct wording *wording, thread_key key)
{
    const struct thread_facts *facts = thread_facts_of(&wording->model->cpu, key);
    if (facts && facts->thread->name[0])
        return SAY("Thread '%s'", facts->thread->name);
    return (uint32_t)key ? SAY("Thread %" PRIu32, (uint32_t)key) : "The program";
}

static const char *who(const struct wording *wording)
{
    return thread_as_subject(wording, finding_thread(wording->finding));
}

static bool is_sampled(const struct wording *wording)
{
    const struct thread_facts *facts =
        thread_facts_of(&wording->model->cpu, finding_thread(wording->finding));
    return facts && facts->has_switches;
}

static const char *count_words(const struct wording *wording, int64_t count, int64_t typical_count)
{
    return SAY("its count went from %s to %s", count_text((uint64_t)typical_count).text,
               count_text((uint64_t)count).text);
}

static const char *suspect_words(const struct wording *wording, const struct suspect *suspect)
{
    const char *name = suspect->consumer->name;
    if (!suspect->example->within)
        return SAY("'%s'", name);
    const enum activity activity = suspect->consumer->activity;
    return SAY("'%s'%s '%s'%s", name,
               activity == ACTIVITY_SAMPLE    ? " of"
               : activity == ACTIVITY_BLOCKED ? " (calling"
                                              : " within",
               suspect->example->within, activity == ACTIVITY_BLOCKED ? ")" : "");
}

/* As in "'vkWaitForFences' within 'render'". */
static const char *culprit_words(const struct wording *wording, const char *otherwise)
{
    return wording->finding->culprit ? suspect_words(wording, wording->finding->culprit)
                                     : otherwise;
}

/* A sentence after a space, or nothing. Of short waits only a few have stacks, and the longest of
 * those need not be what took the time. */
static const char *blocked_words(const struct wording *wording)
{
    enum { MOST_NAMED = 3 };
    const struct finding *finding = wording->finding;
    const struct suspect *blocked = finding->blocked;
    if (!blocked || blocked == finding->culprit)
        return "";
    if (blocked->consumer->is_in_call ||
        blocked->growth_ns >= finding_growth(finding).ns[USE_SLEEP] / 4)
        return SAY(" %s was blocked for at least %s in %s.", who(wording),
                   time_text(blocked->ns).text, suspect_words(wording, blocked));
    const char *names = "";
    int64_t ns = 0;
    size_t count = 0;
    for (ARRAY_EACH(suspect, finding->suspects)) {
        if (suspect->consumer->activity != ACTIVITY_BLOCKED || suspect->consumer->is_in_call ||
            suspect->group != OWN_THREAD)
            continue;
        ns += suspect->ns;
        if (count++ < MOST_NAMED)
            names = SAY("%s%s'%s'", names, count > 1 ? ", " : "", suspect->consumer->name);
    }
    return SAY(" Stacks account for %s of its sleep, in %s%s.", time_text(ns).text, names,
               count > MOST_NAMED ? " and others" : "");
}

static bool has_samples_of_work(const struct finding *finding)
{
    for (ARRAY_EACH(suspect, finding->suspects))
        if (suspect->consumer->activity == ACTIVITY_SAMPLE && suspect->group == OWN_THREAD)
            return true;
    return false;
}

static const struct queue_facts *own_queue(const struct wording *wording)
{
    const uint32_t queue = wording->finding->row.window.queue;
    return queue == NO_QUEUE ? NULL : &wording->model->gpu.queues.items[queue];
}

static const char *gpu_busy_words(const struct wording *wording)
{
    const struct queue_facts *queue = own_queue(wording);
    const double whole_ns = (double)most_of(1, actual_ns(wording, USE_WHOLE));
    const double share = (double)actual_ns(wording, USE_GPU_BUSY) / whole_ns;
    const double own_share = (double)actual_ns(wording, USE_QUEUE_BUSY) / whole_ns;
    if (!process_uses_gpu(&wording->model->gpu, wording->finding->row.window.process) ||
        actual_ns(wording, USE_UNFINISHED) > 0 ||
        breakdown_is_too_soon(&wording->finding->row.actual))
        return "";
    if (queue && queue->misses_drawing && matters(wording, USE_BLIND, 10))
        return SAY(" It waited %s for the driver, which draws on the CPU.",
                   use_time(wording, USE_BLIND));
    if (queue && queue->hides_waits)
        return SAY(
            " The GPU was busy for at least %.0f%% of the time; the OpenGL layer would show more.",
            100 * own_share);
    if (share == 0)
        return " The GPU was idle throughout.";
    if (queue && !queue->misses_drawing && share - own_share >= 0.25)
        return SAY(
            " Its queue, '%s', was busy for %.0f%% of the time; it did not wait for the others.",
            queue->queue->name, 100 * own_share);
    if (share < 0.01)
        return " The GPU was nearly idle, busy for under 1% of the time.";
    return SAY(" The GPU was %sbusy for %.0f%% of the time.", share < 0.1 ? "nearly idle, " : "",
               100 * (share < 1 ? share : 1));
}

static const char *gpu_reason(const struct wording *wording, const char *of_shader)
{
    const struct gpu_profile *gpu = &wording->finding->gpu;
    const char *reason = SAY("The GPU was busy for %s.", use_time(wording, USE_GPU_BUSY));
    const struct gpu_node *work = gpu->culprit, *multiplied = gpu->multiplied;
    if (work)
        reason = SAY("%s '%s' on '%s' took %s%s", reason, work->name->site->name,
                     work->name->queue->name, against(wording, work->actual.ns, work->typical.ns),
                     multiplied ? "" : ".");
    if (multiplied == work && multiplied)
        reason = SAY("%s: %s.", reason,
                     count_words(wording, multiplied->actual.count, multiplied->typical.count));
    else if (multiplied)
        reason = SAY("%s, with more of '%s': %s.", reason, multiplied->name->site->name,
                     count_words(wording, multiplied->actual.count, multiplied->typical.count));
    reason = SAY("%s%s", reason, of_shader);
    const int64_t waited_ns =
        actual_ns(wording, USE_WAIT_BUSY) + actual_ns(wording, USE_PRESENT_BUSY);
    if (waited_ns < actual_ns(wording, USE_WHOLE) / 4)
        return SAY("%s That queue had next to no idle time, so it could go no faster.", reason);
    return SAY("%s %s waited for %s of the GPU's time.", reason, who(wording),
               time_text(waited_ns).text);
}

static const char *cpu_reason(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    const struct suspect *culprit = finding->culprit;
    const char *reason =
        SAY("%s worked for %s", who(wording), uses_time(wording, USE_ZONES, USE_UNTRACED));
    if (culprit)
        reason =
            SAY("%s, and %s %s in %s itself", reason,
                culprit->consumer->activity == ACTIVITY_SAMPLE ? "was sampled for" : "spent",
                against(wording, culprit->ns, culprit->typical_ns), culprit_words(wording, ""));
    else if (finding->module)
        reason = SAY("%s, and was sampled for %s in '%s'", reason,
                     against(wording, finding->module->ns, finding->module->typical_ns),
                     finding->module->consumer->name);
    else if (!finding->caller && matters(wording, USE_UNTRACED, 50) &&
             !matters(wording, USE_PREEMPTED, 80))
        reason =
            SAY("%s, between its traced calls; %s", reason,
                has_samples_of_work(finding) ? "no one function or library has most of the samples"
                : is_sampled(wording)        ? "the trace has no samples of that work"
                                             : "zones or --sample would say on what");
    if (culprit && finding->row.has_grown && culprit->typical_count > 0 &&
        culprit->count > 2 * culprit->typical_count)
        reason =
            SAY("%s: %s", reason, count_words(wording, culprit->count, culprit->typical_count));
    if (matters(wording, USE_PREEMPTED, 20))
        reason = SAY("%s. For %s of that it was ready, but other threads had the cores", reason,
                     time_text(actual_ns(wording, USE_PREEMPTED)).text);
    if (finding->caller)
        reason = SAY("%s. It was sampled for %s in '%s' and what that called", reason,
                     against(wording, finding->caller->ns, finding->caller->typical_ns),
                     finding->caller->consumer->name);
    return SAY("%s.%s", reason, gpu_busy_words(wording));
}

static const char *sleep_reason(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    const bool is_blocked = finding->culprit && finding->culprit == finding->blocked;
    const char *where =
        finding->culprit ? SAY("%sin %s", is_blocked ? "mostly " : "", culprit_words(wording, ""))
                         : "outside any traced call";
    const char *why =
        finding->row.pace.is_capped   ? " The sleep makes up for the work, as under a frame cap."
        : finding->row.pace.is_steady ? " The frames keep a steady beat, as under a frame cap."
        : finding->blocked
            ? ""
            : " That may be a timer, a file, another thread, or a call that is not traced.";
    return SAY("%s slept for %s%s %s, and worked for %s.%s%s", who(wording),
               use_time(wording, USE_SLEEP), is_blocked ? "," : "", where,
               uses_time(wording, USE_ZONES, USE_COMPILE), why, gpu_busy_words(wording));
}

static const char *stall_reason(const struct wording *wording)
{
    return SAY("%s waited for %s, mostly in %s. It worked for %s and the GPU for %s, but both "
               "at once for only %s.",
               who(wording), uses_time(wording, USE_WAIT_BUSY, USE_WAIT_IDLE),
               culprit_words(wording, "short waits"),
               time_text(actual_ns(wording, USE_ZONES) + actual_ns(wording, USE_UNTRACED)).text,
               time_text(actual_ns(wording, USE_QUEUE_BUSY)).text,
               time_text(actual_ns(wording, USE_OVERLAP)).text);
}

static const char *lock_reason(const struct wording *wording)
{
    const struct suspect *culprit = wording->finding->culprit;
    const char *holder = culprit ? holder_words(wording->texts, &culprit->example->holder) : NULL;
    return SAY("%s waited %s for locks, mostly for %s. That lock was %s.", who(wording),
               use_time(wording, USE_LOCK), culprit_words(wording, "many"),
               holder ? holder : "held by no traced thread");
}

static const char *compile_reason(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    const char *call = culprit_words(wording, "short calls");
    if (matters(wording, USE_CPU_BUSY, 50))
        return SAY("%s spent %s compiling, mostly in %s.", who(wording),
                   use_time(wording, USE_COMPILE), call);
    return SAY("%s waited %s for compiling on other threads, mostly in %s.",
               thread_as_subject(wording, finding->row.window.thread),
               use_time(wording, USE_COMPILE), call);
}

static const char *in_flight_reason(const struct wording *wording)
{
    const struct queue_facts *queue =
        window_unfinished_queue(wording->model, &wording->finding->row.window);
    const char *reason =
        SAY("'%s' on '%s' was in flight for the last %s, and was never seen to finish.",
            queue->unfinished->site->name, queue->queue->name,
            time_text(queue->queue->process->end_ns - queue->unfinished_ns).text);
    if (queue_is_opengl(queue->queue))
        reason = SAY("%s OpenGL's results come late, so later work may be what hung.", reason);
    if (!actual_ns(wording, USE_IN_FLIGHT))
        return reason;
    return SAY("%s %s waited for %s of that.", reason, who(wording),
               use_time(wording, USE_IN_FLIGHT));
}

static const char *unclear_hint(const struct wording *wording, enum time_use first)
{
    if (first == USE_UNTRACED && matters(wording, USE_UNCLOCKED, 40))
        return is_sampled(wording)
                   ? "The trace does not say whether it worked or slept."
                   : "The trace does not say whether it worked or slept; zones or --sample would.";
    if (first == USE_ZONES && matters(wording, USE_UNCLOCKED, 40))
        return "The trace does not say whether it works or sleeps in a zone that has not ended; "
               "--sample would.";
    if (first == USE_WAIT_IDLE)
        return "The driver, the display, another program or work that is not in the trace held it "
               "up.";
    if (first <= USE_UNTRACED && matters(wording, USE_STAMPED, 60))
        return actual_ns(wording, USE_QUEUE_BUSY)
                   ? "It may have done that only while it polled for the GPU."
                   : "It may have done that only while it polled; this driver's GPU times cannot "
                     "decide it.";
    if (first != USE_SLEEP)
        return "No one cause stands out.";
    if (matters(wording, USE_UNSEEN, 40) && !is_sampled(wording))
        return "It may have waited for threads that worked meanwhile, and have no zones; --sample "
               "would show them.";
    const struct breakdown growth = finding_growth(wording->finding);
    return growth.ns[USE_UNSEEN] + growth.ns[USE_DOUBTFUL] > growth.ns[USE_SLEEP_BUSY]
               ? "It may have waited for another thread, which worked meanwhile."
           : growth.ns[USE_SLEEP_BUSY]
               ? "It may have waited for the GPU, in a call that is not traced."
               : "No one cause stands out.";
}

static const char *unclear_reason(const struct wording *wording)
{
    const uint32_t queue = wording->finding->row.times.holding_queue;
    if (breakdown_is_too_soon(&wording->finding->row.actual))
        return "It came just after a pause. The GPU may still have run work that was submitted in "
               "that, and is not in the trace.";
    if (!actual_ns(wording, USE_WHOLE) && wording->model->gpu.pauses.of_any.count)
        return "Nothing was captured.";
    if (matters(wording, USE_BLIND, 25) &&
        (queue == NO_QUEUE || !wording->model->gpu.queues.items[queue].misses_drawing))
        return SAY("%s waited %s for a queue whose results the trace lacks from then on.",
                   who(wording), use_time(wording, USE_BLIND));
    if (matters(wording, USE_BLIND, 25))
        return SAY("%s waited %s for the driver, and worked for %s. This driver's GPU times cannot "
                   "decide why: %s draws on the CPU, outside of its timestamps. On Zink they are "
                   "true.",
                   who(wording), use_time(wording, USE_BLIND),
                   uses_time(wording, USE_ZONES, USE_COMPILE),
                   wording->model->gpu.queues.items[queue].queue->device);
    const struct breakdown growth = finding_growth(wording->finding);
    enum time_use first = USE_ZONES;
    enum time_use second = USE_UNTRACED;
    for (enum time_use use = USE_UNTRACED; use < USE_CAPTURE; use++) {
        if (growth.ns[use] > growth.ns[first]) {
            second = first;
            first = use;
        } else if (growth.ns[use] > growth.ns[second]) {
            second = use;
        }
    }
    const char *reason =
        SAY("%s spent %s %s", who(wording), use_time(wording, first), use_words[first].name);
    if (growth.ns[second] > growth.ns[first] / 3)
        return SAY("%s and %s %s: no one cause stands out.%s", reason, use_time(wording, second),
                   use_words[second].name, gpu_busy_words(wording));
    return SAY("%s. %s%s", reason, unclear_hint(wording, first), gpu_busy_words(wording));
}

static const char *cause_reason(const struct wording *wording, const char *of_shader)
{
    switch (wording->finding->row.cause) {
    case CAUSE_GPU:
        return gpu_reason(wording, of_shader);
    case CAUSE_CPU:
        return cpu_reason(wording);
    case CAUSE_SLEEP:
        return sleep_reason(wording);
    case CAUSE_PRESENT:
        return SAY("%s spent %s presenting, mostly in %s.%s", who(wording),
                   uses_time(wording, USE_PRESENT_BUSY, USE_PRESENT_IDLE),
                   culprit_words(wording, "short calls"), gpu_busy_words(wording));
    case CAUSE_STALL:
        return stall_reason(wording);
    case CAUSE_LOCK:
        return lock_reason(wording);
    case CAUSE_COMPILE:
        return compile_reason(wording);
    case CAUSE_IN_FLIGHT:
        return in_flight_reason(wording);
    default:
        return unclear_reason(wording);
    }
}

static const char *programs_reason(const struct wording *wording, const char *of_shader)
{
    const struct frame_row *row = &wording->finding->row;
    const char *reason = SAY("%s%s", cause_reason(wording, of_shader), blocked_words(wording));
    if (!matters(wording, USE_OTHER_THREAD, 10) || row->cause == CAUSE_COMPILE ||
        row->times.awaited == NO_THREAD)
        return reason;
    const char *awaited = thread_key_words(wording, row->times.awaited);
    const char *own = thread_key_words(wording, row->window.thread);
    const struct suspect *blocked = wording->finding->waiter_blocked;
    return SAY("%s waited %s%s for %s'%s', whose time counts in its place. %s",
               thread_as_subject(wording, row->window.thread), use_time(wording, USE_OTHER_THREAD),
               blocked ? SAY(", mostly in %s,", suspect_words(wording, blocked)) : "",
               own && strcmp(own, awaited) == 0 ? "another thread named " : "", awaited, reason);
}

const char *finding_reason(const struct wording *wording, const char *of_shader)
{
    if (!matters(wording, USE_CAPTURE, 10))
        return programs_reason(wording, of_shader);
    const char *own =
        SAY("gpuzone itself took %s, to compile pipelines a second time for --shaders.",
            use_time(wording, USE_CAPTURE));
    return wording->finding->row.cause == CAUSE_UNCLEAR && matters(wording, USE_CAPTURE, 50)
               ? SAY("%s Record without that to judge the program here.", own)
               : SAY("%s Besides, %s", programs_reason(wording, of_shader), own);
}
