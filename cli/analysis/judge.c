/* Finds a window's deciding thread, its cause, and the zones that bear it out. */
#include "cli/analysis/judge.h"

#include "analysis/ranks.h"
#include "cli/analysis/wording.h"

#include <string.h>

enum { MOST_SUSPECTS_OF_A_KIND = 4, LEAST_SUSPECT_PERCENT = 3, LEAST_SAMPLES = 3 };

static const double HITCH_RATIO = 1.2;
static const struct breakdown no_base;

#define ONLY(activity) (1u << (activity))
#define CPU_WORK (ONLY(ACTIVITY_WORK) | ONLY(ACTIVITY_CALL) | ONLY(ACTIVITY_SUBMIT))

static const struct {
    const char *key, *title;
    unsigned culprits;
} causes[CAUSE_COUNT] = {
    [CAUSE_UNCLEAR] = {"unclear", "unclear", 0},
    [CAUSE_GPU] = {"gpu", "GPU-bound", 0},
    [CAUSE_CPU] = {"cpu", "CPU-bound", CPU_WORK},
    [CAUSE_PRESENT] = {"present", "waiting on present", ONLY(ACTIVITY_PRESENT)},
    [CAUSE_STALL] = {"stall", "stalled on a fence or read-back",
                     ONLY(ACTIVITY_FENCE) | ONLY(ACTIVITY_READ_BACK)},
    [CAUSE_LOCK] = {"lock", "blocked on a lock", ONLY(ACTIVITY_LOCK)},
    [CAUSE_COMPILE] = {"compile", "compiling a pipeline or shader", ONLY(ACTIVITY_COMPILE)},
};

struct leads {
    struct lead *items; /* by their growth, the greatest first */
    size_t count, capacity;
};

static size_t sample_count(const struct scene *scene)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->windows.count; i++)
        count += scene->windows.items[i].is_sample;
    return count;
}

static int64_t typical_time(const struct subject *subject, size_t samples)
{
    struct distribution times = {0};
    if (2 * subject->shares.count <= samples)
        return 0;
    for (size_t i = 0; i < subject->shares.count; i++)
        if (subject->shares.items[i].window->is_sample)
            distribution_add(&times, most_of(0, subject->shares.items[i].ns));
    while (times.count < samples)
        distribution_add(&times, 0);
    int64_t median = distribution_percentile(&times, 50);
    distribution_free(&times);
    return median;
}

/* A job that any of a pool's threads may run has grown no more on one than it has on all. */
static int64_t typical_time_in(const struct subject *subject, const struct window *window,
                               size_t samples)
{
    const int64_t own_ns = typical_time(subject, samples);
    const struct share *share = subject_share(subject, window);
    if (!share || !subject->on_any_thread)
        return own_ns;
    const int64_t elsewhere_ns = subject_share(subject->on_any_thread, window)->ns - share->ns;
    const int64_t all_ns = typical_time(subject->on_any_thread, samples);
    return most_of(own_ns, least_of(share->ns, all_ns - elsewhere_ns));
}

static int compare_leads(const void *left, const void *right)
{
    const struct lead *a = left;
    const struct lead *b = right;
    int order = COMPARE(b->growth_ns, a->growth_ns);
    return order ? order : COMPARE(a->subject->entry.index, b->subject->entry.index);
}

static struct leads leads_of(const struct finding *finding, const struct window *window,
                             bool by_medians)
{
    struct leads leads = {0};
    size_t samples = sample_count(finding->scene);
    for (DICTIONARY_EACH(subject, subject, &finding->scene->subjects)) {
        struct lead lead = {subject, subject_share(subject, window), 0, NO_TIME, 0};
        if (by_medians)
            lead.ns = typical_time_in(subject, window, samples);
        else if (lead.share)
            lead.ns = lead.share->ns;
        if (lead.ns <= 0)
            continue;
        if (finding->has_typical)
            lead.typical_ns = typical_time_in(subject, window, samples);
        lead.growth_ns = lead.ns - (finding->is_hitch ? lead.typical_ns : 0);
        if (lead.growth_ns > 0)
            ARRAY_APPEND(leads, lead);
    }
    if (leads.count)
        qsort(leads.items, leads.count, sizeof *leads.items, compare_leads);
    return leads;
}

