/* Adds zones, lock waits and samples to the windows that they touch. */
#include "analysis/cpu_evidence.h"

#include "analysis/gpu_time.h"

#include <stdlib.h>
#include <string.h>

#define NO_WINDOW UINT32_MAX

/* The windows that share time with a span: NO_WINDOW for the first, then the one before. */
static uint32_t next_window(const struct cpu_evidence *evidence, uint32_t before, int64_t start_ns,
                            int64_t end_ns)
{
    const struct watched *windows = evidence->windows.items;
    const uint32_t count = (uint32_t)evidence->windows.count - evidence->last_spans_all;
    uint32_t low = before + 1;
    for (uint32_t high = before == NO_WINDOW ? count : low; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (windows[middle].end_ns <= start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && windows[low].start_ns < end_ns)
        return low;
    const bool meets_last = evidence->last_spans_all && low <= count &&
                            windows[count].start_ns < end_ns && windows[count].end_ns > start_ns;
    return meets_last ? count : NO_WINDOW;
}

#define EACH_WINDOW(window, evidence, start_ns, end_ns)                   \
    uint32_t window = next_window(evidence, NO_WINDOW, start_ns, end_ns); \
    (window) != NO_WINDOW;                                                \
    (window) = next_window(evidence, window, start_ns, end_ns)

static int64_t time_that_counts(struct cpu_evidence *evidence, uint32_t window, int64_t start_ns,
                                int64_t end_ns)
{
    start_ns = most_of(start_ns, evidence->windows.items[window].start_ns);
    end_ns = least_of(end_ns, evidence->windows.items[window].end_ns);
    if (!evidence->skips_busy_time)
        return end_ns - start_ns;
    return end_ns - start_ns -
           ledger_time_within(&evidence->model->process_busy, evidence->process->index, start_ns,
                              end_ns);
}

static struct subject *subject_of(struct cpu_evidence *evidence, enum activity activity,
                                  const char *kind, const char *name)
{
    struct subject *subject = dictionary_get(&evidence->subjects, activity, name, sizeof *subject);
    subject->activity = activity;
    subject->kind = kind;
    return subject;
}

static struct subject *zone_subject(struct cpu_evidence *evidence, const struct trace_site *site,
                                    enum activity activity)
{
    struct subject **memo = ARRAY_AT(evidence->by_site, site->index);
    if (!*memo || (*memo)->activity != activity)
        *memo = subject_of(evidence, activity, "cpu_zone", site->name);
    /* Of the places with one name, the first in the source stands for all. */
    const struct trace_site *known = (*memo)->site;
    if (!known ||
        (known != site && (site->line != known->line ? site->line < known->line
                                                     : strcmp(site->file, known->file) < 0)))
        (*memo)->site = site;
    return *memo;
}

const struct window_shares *subject_in(const struct subject *subject, uint32_t window)
{
    for (size_t i = subject->windows.count; i-- > 0;)
        if (subject->windows.items[i].window == window)
            return &subject->windows.items[i];
    return NULL;
}

struct instance {
    const struct trace_thread *thread;
    uint32_t tid;
    int64_t start_ns; /* NO_TIME: it is not counted */
    const char *within;
    struct trace_lock_holder holder;
};

static void add_time(const struct cpu_evidence *evidence, struct subject *subject, uint32_t window,
                     const struct instance *instance, int64_t ns)
{
    struct window_shares *shares = (struct window_shares *)subject_in(subject, window);
    if (!shares) {
        const size_t end = subject->windows.count;
        shares = ARRAY_AT(subject->windows, end);
        shares->window = window;
    }
    const struct watched *watched = &evidence->windows.items[window];
    const thread_key thread = thread_key_of(evidence->process, instance->tid);
    const bool is_own = thread == watched->thread;
    struct share *share = &shares->on[is_own ? SIDE_OWN : SIDE_OTHERS];
    share->ns = saturating_sum(share->ns, ns);
    share->count += instance->start_ns >= watched->start_ns;
    if (ns > share->longest_ns ||
        (ns == share->longest_ns && share->thread && instance->thread->tid < share->thread->tid))
        *share = (struct share){
            share->ns, ns, share->count, instance->thread, instance->within, instance->holder};
}

static struct open_children *children_of(struct cpu_evidence *evidence,
                                         const struct trace_thread *thread)
{
    struct open_children **children = ARRAY_AT(evidence->children, thread->index);
    if (!*children)
        *children = allocated(calloc(1, sizeof **children));
    return *children;
}

static void note_child(struct open_children *children, struct child_time child)
{
    for (size_t i = children->count; i-- > 0 && children->items[i].depth == child.depth;) {
        if (children->items[i].window == child.window) {
            children->items[i].ns = saturating_sum(children->items[i].ns, child.ns);
            return;
        }
    }
    ARRAY_APPEND(*children, child);
}

static int64_t zone_time_in(struct cpu_evidence *evidence, uint32_t window,
                            const struct trace_cpu_zone *cpu)
{
    const int64_t ns = time_that_counts(evidence, window, cpu->zone.start_ns, cpu->zone.end_ns);
    const int64_t whole_ns = cpu->zone.end_ns - cpu->zone.start_ns;
    if (cpu->suspended_ns <= 0 || whole_ns == 0)
        return ns;
    return ns -
           (int64_t)((double)ns * (double)least_of(cpu->suspended_ns, whole_ns) / (double)whole_ns);
}

static bool add_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct cpu_evidence *evidence = context;
    const struct trace_zone *zone = &cpu->zone;
    if (cpu->thread->process != evidence->process ||
        next_window(evidence, NO_WINDOW, zone->start_ns, zone->end_ns) == NO_WINDOW)
        return true;
    const enum activity activity = model_activity_of(evidence->model, zone);
    /* A call that a driver makes within the program's is part of that, unless it compiles. */
    if (activity >= ACTIVITY_SUBMIT && activity != ACTIVITY_COMPILE && cpu->parent &&
        model_activity_of(evidence->model, &cpu->parent->zone) >= ACTIVITY_SUBMIT)
        return true;
    struct subject *subject = zone_subject(evidence, zone->site, activity);
    struct open_children *children = children_of(evidence, cpu->thread);
    size_t first_child = children->count;
    while (first_child > 0 && children->items[first_child - 1].depth > cpu->depth)
        first_child--;
    const struct instance instance = {cpu->thread, cpu->tid, zone->start_ns,
                                      .within = cpu->parent ? cpu->parent->zone.site->name : NULL};
    for (EACH_WINDOW(window, evidence, zone->start_ns, zone->end_ns)) {
        int64_t ns = zone_time_in(evidence, window, cpu);
        for (size_t i = first_child; i < children->count; i++)
            ns -= children->items[i].window == window ? least_of(ns, children->items[i].ns) : 0;
        add_time(evidence, subject, window, &instance, ns);
    }
    children->count = first_child;
    if (cpu->parent) {
        for (EACH_WINDOW(window, evidence, zone->start_ns, zone->end_ns))
            note_child(children, (struct child_time){cpu->depth, window,
                                                     zone_time_in(evidence, window, cpu)});
    } else if (!children->count) {
        free(children->items);
        free(children);
        evidence->children.items[cpu->thread->index] = NULL;
    }
    return true;
}

