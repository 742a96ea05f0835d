/* Joins blocks in pairs whenever there are too many. */
#include "analysis/compare/sampled_series.h"

#include "format/hash.h"

/* Drawing every n-th time would be blind to a pattern that repeats, such as a frame's passes. */
static uint64_t random_below(const struct sampled_series *series, uint64_t salt, uint64_t limit)
{
    return hash_word(hash_word(hash_word(0, series->count), salt), 0) % limit;
}

static void join_pairs(struct sampled_series *series)
{
    struct series_block *items = series->blocks.items;
    series->blocks.count /= 2;
    series->stride *= 2;
    for (size_t i = 0; i < series->blocks.count; i++) {
        const int64_t total_ns = saturating_sum(items[2 * i].total_ns, items[2 * i + 1].total_ns);
        items[i] = items[2 * i + random_below(series, i, 2)];
        items[i].total_ns = total_ns;
    }
}

void sampled_series_add(struct sampled_series *series, size_t most_blocks, int64_t ns,
                        int64_t extra_ns)
{
    if (series->count == 0)
        series->stride = 1;
    const uint64_t position = series->count++ & (series->stride - 1);
    if (position == 0) {
        if (series->blocks.count == most_blocks)
            join_pairs(series);
        ARRAY_APPEND(series->blocks, ((struct series_block){ns, ns, extra_ns}));
        return;
    }
    struct series_block *last = &series->blocks.items[series->blocks.count - 1];
    last->total_ns = saturating_sum(last->total_ns, ns);
    if (random_below(series, 0, position + 1) == 0)
        *last = (struct series_block){last->total_ns, ns, extra_ns};
}