/* The one that presents; else the one that submits; else the one whose zones keep step. */
static const struct actor *leading_actor(const struct scene *scene)
{
    const struct actor *best = NULL;
    for (size_t i = 0; i < scene->actors.count; i++) {
        const struct actor *actor = &scene->actors.items[i];
        int order = best ? COMPARE(actor->presents, best->presents) : 1;
        order = order ? order : COMPARE(actor->submits, best->submits);
        order = order ? order : COMPARE(actor->inside_ns, best->inside_ns);
        if (actor->thread && order > 0)
            best = actor;
    }
    return best;
}

static enum cause cause_for(const struct finding *finding, const struct breakdown *actual)
{
    /* In a program with no zones of its own, all its work is outside them. */
    bool trusts_untraced =
        finding->scene->has_gpu_work && finding->actor && !finding->actor->is_instrumented;
    return breakdown_cause(actual, finding->is_hitch ? &finding->typical : &no_base,
                           trusts_untraced);
}

static void try_actor(struct finding *finding, const struct window *window, bool by_medians,
                      const struct actor *actor)
{
    finding->actor = actor;
    finding->typical = breakdown_typical(finding->scene, actor);
    finding->actual = by_medians ? finding->typical : breakdown_of(window, actor);
    finding->cause = cause_for(finding, &finding->actual);
}

/* If the leading thread was in no zone, it may have been waiting for the one that grew most. */
static void find_cause(struct finding *finding, const struct window *window, bool by_medians,
                       const struct leads *leads)
{
    try_actor(finding, window, by_medians, leading_actor(finding->scene));
    struct breakdown growth =
        breakdown_growth(&finding->actual, finding->is_hitch ? &finding->typical : &no_base);
    int64_t untraced_ns = growth.ns[PART_UNTRACED];
    if ((finding->cause != CAUSE_UNCLEAR && finding->cause != CAUSE_CPU) ||
        untraced_ns <= growth.ns[PART_WHOLE] / 2)
        return;
    for (size_t i = 0; i < leads->count && leads->items[i].growth_ns > untraced_ns / 2; i++) {
        const struct subject *subject = leads->items[i].subject;
        if (!subject->thread || subject->activity == ACTIVITY_SAMPLE)
            continue;
        struct finding other = *finding;
        try_actor(&other, window, by_medians,
                  &finding->scene->actors.items[subject->thread->index]);
        if (other.cause != CAUSE_UNCLEAR)
            *finding = other;
        return;
    }
}

static struct lead first_lead(const struct finding *finding, const struct leads *leads,
                              unsigned activities)
{
    for (size_t i = 0; finding->actor && i < leads->count; i++) {
        const struct subject *subject = leads->items[i].subject;
        if (activities & ONLY(subject->activity) && subject->thread == finding->actor->thread)
            return leads->items[i];
    }
    return (struct lead){0};
}

/* It only holds other work, or has the name that a layer gives to any pass. */
static bool is_generic(const struct subject *subject)
{
    const char *name = subject->entry.name;
    return rank_of(subject->kind) <= RANK_COMMAND_BUFFER || strcmp(name, "render pass") == 0;
}

/* GPU zones nest, and those around the one that grew have grown as much. So this takes the smallest
 * that holds most of the growth; if that has no name, the named one that grew most, unless that
 * explains next to nothing. */
static struct lead gpu_lead(const struct leads *leads)
{
    struct lead best = {0};
    int64_t most_ns = 0;
    for (size_t i = 0; i < leads->count; i++) {
        const struct lead *lead = &leads->items[i];
        if (lead->subject->activity != ACTIVITY_GPU)
            continue;
        most_ns = most_of(most_ns, lead->growth_ns);
        bool is_named = !is_generic(lead->subject);
        bool lacks_name = !best.subject || is_generic(best.subject);
        bool holds_most = lead->growth_ns >= most_ns / 10 * 6;
        if (holds_most ? is_named || lacks_name
                       : is_named && lacks_name && lead->growth_ns >= most_ns / 4)
            best = *lead;
    }
    return best;
}