static bool add_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct cpu_evidence *evidence = context;
    const struct trace_lock_use *use = &wait->use;
    if (use->thread->process != evidence->process || lock_wait_is_noise(wait))
        return true;
    for (EACH_WINDOW(window, evidence, use->start_ns, use->end_ns)) {
        const int64_t ns = time_that_counts(evidence, window, use->start_ns, use->end_ns);
        struct instance instance = {use->thread, use->tid, NO_TIME, NULL, {0}};
        if (use->zone_site) {
            add_time(evidence,
                     zone_subject(evidence, use->zone_site, activity_of(use->zone_site->name)),
                     window, &instance, -ns);
            instance.within = use->zone_site->name;
        }
        instance.start_ns = use->start_ns;
        if (wait->holder_count)
            instance.holder = *wait->holders;
        add_time(evidence, subject_of(evidence, ACTIVITY_LOCK, "lock_wait", use->name), window,
                 &instance, ns);
    }
    return true;
}

static bool add_sample(void *context, const struct trace_sample *sample)
{
    struct cpu_evidence *evidence = context;
    if (sample->thread->process != evidence->process || !sample->stack.count ||
        strcmp(sample->unit, "ns") != 0)
        return true;
    /* The kernel's time belongs to its caller. */
    const struct trace_stack_frame *frame = sample->stack.frames[0];
    if (sample->stack.count > 1 && strcmp(frame->function, "[kernel]") == 0)
        frame = sample->stack.frames[1];
    const char *slash = strrchr(frame->module, '/');
    const char *module = slash ? slash + 1 : frame->module;
    const struct instance instance = {sample->thread, sample->thread->tid, NO_TIME,
                                      .within = module[0] ? module : NULL};
    const int64_t ns = (int64_t)(sample->weight & INT64_MAX);
    for (EACH_WINDOW(window, evidence, sample->time_ns, sample->time_ns + 1)) {
        if (!time_that_counts(evidence, window, sample->time_ns, sample->time_ns + 1))
            continue;
        add_time(evidence, subject_of(evidence, ACTIVITY_SAMPLE, "function", frame->function),
                 window, &instance, ns);
        if (module[0])
            add_time(evidence, subject_of(evidence, ACTIVITY_MODULE, "module", module), window,
                     &instance, ns);
    }
    return true;
}

const struct trace_visitor cpu_evidence_visitor = {
    .cpu_zone = add_cpu_zone,
    .lock_wait = add_lock_wait,
    .sample = add_sample,
};

void cpu_evidence_free(struct cpu_evidence *evidence)
{
    for (DICTIONARY_EACH(subject, subject, &evidence->subjects))
        free(subject->windows.items);
    dictionary_free(&evidence->subjects);
    for (size_t i = 0; i < evidence->children.count; i++) {
        if (evidence->children.items[i])
            free(evidence->children.items[i]->items);
        free(evidence->children.items[i]);
    }
    free(evidence->children.items);
    free(evidence->by_site.items);
    free(evidence->windows.items);
}
