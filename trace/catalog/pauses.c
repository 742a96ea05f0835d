/* Keeps each source's pauses sorted and apart, whatever its records say. */
#include "trace/catalog/pauses.h"

void pause_define(struct source *source, struct fields *in, struct error_log *errors)
{
    struct pause_record record;
    if (!pause_record_get(in, &record))
        return;
    const struct source_pause pause = {.start_ticks = record.start_ticks,
                                       .end_ticks =
                                           record.end_ticks ? record.end_ticks : UINT64_MAX};
    if (pause.end_ticks >= pause.start_ticks)
        check_memory(errors, array_push(&source->pauses, pause));
}

static int compare_source_pauses(const void *left, const void *right)
{
    const struct source_pause *a = left, *b = right;
    return a->start_ticks != b->start_ticks ? COMPARE(a->start_ticks, b->start_ticks)
                                            : COMPARE(a->end_ticks, b->end_ticks);
}

/* A pause has a record at each edge. The one with its end sorts first, and holds. */
void pauses_settle(struct source *source)
{
    array_sort(&source->pauses, compare_source_pauses);
    struct source_pause *const all = source->pauses.items;
    size_t kept = 0;
    for (size_t i = 0; i < source->pauses.count; i++) {
        if (kept && all[kept - 1].start_ticks == all[i].start_ticks)
            continue;
        if (kept && all[kept - 1].end_ticks > all[i].start_ticks)
            all[kept - 1].end_ticks = all[i].start_ticks;
        all[kept++] = all[i];
    }
    source->pauses.count = kept;
    for (size_t i = 0; i < kept; i++) {
        all[i].start_ns = all[i].start_ticks ? source_ns(source, all[i].start_ticks) : 0;
        all[i].end_ns =
            all[i].end_ticks == UINT64_MAX ? INT64_MAX : source_ns(source, all[i].end_ticks);
    }
}

struct capture_span capture_at(const struct source *source, uint64_t ticks)
{
    const struct source_pause *all = source->pauses.items;
    size_t next = 0;
    for (size_t high = source->pauses.count; next < high;) {
        const size_t middle = next + (high - next) / 2;
        if (all[middle].start_ticks <= ticks)
            next = middle + 1;
        else
            high = middle;
    }
    const bool is_last = next == source->pauses.count;
    return (struct capture_span){next ? all[next - 1].end_ticks : 0,
                                 is_last ? UINT64_MAX : all[next].start_ticks,
                                 is_last ? INT64_MAX : all[next].start_ns};
}

bool pause_is_between(const struct source *source, int64_t start_ns, int64_t end_ns)
{
    const struct source_pause *all = source->pauses.items;
    size_t next = 0;
    for (size_t high = source->pauses.count; next < high;) {
        const size_t middle = next + (high - next) / 2;
        if (all[middle].end_ns <= start_ns)
            next = middle + 1;
        else
            high = middle;
    }
    return next < source->pauses.count && all[next].start_ns < end_ns;
}

static int compare_pauses(const void *left, const void *right)
{
    const struct trace_pause *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process->index, b->process->index)
                                    : COMPARE(a->start_ns, b->start_ns);
}

/* A snapshot restates pauses from before its start. A process with two recorders has each twice. */
void pauses_deliver(const struct map *sources, struct sink *sink)
{
    ARRAY(struct trace_pause) all = {0};
    for (MAP_EACH(source, source, sources)) {
        for (size_t i = 0; i < source->pauses.count; i++) {
            const struct source_pause *own = &source->pauses.items[i];
            const struct trace_pause pause = {
                source->process, later(own->start_ns, source->start_ns),
                own->end_ns == INT64_MAX ? source_end_ns(source) : own->end_ns};
            if (pause.start_ns <= pause.end_ns)
                check_memory(sink->errors, array_push(&all, pause));
        }
    }
    array_sort(&all, compare_pauses);
    for (size_t i = 0; i < all.count;) {
        struct trace_pause pause = all.items[i];
        while (++i < all.count && all.items[i].process == pause.process &&
               all.items[i].start_ns < pause.end_ns)
            pause.end_ns = later(pause.end_ns, all.items[i].end_ns);
        DELIVER(sink, pause, &pause);
    }
    free(all.items);
}