static const char *track_of(struct dictionary *texts, const struct subject *subject)
{
    return subject->queue ? subject->queue->name : thread_words(texts, subject->thread);
}

static void list_suspects(const struct finding *finding, const struct leads *leads,
                          int64_t whole_ns, struct verdict *verdict)
{
    size_t listed[ACTIVITY_COUNT] = {0};
    bool has_named_gpu_work = finding->gpu_work.subject && !is_generic(finding->gpu_work.subject);
    for (size_t i = 0; i < leads->count; i++) {
        const struct lead *lead = &leads->items[i];
        const struct subject *subject = lead->subject;
        bool is_minor = lead->growth_ns < whole_ns / 100 * LEAST_SUSPECT_PERCENT ||
                        (subject->queue && has_named_gpu_work && is_generic(subject)) ||
                        listed[subject->activity]++ >= MOST_SUSPECTS_OF_A_KIND;
        if (is_minor && subject != finding->culprit.subject)
            continue;
        const char *detail = subject->activity == ACTIVITY_LOCK && lead->share
                                 ? holder_words(finding->texts, &lead->share->holder)
                                 : site_words(finding->texts, subject->site);
        struct suspect suspect = {dictionary_keep(finding->texts, subject->entry.name),
                                  subject->kind,
                                  track_of(finding->texts, subject),
                                  lead->ns,
                                  lead->typical_ns,
                                  detail};
        ARRAY_APPEND(verdict->suspects, suspect);
    }
}

static void list_uses(const struct finding *finding, struct verdict *verdict)
{
    for (enum part part = 0; part < PARTS_OF_WHOLE; part++) {
        struct time_use use = {time_use_key(part), time_use_name(part), finding->actual.ns[part],
                               finding->has_typical ? finding->typical.ns[part] : NO_TIME};
        if (use.duration_ns > 0 || use.typical_ns > 0)
            ARRAY_APPEND(verdict->uses, use);
    }
}

static const char *tid_words(const struct finding *finding, uint32_t tid)
{
    for (size_t i = 0; i < finding->scene->actors.count; i++) {
        const struct trace_thread *thread = finding->scene->actors.items[i].thread;
        if (thread && !thread->fiber && thread->tid == tid)
            return thread_words(finding->texts, thread);
    }
    return tid ? WORDS(finding->texts, "thread %" PRIu32, tid) : NULL;
}

/* The one that lasted for most of the work, and at least to its end. */
static const struct wait *wait_for(const struct scene *scene, const struct window *window,
                                   const struct share *work)
{
    const struct wait *best = NULL;
    for (size_t i = 0; i < window->waits.count; i++) {
        const struct wait *wait = &window->waits.items[i];
        bool covers_end =
            wait->start_ns < work->end_ns && wait->end_ns + scene->error_ns >= work->end_ns;
        if (covers_end && (!best || wait->start_ns < best->start_ns))
            best = wait;
    }
    return best;
}

static void follow_chain(const struct finding *finding, const struct window *window,
                         struct verdict *verdict)
{
    const struct subject *subject = finding->gpu_work.subject;
    const struct share *work = finding->gpu_work.share;
    if (!work || (finding->cause != CAUSE_GPU && finding->cause != CAUSE_STALL))
        return;
    const char *name = dictionary_keep(finding->texts, subject->entry.name);
    const struct wait *wait = wait_for(finding->scene, window, work);
    struct step steps[4] = {
        {"record", name, tid_words(finding, work->record_tid), work->record_ns, 0, NO_TIME},
        {"submit", name, tid_words(finding, work->submit_tid), work->submit_ns, 0, NO_TIME},
        {"execute", name, subject->queue->name, work->start_ns, 0, work->end_ns - work->start_ns},
    };
    if (wait)
        steps[3] =
            (struct step){"wait",         wait->name, thread_words(finding->texts, wait->thread),
                          wait->start_ns, 0,          wait->end_ns - wait->start_ns};
    for (size_t i = 0; i < COUNT_OF(steps) && steps[i].step; i++) {
        steps[i].offset_ns = steps[i].start_ns - window->start_ns;
        ARRAY_APPEND(verdict->chain, steps[i]);
    }
}

