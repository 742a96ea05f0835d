/* Makes and frees sources. */
#include "trace/file/source.h"

#include <inttypes.h>
#include <stdio.h>

struct source *source_get(struct map *sources, uint64_t id, struct error_log *errors)
{
    struct source *source = map_find(sources, NULL, id);
    if (source || !check_limit(errors, map_count(sources), MAX_SOURCES, "recordings"))
        return source;
    source = map_get_or_fail(sources, NULL, id, sizeof *source, errors);
    if (!source)
        return NULL;
    source->id = id;
    source->clock = tick_map_create();
    return check_memory(errors, source->clock) ? source : NULL;
}

void source_borrow(struct source *source, const struct source *original, struct error_log *errors)
{
    struct tick_map *clock = source ? tick_map_share(original->clock) : NULL;
    if (!check_memory(errors, clock))
        return;
    tick_map_destroy(source->clock);
    source->clock = clock;
    source->pid = original->pid;
    source->shift_ns = original->shift_ns;
    source->last_ticks = original->last_ticks;
    source->drained_ticks = original->drained_ticks;
    source->stopped_cleanly = original->stopped_cleanly;
    source->live = original->live;
    for (MAP_EACH(recorded_loss, loss, &original->loss_totals)) {
        struct recorded_loss *own =
            map_get_or_fail(&source->loss_totals, NULL, loss->entry.number, sizeof *own, errors);
        if (own)
            own->count = loss->count;
    }
}

void sources_free(struct map *sources)
{
    for (MAP_EACH(source, source, sources)) {
        map_clear(&source->names);
        free(source->texts.items);
        map_clear(&source->loss_totals);
        free(source->modules.items);
        free(source->pauses.items);
        if (source->clock)
            tick_map_destroy(source->clock);
    }
    map_clear(sources);
}

struct source_label source_label(const struct source *source)
{
    struct source_label label = {"an unknown process"};
    if (source->described)
        snprintf(label.text, sizeof label.text, "process %" PRIu32, source->pid);
    return label;
}
