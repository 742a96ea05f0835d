/* The options that choose a part of a trace, and the visitor that applies them. */
#include "cli/input/filter.h"

#include "cli/common/base.h"
#include "format/settings.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum { VALUE_FROM, VALUE_TO, VALUE_FRAMES, VALUE_SERIES, VALUE_STEP, VALUE_PID, VALUE_NAME };

bool option_number(const char *option, const char *value, uint64_t least, uint64_t most,
                   uint64_t *number)
{
    if (!value)
        return true;
    const char *rest = value;
    *number = whole_number_parse(&rest);
    if (rest != value && !*rest && *number >= least && *number <= most)
        return true;
    say("--%s is '%s', but must be a whole number from %" PRIu64 " to %" PRIu64, option, value,
        least, most);
    return false;
}

static bool parse_time(const char *option, const char *value, bool may_be_zero, uint64_t *ns)
{
    int64_t parsed = 0;
    if (value && !(may_be_zero ? time_parse : duration_parse)(value, &parsed)) {
        say("--%s is '%s', but must be %s", option, value,
            may_be_zero ? TIME_FORMS : DURATION_FORMS);
        return false;
    }
    *ns = (uint64_t)parsed;
    return true;
}

static bool parse_frames(const char *value, struct filter *filter)
{
    struct frame_range range = {0, 0};
    if (value && !frame_range_parse(value, &range)) {
        say("--frames is '%s', but must be " FRAME_RANGE_FORMS, value);
        return false;
    }
    filter->first_frame = range.first;
    filter->last_frame = range.last;
    return true;
}

bool filter_parse_range(const char *const *values, struct filter *filter)
{
    *filter = (struct filter){0};
    if (!parse_time("from", values[VALUE_FROM], true, &filter->from_ns) ||
        !parse_time("to", values[VALUE_TO], false, &filter->to_ns) ||
        !parse_frames(values[VALUE_FRAMES], filter))
        return false;
    filter->series = values[VALUE_SERIES];
    filter->step = values[VALUE_STEP];
    filter->processes = values[VALUE_PID];
    if (filter->step && filter->series) {
        say("--series and --step exclude each other: the steps replace every series of frames");
        return false;
    }
    if (filter->to_ns && filter->to_ns <= filter->from_ns) {
        say("--to is '%s', but must be later than --from", values[VALUE_TO]);
        return false;
    }
    return true;
}

bool filter_parse(const char *const *values, struct filter *filter)
{
    bool parsed = filter_parse_range(values, filter);
    filter->name = values[VALUE_NAME];
    filter->takes_name = true;
    return parsed;
}

bool filter_keeps_all(const struct filter *filter)
{
    return !filter->from_ns && !filter->to_ns && !filter->first_frame && !filter->step &&
           !filter->processes && !filter->name;
}

bool pattern_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool selection_has_name(const struct selection *selection, const char *name)
{
    return !selection->name || pattern_matches(selection->name, name);
}

/* A series with a name of the program's, such as its audio's, often has the most frames. */
uint64_t selection_series_claim(const struct selection *selection, const char *name,
                                uint64_t frame_count)
{
    if (selection->series)
        return strcmp(selection->series, name) == 0 ? frame_count : 0;
    const bool is_default = strcmp(name, "frame") == 0 || strcmp(name, "present") == 0;
    return frame_count | (uint64_t)(is_default && frame_count > 1) << 63;
}

static bool has_process(const struct sieve *sieve, const struct trace_process *process)
{
    return !sieve->selection.pid || !process || process->pid == sieve->selection.pid;
}

/* What only touches a bound is outside, so that one frame does not bring its neighbours. */
bool time_range_has(struct time_range range, int64_t start_ns, int64_t end_ns)
{
    return start_ns < range.to_ns && (end_ns > range.from_ns || start_ns == range.from_ns);
}

static bool has_span(struct sieve *sieve, const struct trace_process *process, int64_t start_ns,
                     int64_t end_ns)
{
    if (sieve->note_time && ++sieve->events % 256 == 0)
        sieve->note_time(end_ns);
    const struct selection *selection = &sieve->selection;
    return has_process(sieve, process) &&
           time_range_has((struct time_range){selection->from_ns, selection->to_ns}, start_ns,
                          end_ns) &&
           (process->index >= sieve->range_count ||
            time_range_has(sieve->ranges[process->index], start_ns, end_ns));
}

static bool has_moment(struct sieve *sieve, const struct trace_process *process, int64_t ns)
{
    return has_span(sieve, process, ns, ns);
}

static bool has_name(struct sieve *sieve, const char *name)
{
    const bool matches = selection_has_name(&sieve->selection, name);
    sieve->met_name |= matches;
    return matches;
}