static void set_cause(struct verdict *verdict, enum cause cause)
{
    verdict->cause = cause;
    verdict->cause_key = causes[cause].key;
    verdict->title = causes[cause].title;
}

static struct verdict judge(struct finding *finding, const struct window *window, bool by_medians)
{
    struct leads leads = leads_of(finding, window, by_medians);
    find_cause(finding, window, by_medians, &leads);
    struct breakdown growth =
        breakdown_growth(&finding->actual, finding->is_hitch ? &finding->typical : &no_base);
    finding->gpu_work = gpu_lead(&leads);
    if (finding->cause == CAUSE_GPU)
        finding->culprit = finding->gpu_work;
    else if (finding->cause != CAUSE_CPU || growth.ns[PART_ZONES] >= growth.ns[PART_UNTRACED])
        finding->culprit = first_lead(finding, &leads, causes[finding->cause].culprits);

    const struct subject *culprit = finding->culprit.subject;
    struct verdict verdict = {
        .frame = window->frame,
        .start_ns = window->start_ns,
        .end_ns = window->end_ns,
        .duration_ns = finding->actual.ns[PART_WHOLE],
        .typical_ns = NO_TIME,
        .gpu_busy_ns = finding->scene->has_gpu_work ? finding->actual.ns[PART_GPU_BUSY] : NO_TIME,
        .culprit = culprit ? dictionary_keep(finding->texts, culprit->entry.name) : NULL,
        .thread = finding->actor ? thread_words(finding->texts, finding->actor->thread) : NULL,
        .reason = finding_reason(finding),
    };
    set_cause(&verdict, finding->cause);
    list_uses(finding, &verdict);
    list_suspects(finding, &leads, growth.ns[PART_WHOLE], &verdict);
    follow_chain(finding, window, &verdict);
    free(leads.items);
    return verdict;
}

struct verdict judge_window(const struct scene *scene, const struct window *window,
                            int64_t typical_ns, struct dictionary *texts)
{
    struct finding finding = {.scene = scene, .texts = texts};
    finding.has_typical = typical_ns != NO_TIME && sample_count(scene) >= LEAST_SAMPLES;
    finding.is_hitch = finding.has_typical && (double)(window->end_ns - window->start_ns) >=
                                                  HITCH_RATIO * (double)typical_ns;
    struct verdict verdict = judge(&finding, window, false);
    verdict.typical_ns = typical_ns;
    return verdict;
}

struct verdict judge_samples(const struct scene *scene, const struct window *example,
                             struct dictionary *texts)
{
    struct finding finding = {.scene = scene, .texts = texts};
    struct verdict verdict = judge(&finding, example, true);
    size_t samples = sample_count(scene);
    size_t alike = 0;
    for (size_t i = 0; i < scene->windows.count; i++) {
        if (!scene->windows.items[i].is_sample)
            continue;
        struct breakdown sample = breakdown_of(&scene->windows.items[i], finding.actor);
        alike += cause_for(&finding, &sample) == finding.cause;
    }
    if (finding.cause == CAUSE_UNCLEAR || alike == samples)
        return verdict;
    verdict.reason = WORDS(texts, "%s %s%zu of the %zu frames examined are %s.", verdict.reason,
                           2 * alike < samples ? "But only " : "", alike, samples, verdict.title);
    if (2 * alike < samples) {
        set_cause(&verdict, CAUSE_UNCLEAR);
        verdict.culprit = NULL;
    }
    return verdict;
}
