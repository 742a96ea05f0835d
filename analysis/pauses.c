/* Keeps pauses as sorted ranges. There are few, so they stay in memory. */
#include "analysis/pauses.h"

#include <string.h>

/* The index of the first range that ends after the moment. */
static size_t first_after(const time_ranges *ranges, int64_t ns)
{
    uint64_t first = 0;
    BISECT(first, ranges->count, ranges->items[middle].to_ns <= ns);
    return (size_t)first;
}

static void ranges_add(time_ranges *ranges, struct time_range added)
{
    const size_t first = first_after(ranges, added.from_ns - 1);
    size_t end = first;
    for (; end < ranges->count && ranges->items[end].from_ns <= added.to_ns; end++)
        added = (struct time_range){least_of(added.from_ns, ranges->items[end].from_ns),
                                    most_of(added.to_ns, ranges->items[end].to_ns)};
    if (end == first) {
        ARRAY_INSERT(*ranges, first, added);
        return;
    }
    ranges->items[first] = added;
    memmove(ranges->items + first + 1, ranges->items + end, (ranges->count - end) * sizeof added);
    ranges->count -= end - first - 1;
}

/* One that has only just begun is given a length, or nothing would lie in it. */
void pauses_add(struct pauses *pauses, const struct trace_pause *pause)
{
    const struct time_range range = {pause->start_ns, most_of(pause->end_ns, pause->start_ns + 1)};
    ranges_add(ARRAY_AT(pauses->by_process, pause->process->index), range);
    ranges_add(&pauses->of_any, range);
}

void pauses_free(struct pauses *pauses)
{
    ARRAY_FREE_NESTED(pauses->by_process);
    free(pauses->of_any.items);
    *pauses = (struct pauses){0};
}

static const time_ranges *ranges_of(const struct pauses *pauses,
                                    const struct trace_process *process)
{
    static const time_ranges none;
    return !process                                    ? &pauses->of_any
           : process->index < pauses->by_process.count ? &pauses->by_process.items[process->index]
                                                       : &none;
}

int64_t paused_ns(const struct pauses *pauses, const struct trace_process *process, int64_t from_ns,
                  int64_t to_ns)
{
    const time_ranges *ranges = ranges_of(pauses, process);
    int64_t ns = 0;
    for (size_t i = first_after(ranges, from_ns);
         from_ns < to_ns && i < ranges->count && ranges->items[i].from_ns < to_ns; i++)
        ns += least_of(ranges->items[i].to_ns, to_ns) - most_of(ranges->items[i].from_ns, from_ns);
    return ns;
}

struct time_range capture_around(const struct pauses *pauses, const struct trace_process *process,
                                 int64_t ns)
{
    const time_ranges *ranges = ranges_of(pauses, process);
    size_t next = first_after(ranges, ns);
    next += next < ranges->count && ranges->items[next].from_ns <= ns;
    return (struct time_range){next ? ranges->items[next - 1].to_ns : INT64_MIN,
                               next < ranges->count ? ranges->items[next].from_ns : INT64_MAX};
}

int64_t pause_start_at(const struct pauses *pauses, const struct trace_process *process, int64_t ns)
{
    const time_ranges *ranges = ranges_of(pauses, process);
    const size_t next = first_after(ranges, ns - 1);
    return next < ranges->count ? least_of(ranges->items[next].from_ns, ns) : ns;
}

struct time_range captured_part(const struct pauses *pauses, const struct trace_process *process,
                                struct time_range range)
{
    const struct time_range capture = capture_around(pauses, process, range.from_ns);
    return (struct time_range){most_of(capture.from_ns, range.from_ns),
                               least_of(capture.to_ns, range.to_ns)};
}
