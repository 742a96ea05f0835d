/* Adds zones, lock waits and samples to the windows that they touch. */
#include "analysis/verdict/cpu_profile.h"

#include "analysis/blocked_call.h"

#define NO_WINDOW UINT32_MAX

static int compare_windows(const void *left, const void *right)
{
    const struct profile_window *a = left, *b = right;
    int order = COMPARE(a->start_ns, b->start_ns);
    order = order ? order : COMPARE(a->end_ns, b->end_ns);
    return order ? order : COMPARE(a->thread, b->thread);
}

void cpu_profile_sort_windows(struct cpu_profile *profile)
{
    struct profile_window *windows = profile->windows.items;
    const size_t count = profile->windows.count - profile->last_spans_all;
    size_t kept = 0;
    qsort(windows, count, sizeof *windows, compare_windows);
    for (size_t i = 0; i < profile->windows.count; i++)
        if (!kept || i == count || compare_windows(&windows[i], &windows[kept - 1]) != 0)
            windows[kept++] = windows[i];
    profile->windows.count = kept;
}

uint32_t cpu_profile_window_index(const struct cpu_profile *profile,
                                  const struct thread_window *window)
{
    uint32_t index = 0;
    const struct profile_window wanted = {window->start_ns, window->end_ns,
                                          .thread = window->thread};
    while (compare_windows(&profile->windows.items[index], &wanted) != 0)
        index++;
    return index;
}

/* The next window that shares time with a stretch, after the window `before`. NO_WINDOW starts and
 * ends the walk. */
static uint32_t next_window(const struct cpu_profile *profile, uint32_t before, int64_t start_ns,
                            int64_t end_ns)
{
    const struct profile_window *windows = profile->windows.items;
    const uint32_t count = (uint32_t)profile->windows.count - profile->last_spans_all;
    uint64_t low = (uint32_t)(before + 1);
    if (before == NO_WINDOW)
        BISECT(low, count, windows[middle].end_ns <= start_ns);
    if (low < count && windows[low].start_ns < end_ns)
        return (uint32_t)low;
    const bool meets_last = profile->last_spans_all && low <= count &&
                            windows[count].start_ns < end_ns && windows[count].end_ns > start_ns;
    return meets_last ? count : NO_WINDOW;
}

#define EACH_WINDOW(window, profile, start_ns, end_ns)                   \
    uint32_t window = next_window(profile, NO_WINDOW, start_ns, end_ns); \
    (window) != NO_WINDOW;                                               \
    (window) = next_window(profile, window, start_ns, end_ns)

static int64_t time_that_counts(struct cpu_profile *profile, uint32_t window, int64_t start_ns,
                                int64_t end_ns)
{
    start_ns = most_of(start_ns, profile->windows.items[window].start_ns);
    end_ns = least_of(end_ns, profile->windows.items[window].end_ns);
    struct gpu_time *gpu = &profile->model->gpu;
    return end_ns - start_ns -
           (profile->skips_busy_time ? process_busy_ns(gpu, profile->process, start_ns, end_ns)
                                     : 0);
}

static struct time_consumer *consumer_of(struct cpu_profile *profile, enum activity activity,
                                         const char *kind, const char *name)
{
    struct time_consumer *consumer =
        map_named(&profile->consumers, activity, name, sizeof *consumer);
    consumer->activity = activity;
    consumer->kind = kind;
    consumer->name = name;
    return consumer;
}

static struct time_consumer *zone_consumer(struct cpu_profile *profile,
                                           const struct trace_site *site, enum activity activity)
{
    struct time_consumer **memo = ARRAY_AT(profile->by_site, site->index);
    if (!*memo || (*memo)->activity != activity)
        *memo = consumer_of(profile, activity, "cpu_zone", site->name);
    /* Of the sites with one name, the first in the source stands for all. */
    const struct trace_site *known = (*memo)->site;
    if (!known ||
        (known != site && (site->line != known->line ? site->line < known->line
                                                     : strcmp(site->file, known->file) < 0)))
        (*memo)->site = site;
    return *memo;
}

const struct consumer_window *consumer_in_window(const struct time_consumer *consumer,
                                                 uint32_t window)
{
    for (size_t i = consumer->windows.count; i-- > 0;)
        if (consumer->windows.items[i].window == window)
            return &consumer->windows.items[i];
    return NULL;
}

struct consumer_instance {
    const struct trace_thread *thread;
    uint32_t tid;
    int64_t start_ns; /* NO_TIME: it is not counted */
    const char *within;
    struct trace_lock_holder holder;
    int64_t earlier_ns; /* what it has already had in the window */
};

