/* A set of moments in bounded memory. */
#include "analysis/spans.h"

#include "analysis/distribution.h"

#include <string.h>

enum { MOST_SPANS = 1 << 16 };

static size_t first_reaching(const struct spans *spans, int64_t ns)
{
    size_t low = 0;
    size_t high = spans->count;
    if (high && spans->items[high - 1].end_ns < ns)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end_ns < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t shared_length(struct span span, int64_t start_ns, int64_t end_ns)
{
    return most_of(0, least_of(span.end_ns, end_ns) - most_of(span.start_ns, start_ns));
}

/* Closed gaps are taken to be spread evenly. */
static int64_t hollow_in(struct span span, int64_t length)
{
    int64_t whole = span.end_ns - span.start_ns;
    if (length == whole || span.hollow_ns == 0)
        return span.hollow_ns;
    return (int64_t)((double)span.hollow_ns * (double)length / (double)whole);
}

/* Closes the shorter half of the gaps in the older half. */
static void close_short_gaps(struct spans *spans)
{
    struct span *items = spans->items;
    size_t old_count = spans->count / 2;
    struct distribution gaps = {0};
    for (size_t i = 1; i < old_count; i++)
        distribution_add(&gaps, items[i].start_ns - items[i - 1].end_ns);
    uint32_t limit = distribution_bucket(distribution_percentile(&gaps, 50));
    distribution_free(&gaps);

    struct span *last = items;
    for (size_t i = 1; i < spans->count; i++) {
        int64_t gap = items[i].start_ns - last->end_ns;
        if (i < old_count && distribution_bucket(gap) <= limit) {
            last->end_ns = items[i].end_ns;
            last->hollow_ns += gap + items[i].hollow_ns;
        } else {
            *++last = items[i];
        }
    }
    spans->count = (size_t)(last - items) + 1;
}

void spans_add(struct spans *spans, int64_t start_ns, int64_t end_ns)
{
    if (end_ns <= start_ns)
        return;
    struct span merged = {start_ns, end_ns, 0};
    size_t first = first_reaching(spans, start_ns);
    size_t end = first;
    for (; end < spans->count && spans->items[end].start_ns <= end_ns; end++) {
        struct span old = spans->items[end];
        merged.start_ns = least_of(merged.start_ns, old.start_ns);
        merged.end_ns = most_of(merged.end_ns, old.end_ns);
        merged.hollow_ns += old.hollow_ns - hollow_in(old, shared_length(old, start_ns, end_ns));
    }
    if (!array_reserve(spans, 1))
        out_of_memory();
    memmove(spans->items + first + 1, spans->items + end, (spans->count - end) * sizeof merged);
    spans->items[first] = merged;
    spans->count = spans->count + 1 - (end - first);
    if (spans->count == MOST_SPANS)
        close_short_gaps(spans);
}

int64_t spans_within(const struct spans *spans, int64_t start_ns, int64_t end_ns)
{
    int64_t total = 0;
    for (size_t i = first_reaching(spans, start_ns);
         i < spans->count && spans->items[i].start_ns < end_ns; i++) {
        int64_t shared = shared_length(spans->items[i], start_ns, end_ns);
        total += shared - hollow_in(spans->items[i], shared);
    }
    return total;
}

int64_t spans_total(const struct spans *spans)
{
    return spans_within(spans, INT64_MIN, INT64_MAX);
}
