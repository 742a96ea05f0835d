/* Adds up the totals of one walk after another. */
#include "cli/view/figures/zone_census.h"

struct census_row {
    struct map_entry entry; /* by the address of its name, and a number for the rest of its key */
    struct zone_total total;
};

void zone_census_init(struct zone_census *census)
{
    *census = (struct zone_census){.counted_ns = INT64_MIN};
    os_mutex_init(&census->mutex);
}

void zone_census_free(struct zone_census *census)
{
    map_clear(&census->totals);
    map_clear(&census->texts);
}

static void add_total(struct zone_census *census, const struct zone_total *total)
{
    struct map *texts = &census->texts;
    const struct zone_key *key = &total->key;
    const char *name = text_keep(texts, key->name), *kind = text_keep(texts, key->kind);
    /* A queue's name is kept once for each process, type and kind. */
    const struct map_entry *kind_entry = map_named(texts, 0, kind ? kind : "", sizeof *kind_entry);
    const uint64_t owner =
        (uint64_t)key->pid << 32 | (kind_entry->index * ZONE_TYPE_COUNT + key->type + 1);
    const struct map_entry *place =
        map_named(texts, owner, key->queue ? key->queue : "", sizeof *place);
    struct census_row *row = allocated(map_get(&census->totals, name, place->index, sizeof *row));
    row->total =
        (struct zone_total){{key->type, key->pid, name, kind, key->queue ? place->name : NULL},
                            row->total.count + total->count,
                            saturating_sum(row->total.total_ns, total->total_ns)};
}

static bool count_ends(struct zone_census *census, struct input *input, struct time_range ends)
{
    struct zone_walk walk = {.ends = ends};
    const bool whole = zone_walk_read(&walk, input);
    for (MAP_EACH(zone_group, group, &walk.groups))
        if (whole && group->total.count)
            add_total(census, &group->total);
    zone_walk_free(&walk);
    return whole;
}

bool zone_census_count(struct zone_census *census, struct input *input)
{
    return count_ends(census, input, (struct time_range){INT64_MIN, INT64_MAX});
}

bool zone_census_update(struct zone_census *census, struct open_recording *recording)
{
    const struct recording_status status = recording_status(recording);
    const int64_t to_ns = status.is_live ? status.settled_ns : INT64_MAX;
    os_lock(&census->mutex);
    if (census->is_of_live && (!status.is_live || status.start_ns > census->start_ns)) {
        map_clear(&census->totals);
        census->counted_ns = INT64_MIN;
    }
    bool whole = true;
    if (census->counted_ns < to_ns) {
        struct input *input = recording_window(recording, census->counted_ns, INT64_MAX);
        whole =
            input && count_ends(census, input, (struct time_range){census->counted_ns + 1, to_ns});
        if (input)
            input_close(input);
        census->counted_ns = whole ? to_ns : census->counted_ns;
        census->is_of_live = status.is_live;
        census->start_ns = status.start_ns;
    }
    os_unlock(&census->mutex);
    return whole;
}

bool zone_census_may_have(struct zone_census *census, const struct zone_query *query)
{
    if (!os_try_lock(&census->mutex)) /* it is being counted */
        return true;
    bool may_have = census->counted_ns < INT64_MAX;
    for (MAP_EACH(census_row, row, &census->totals))
        may_have = may_have || zone_query_matches(query, &row->total.key);
    os_unlock(&census->mutex);
    return may_have;
}

static int compare_totals(const void *left, const void *right)
{
    const struct zone_total *a = left, *b = right;
    int order = COMPARE(b->total_ns, a->total_ns);
    order = order ? order : strcmp(a->key.name, b->key.name);
    return order ? order : COMPARE(a->key.pid, b->key.pid);
}

zone_totals zone_census_search(struct zone_census *census, const struct zone_query *query)
{
    zone_totals found = {0};
    os_lock(&census->mutex);
    for (MAP_EACH(census_row, row, &census->totals))
        if (zone_query_matches(query, &row->total.key))
            ARRAY_APPEND(found, row->total);
    os_unlock(&census->mutex);
    array_sort(&found, compare_totals);
    return found;
}
