/* Chooses among a queue's submits and marks. A needed submit is kept whole; of another, only the
 * marks that pair with those. */
#include "cli/cut/slicer.h"

static void end_zone(struct slicer *slicer, struct cut *cut, struct nest *nest, uint64_t number,
                     bool is_wanted)
{
    const struct span *span = nest_innermost(nest);
    is_wanted |= span->needed_before != cut->needed_submits;
    if (is_wanted && span->borrows) {
        choose(slicer, span->next_stamped);
        cut->wants_next_stamped = true;
    }
    nest_pop(slicer, nest, number, is_wanted);
}

/* The reader ends such a label by the submits that follow, and it is in no nest. */
static bool begins_endless_label(struct cut *cut, const struct gpu_mark *mark)
{
    if (mark->op != MARK_BEGIN || !is_label_scope(mark->scope))
        return false;
    const unsigned i = mark->scope - SCOPE_LABEL;
    return label_is_unended(&cut->stream->queue->labels[i], &cut->labels[i]);
}

static void take_mark(struct slicer *slicer, struct cut *cut, const struct gpu_mark *mark,
                      uint64_t number, bool is_needed)
{
    struct nest *nest = &cut->scopes[mark->scope];
    if (is_needed)
        choose(slicer, number);
    if (begins_endless_label(cut, mark))
        return;
    if (mark->op == MARK_BEGIN)
        nest_open(nest, number, (struct span){.needed_before = cut->needed_submits - is_needed});
    struct span *span = nest_innermost(nest);
    if (!span || (mark->op == MARK_STAMP && !mark->key))
        return;
    if (mark->stamp == STAMP_PREVIOUS || mark->stamp == STAMP_NEXT) {
        span->borrows = true;
        nest_note(nest, cut->stamped_number);
    }
    if (mark->op == MARK_END)
        end_zone(slicer, cut, nest, number, false);
    else
        nest_note(nest, number);
}

/* Lends its stamps to the edges before it that await the next one. */
static void take_stamped_submit(struct slicer *slicer, const struct item *item)
{
    struct cut *cut = item->cut;
    if (cut->wants_next_stamped)
        choose(slicer, item->number);
    cut->wants_next_stamped = false;
    for (struct nest *nest = cut->scopes; nest < cut->scopes + SCOPE_COUNT; nest++)
        for (size_t i = nest->spans.count; i-- > 0 && !nest->spans.items[i].next_stamped;)
            nest->spans.items[i].next_stamped = item->number;
}

/* Marks between submits go with the submit before them. */
static bool is_needed_submit(struct slicer *slicer, struct cut *cut, uint64_t id)
{
    const struct trace_queue *track = &cut->stream->queue->info;
    const struct queue_needs *queue =
        dictionary_find(&slicer->needs.queues, track->process->pid, track->name);
    cut->last_submit = id ? id : cut->last_submit;
    const int64_t last = (int64_t)(cut->last_submit & INT64_MAX);
    return (queue && hull_meets(&queue->submits, last, last)) ||
           (id && dictionary_find(&slicer->needs.submits, id, track->name));
}

void choose_in_queue(struct slicer *slicer, const struct item *item)
{
    struct cut *cut = item->cut;
    const struct decoded_submit *submit = item->submit;
    /* Without clock samples, the stamps of all submits are what places a queue in time. */
    if (item->record.type == RECORD_QUEUE || item->record.type == RECORD_QUEUE_CLOCK ||
        (submit && !cut->stream->queue->info.calibrated))
        choose(slicer, item->number);
    /* The first flush shows that the queue records them. */
    if (item->record.type == RECORD_QUEUE_FLUSH) {
        if (!cut->has_flush || cut->needed_by_flush != cut->needed_submits ||
            is_needed_submit(slicer, cut, 0))
            choose(slicer, item->number);
        cut->has_flush = true;
        cut->needed_by_flush = cut->needed_submits;
    }
    if (!submit)
        return;
    /* Queues of one name are numbered among those that have a zone, even one that was lost. */
    const bool is_needed =
        is_needed_submit(slicer, cut, submit->id) || (submit->has_begins && !cut->has_begin);
    cut->has_begin |= submit->has_begins;
    cut->needed_submits += is_needed;
    if (is_needed)
        choose(slicer, item->number);
    if (submit->counts.stamps)
        take_stamped_submit(slicer, item);
    struct fields marks = submit->marks;
    uint64_t number = item->number + 1;
    for (struct gpu_mark mark; mark_get(&marks, &mark); number++)
        if (mark.scope < SCOPE_COUNT)
            take_mark(slicer, cut, &mark, number, is_needed);
    if (submit->counts.stamps)
        cut->stamped_number = item->number;
}

void finish_gpu_zones(struct slicer *slicer, struct cut *cut)
{
    for (struct nest *nest = cut->scopes; nest < cut->scopes + SCOPE_COUNT; nest++) {
        while (nest->spans.count)
            end_zone(slicer, cut, nest, NO_NUMBER, true);
        nest_finish(slicer, nest, 0);
    }
}