/* The pattern drops no frame, but `diff` goes on to choose among them by it. */
static bool has_frame(struct sieve *sieve, const struct trace_frame *frame)
{
    has_name(sieve, frame->name);
    return has_span(sieve, frame->process, frame->start_ns, frame->end_ns);
}

static bool has_zone(struct sieve *sieve, const struct trace_process *process,
                     const struct trace_zone *zone)
{
    return has_span(sieve, process, zone->start_ns, zone->end_ns) && has_name(sieve, zone->name);
}

static bool has_lock_use(struct sieve *sieve, const struct trace_lock_use *use)
{
    return has_span(sieve, use->thread->process, use->start_ns, use->end_ns) &&
           has_name(sieve, use->name);
}

static bool has_switch(struct sieve *sieve, const struct trace_switch *event)
{
    return (event->from && has_moment(sieve, event->from->process, event->time_ns)) ||
           (event->to && has_moment(sieve, event->to->process, event->time_ns));
}

#define SIFTED_EVENTS(X)                                                                         \
    X(process, trace_process, has_process(sieve, event))                                         \
    X(thread, trace_thread, has_process(sieve, event->process))                                  \
    X(queue, trace_queue, has_process(sieve, event->process))                                    \
    X(track, trace_track, has_process(sieve, event->process))                                    \
    X(fiber_renamed, trace_thread, has_process(sieve, event->process))                           \
    X(info, trace_info, has_process(sieve, event->process))                                      \
    X(core, trace_core, has_process(sieve, event->process))                                      \
    X(loss, trace_loss, has_process(sieve, event->process))                                      \
    X(cpu_zone, trace_cpu_zone, has_zone(sieve, event->thread->process, &event->zone))           \
    X(slice, trace_cpu_zone, has_zone(sieve, event->thread->process, &event->zone))              \
    X(instant, trace_cpu_zone, has_zone(sieve, event->thread->process, &event->zone))            \
    X(gpu_zone, trace_gpu_zone, has_zone(sieve, event->queue->process, &event->zone))            \
    X(unfinished_gpu_zone, trace_gpu_zone,                                                       \
      has_process(sieve, event->queue->process) && event->submit_ns < sieve->selection.to_ns &&  \
          has_name(sieve, event->zone.name))                                                     \
    X(frame, trace_frame, has_frame(sieve, event))                                               \
    X(counter, trace_counter,                                                                    \
      has_moment(sieve, event->process, event->time_ns) && has_name(sieve, event->name))         \
    X(fiber_run, trace_fiber_run,                                                                \
      has_span(sieve, event->thread->process, event->start_ns, event->end_ns))                   \
    X(message, trace_message,                                                                    \
      has_moment(sieve, event->instant.thread->process, event->instant.zone.start_ns))           \
    X(lock_wait, trace_lock_wait, has_lock_use(sieve, &event->use))                              \
    X(lock_hold, trace_lock_use, has_lock_use(sieve, event))                                     \
    X(memory, trace_memory,                                                                      \
      has_moment(sieve, event->thread->process, event->time_ns) && has_name(sieve, event->pool)) \
    X(sample, trace_sample, has_moment(sieve, event->thread->process, event->time_ns))           \
    X(context_switch, trace_switch, has_switch(sieve, event))                                    \
    X(thread_time, trace_thread_time,                                                            \
      has_span(sieve, event->thread->process, event->start_ns, event->end_ns))                   \
    X(gpu_busy, trace_gpu_busy,                                                                  \
      has_span(sieve, event->queue->process, event->start_ns, event->end_ns))                    \
    X(wakeup, trace_wakeup, has_moment(sieve, event->thread->process, event->time_ns))

#define DEFINE_SIFTER(callback, type, is_kept)                                          \
    static bool sift_##callback(void *context, const struct type *event)                \
    {                                                                                   \
        struct sieve *sieve = context;                                                  \
        const struct trace_visitor *visitor = (is_kept) ? sieve->kept : sieve->dropped; \
        return !visitor->callback || visitor->callback(sieve->context, event);          \
    }
SIFTED_EVENTS(DEFINE_SIFTER)

#define LIST_SIFTER(callback, type, is_kept) .callback = sift_##callback,
const struct trace_visitor sieve_visitor = {SIFTED_EVENTS(LIST_SIFTER)};

#define COUNT_SIFTER(callback, type, is_kept) SIFTS_##callback,
enum { SIFTED_EVENTS(COUNT_SIFTER) SIFTER_COUNT };
_Static_assert(SIFTER_COUNT * sizeof sieve_visitor.loss == sizeof sieve_visitor,
               "every kind of event needs a row in SIFTED_EVENTS");