static void add_time(const struct cpu_profile *profile, struct time_consumer *consumer,
                     uint32_t window, const struct consumer_instance *instance, int64_t ns)
{
    struct consumer_window *times = (struct consumer_window *)consumer_in_window(consumer, window);
    if (!times) {
        const size_t end = consumer->windows.count;
        times = ARRAY_AT(consumer->windows, end);
        times->window = window;
    }
    const struct profile_window *bounds = &profile->windows.items[window];
    const thread_key thread = thread_key_of(profile->process, instance->tid);
    const bool is_own = thread == bounds->thread;
    struct consumer_time *time = &times->on[is_own ? OWN_THREAD : OTHER_THREADS];
    time->ns = saturating_sum(time->ns, ns);
    time->count += instance->start_ns >= bounds->start_ns;
    ns = saturating_sum(ns, instance->earlier_ns);
    if (ns > time->longest_ns ||
        (ns == time->longest_ns && time->thread && instance->thread->tid < time->thread->tid))
        *time = (struct consumer_time){
            time->ns, ns, time->count, instance->thread, instance->within, instance->holder};
}

struct sampled_time {
    struct map_entry entry; /* by consumer, and by window and thread */
    int64_t ns;
};

/* Samples weigh the same, so those of one thread count as one instance. */
static void add_sampled_time(struct cpu_profile *profile, struct time_consumer *consumer,
                             uint32_t window, struct consumer_instance instance, int64_t ns)
{
    struct sampled_time *time = allocated(map_get(
        &profile->sampled_times, consumer, (uint64_t)window << 32 | instance.tid, sizeof *time));
    instance.earlier_ns = time->ns;
    time->ns = saturating_sum(time->ns, ns);
    add_time(profile, consumer, window, &instance, ns);
}

static void note_child(open_children *children, struct child_time child)
{
    for (size_t i = children->count; i-- > 0 && children->items[i].depth == child.depth;) {
        if (children->items[i].window == child.window) {
            children->items[i].ns = saturating_sum(children->items[i].ns, child.ns);
            return;
        }
    }
    ARRAY_APPEND(*children, child);
}

static int64_t zone_time_in(struct cpu_profile *profile, uint32_t window,
                            const struct trace_cpu_zone *cpu)
{
    const int64_t ns = time_that_counts(profile, window, cpu->zone.start_ns, cpu->zone.end_ns);
    const int64_t whole_ns = cpu->zone.end_ns - cpu->zone.start_ns;
    return cpu->suspended_ns > 0 && whole_ns ? ns - portion_of(ns, cpu->suspended_ns, whole_ns)
                                             : ns;
}

static bool add_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct cpu_profile *profile = context;
    const struct trace_zone *zone = &cpu->zone;
    if (cpu->thread->process != profile->process ||
        next_window(profile, NO_WINDOW, zone->start_ns, zone->end_ns) == NO_WINDOW)
        return true;
    const enum activity activity = activity_of_zone(&profile->model->cpu.activities, zone);
    /* A call that a driver makes within the program's is part of that, unless it compiles. */
    if (activity >= ACTIVITY_SUBMIT && !activity_compiles(activity) && cpu->parent &&
        activity_of_zone(&profile->model->cpu.activities, &cpu->parent->zone) >= ACTIVITY_SUBMIT)
        return true;
    struct time_consumer *consumer = zone_consumer(profile, zone->site, activity);
    open_children *children = ARRAY_AT(profile->children, cpu->thread->index);
    size_t first_child = children->count;
    while (first_child > 0 && children->items[first_child - 1].depth > cpu->depth)
        first_child--;
    const char *within = cpu->parent ? cpu->parent->zone.site->name : NULL;
    const struct consumer_instance instance = {cpu->thread, cpu->tid, zone->start_ns,
                                               .within = within};
    for (EACH_WINDOW(window, profile, zone->start_ns, zone->end_ns)) {
        int64_t ns = zone_time_in(profile, window, cpu);
        for (size_t i = first_child; i < children->count; i++)
            ns -= children->items[i].window == window ? least_of(ns, children->items[i].ns) : 0;
        add_time(profile, consumer, window, &instance, ns);
    }
    children->count = first_child;
    if (cpu->parent) {
        for (EACH_WINDOW(window, profile, zone->start_ns, zone->end_ns))
            note_child(children,
                       (struct child_time){cpu->depth, window, zone_time_in(profile, window, cpu)});
    } else if (!children->count) {
        free(children->items);
        *children = (open_children){0};
    }
    return true;
}

static bool add_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct cpu_profile *profile = context;
    const struct trace_lock_use *use = &wait->use;
    if (use->thread->process != profile->process || lock_wait_is_noise(wait))
        return true;
    for (EACH_WINDOW(window, profile, use->start_ns, use->end_ns)) {
        const int64_t ns = time_that_counts(profile, window, use->start_ns, use->end_ns);
        struct consumer_instance instance = {use->thread, use->tid, .start_ns = NO_TIME};
        if (use->zone_site) {
            add_time(profile,
                     zone_consumer(profile, use->zone_site, activity_of(use->zone_site->name)),
                     window, &instance, -ns);
            instance.within = use->zone_site->name;
        }
        instance.start_ns = use->start_ns;
        if (wait->holder_count)
            instance.holder = *wait->holders;
        add_time(profile, consumer_of(profile, ACTIVITY_LOCK, "lock_wait", use->name), window,
                 &instance, ns);
    }
    return true;
}

