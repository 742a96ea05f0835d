/* Times in the order of a run, in bounded memory. */
#include "cli/compare/series.h"

#include "format/hash.h"

/* Every n-th item would be blind to a pattern that repeats, such as the passes of a frame. */
static uint64_t random_below(const struct series *series, uint64_t salt, uint64_t limit)
{
    return hash_word(hash_word(hash_word(0, series->count), salt), 0) % limit;
}

static void join_pairs(struct series *series)
{
    struct stretch *items = series->stretches.items;
    series->stretches.count /= 2;
    series->stride *= 2;
    for (size_t i = 0; i < series->stretches.count; i++) {
        const int64_t total_ns = saturating_sum(items[2 * i].total_ns, items[2 * i + 1].total_ns);
        items[i] = items[2 * i + random_below(series, i, 2)];
        items[i].total_ns = total_ns;
    }
}

void series_add(struct series *series, size_t most_stretches, int64_t ns, int64_t note_ns)
{
    if (series->count == 0)
        series->stride = 1;
    const uint64_t place = series->count++ & (series->stride - 1);
    if (place == 0) {
        if (series->stretches.count == most_stretches)
            join_pairs(series);
        ARRAY_APPEND(series->stretches, ((struct stretch){ns, ns, note_ns}));
        return;
    }
    struct stretch *last = &series->stretches.items[series->stretches.count - 1];
    last->total_ns = saturating_sum(last->total_ns, ns);
    if (random_below(series, 0, place + 1) == 0)
        *last = (struct stretch){last->total_ns, ns, note_ns};
}