/* Only the waits of a window's two threads count: an idle thread's grow with any slow frame. */
static void add_blocked_sample(struct cpu_profile *profile, const struct trace_sample *sample)
{
    const thread_key thread = thread_key_of(profile->process, sample->thread->tid);
    const int64_t start_ns = sample->time_ns, end_ns = trace_sample_end_ns(sample);
    for (EACH_WINDOW(window, profile, start_ns, end_ns)) {
        const struct profile_window *bounds = &profile->windows.items[window];
        if (thread != bounds->thread && thread != bounds->waiter)
            continue;
        const struct blocked_call call = blocked_call_of(&sample->stack);
        if (!call.is_known)
            return;
        const int64_t from_ns = most_of(start_ns, bounds->start_ns);
        const int64_t to_ns = least_of(end_ns, bounds->end_ns);
        const bool is_in_call =
            thread_free_ns(&profile->model->cpu, thread, from_ns, to_ns) < (to_ns - from_ns) / 2;
        struct time_consumer *consumer =
            map_named(&profile->consumers, is_in_call ? ACTIVITY_COUNT : ACTIVITY_BLOCKED,
                      call.function, sizeof *consumer);
        consumer->activity = ACTIVITY_BLOCKED;
        consumer->kind = "blocked";
        consumer->name = call.function;
        consumer->is_in_call = is_in_call;
        const struct consumer_instance instance = {sample->thread, sample->thread->tid, NO_TIME,
                                                   .within = is_in_call ? NULL : call.callee};
        add_time(profile, consumer, window, &instance,
                 time_that_counts(profile, window, from_ns, to_ns));
    }
}

/* The program's functions are those of the module that has its innermost one. */
static void add_callers(struct cpu_profile *profile, uint32_t window,
                        const struct trace_sample *sample, int64_t ns)
{
    const struct blocked_call call = blocked_call_of(&sample->stack);
    const struct consumer_instance instance = {sample->thread, sample->thread->tid,
                                               .start_ns = NO_TIME};
    bool is_outside = false;
    profile->sample_count++;
    for (size_t i = 0; call.is_known && i < sample->stack.count; i++) {
        const struct trace_stack_frame *frame = sample->stack.frames[i];
        is_outside |= frame->function == call.function;
        if (!is_outside || strcmp(frame->module, call.module) != 0)
            continue;
        if (strcmp(frame->function, "main") == 0) /* that says nothing */
            return;
        struct time_consumer **memo = ARRAY_AT(profile->callers, frame->function_index);
        if (!*memo)
            *memo = consumer_of(profile, ACTIVITY_CALLER, "caller", frame->function);
        struct time_consumer *caller = *memo;
        if (caller->last_sample == profile->sample_count) /* recursion */
            continue;
        caller->last_sample = profile->sample_count;
        caller->sample_count++;
        caller->inner_frame_count += i;
        add_time(profile, caller, window, &instance, ns);
    }
}

static bool add_sample(void *context, const struct trace_sample *sample)
{
    struct cpu_profile *profile = context;
    if (sample->thread->process != profile->process || !sample->stack.count ||
        strcmp(sample->unit, "ns") != 0)
        return true;
    if (trace_sample_is_blocked(sample)) {
        add_blocked_sample(profile, sample);
        return true;
    }
    /* The kernel's time belongs to its caller. */
    const struct trace_stack_frame *frame = sample->stack.frames[0];
    if (sample->stack.count > 1 && strcmp(frame->function, "[kernel]") == 0)
        frame = sample->stack.frames[1];
    const char *slash = strrchr(frame->module, '/');
    const char *module = slash ? slash + 1 : frame->module;
    const struct consumer_instance instance = {sample->thread, sample->thread->tid, NO_TIME,
                                               .within = module[0] ? module : NULL};
    const int64_t ns = (int64_t)(sample->weight & INT64_MAX);
    for (EACH_WINDOW(window, profile, sample->time_ns, sample->time_ns + 1)) {
        if (!time_that_counts(profile, window, sample->time_ns, sample->time_ns + 1))
            continue;
        add_sampled_time(profile,
                         consumer_of(profile, ACTIVITY_SAMPLE, "function", frame->function), window,
                         instance, ns);
        if (module[0])
            add_sampled_time(profile, consumer_of(profile, ACTIVITY_MODULE, "module", module),
                             window, instance, ns);
        if (thread_key_of(profile->process, sample->thread->tid) ==
            profile->windows.items[window].thread)
            add_callers(profile, window, sample, ns);
    }
    return true;
}

const struct trace_visitor cpu_profile_visitor = {
    .cpu_zone = add_cpu_zone,
    .lock_wait = add_lock_wait,
    .sample = add_sample,
};

void cpu_profile_free(struct cpu_profile *profile)
{
    for (MAP_EACH(time_consumer, consumer, &profile->consumers))
        free(consumer->windows.items);
    map_clear(&profile->consumers);
    map_clear(&profile->sampled_times);
    ARRAY_FREE_NESTED(profile->children);
    free(profile->by_site.items);
    free(profile->callers.items);
    free(profile->windows.items);
}
