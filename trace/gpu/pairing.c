/* A zone counts what it waits for. Each wait lies in one list, that of a pending submit or that for
 * the next stamp, and is ended exactly once; the zone is ready when none is left. */
#include "trace/gpu/pairing.h"

#include "trace/catalog/pauses.h"

#include <utlist.h>

/* The submit whose marks are being read. */
struct submit_walk {
    struct submit_origin origin;
    struct pending_submit *submit; /* NULL if it takes no stamp and no value */
    uint32_t stamps, values;
    bool has_outermost;
};

static void release(struct pairing *pairing, struct pending_zone *zone)
{
    if (--zone->waits == 0)
        LL_PREPEND(pairing->ready, zone);
}

static struct stamp_time lost_stamp(uint8_t cause)
{
    return (struct stamp_time){.cause = cause};
}

/* An edge that is lost stays so, with its first cause. */
static void set_edge(struct stamp_time *edge, struct stamp_time time)
{
    if (!edge->cause)
        *edge = time;
}

/* Ends a wait with its stamp's time, or with the cause of a loss. The caller adds a value. */
static void end_wait(struct pairing *pairing, struct zone_wait wait, struct stamp_time time)
{
    struct pending_zone *zone = wait.zone;
    if (wait.purpose == WAIT_BEGIN ||
        (wait.purpose == WAIT_SUBMIT && cause_is_unfinished(time.cause))) {
        set_edge(&zone->begin, time);
    } else if (wait.purpose == WAIT_END) {
        set_edge(&zone->end, time);
    } else if (wait.purpose == WAIT_TIME_ARGUMENT) {
        struct pending_argument *argument = &zone->arguments.items[wait.argument];
        argument->argument.type = TRACE_INT;
        argument->argument.signed_value = time.ns;
        argument->lost = time.cause != LOSS_NONE;
    } else if (wait.purpose == WAIT_VALUE && !zone->sums_cause) {
        zone->sums_cause = time.cause;
    }
    release(pairing, zone);
}

static void list_wait(struct pairing *pairing, wait_list *list, struct zone_wait wait)
{
    if (!check_memory(pairing->zones->sink->errors, array_push(list, wait)))
        end_wait(pairing, wait, lost_stamp(LOSS_OUT_OF_MEMORY));
}

static void wait_for_last_stamp(struct pairing *pairing, struct zone_wait wait)
{
    /* A begin between submits belongs to the submit of its stamp. */
    if (wait.purpose == WAIT_BEGIN && wait.zone->origin.id == 0) {
        /* Its first work may have been submitted in a pause, which takes no stamps. */
        wait.zone->approximate |= wait.zone->scope == SCOPE_QUEUE_LABEL &&
                                  pause_is_between(pairing->stream->source, wait.zone->origin.ns,
                                                   pairing->last.origin.ns);
        wait.zone->origin = pairing->last.origin;
    }
    wait.index = pairing->last.index;
    if (pairing->last.submit)
        list_wait(pairing, &pairing->last.submit->waits, wait);
    else
        end_wait(pairing, wait, pairing->last.time);
}

static void take_stamp(struct pairing *pairing, struct submit_walk *walk,
                       const struct gpu_mark *mark)
{
    pairing->last.exists = true;
    pairing->last.submit = walk->submit;
    pairing->last.index = walk->stamps++;
    pairing->last.origin = walk->origin;
    /* An argument's time is no edge, so it may come before that of its zone's begin. */
    if (mark->op == MARK_STAMP && mark->key)
        return;
    pairing->stamped_begins = pairing->begins;
    for (size_t i = 0; i < pairing->awaiting_next.count; i++)
        wait_for_last_stamp(pairing, pairing->awaiting_next.items[i]);
    pairing->awaiting_next.count = 0;
}

/* Makes a zone wait for a mark's stamp. For STAMP_OWN, take_stamp() has made that the last one. */
static void wait_for_stamp(struct pairing *pairing, struct zone_wait wait, enum mark_stamp stamp,
                           uint8_t cause)
{
    wait.zone->waits++;
    if (stamp == STAMP_LOST || stamp == STAMP_HIDDEN)
        end_wait(pairing, wait, lost_stamp(cause ? cause : LOSS_DAMAGED));
    else if (stamp == STAMP_NEXT || !pairing->last.exists)
        list_wait(pairing, &pairing->awaiting_next, wait);
    else
        wait_for_last_stamp(pairing, wait);
}

static bool is_timed(const struct pending_zone *zone)
{
    return !zone->hidden && !zone->begin.cause;
}

/* Ties a zone to the submit that holds its begin. The first such zone gets the submit's arrows. */
static void join_submit(struct pairing *pairing, struct submit_walk *walk,
                        struct pending_zone *zone, const struct gpu_mark *mark)
{
    if (walk->submit && mark->stamp != STAMP_OWN) {
        zone->waits++;
        list_wait(pairing, &walk->submit->waits, (struct zone_wait){zone, .purpose = WAIT_SUBMIT});
    }
    if (walk->has_outermost || walk->origin.id == 0)
        return;
    walk->has_outermost = true;
    if (walk->submit)
        walk->submit->outermost = zone;
    const struct stream *stream = pairing->stream;
    flows_add_work(pairing->zones->flows, &zone->flows,
                   (struct submit_key){stream->source, stream->queue->id, walk->origin.id});
}

static bool begin_awaits_stamp(const struct pairing *pairing, const struct pending_zone *zone)
{
    return zone->began_on_next && zone->sequence >= pairing->stamped_begins;
}

/* Gives the zone the stamp of its end, and ends its wait for an end mark. */
static void close_zone(struct pairing *pairing, struct pending_zone *zone, enum mark_stamp stamp,
                       uint8_t cause)
{
    if (is_timed(zone)) {
        const bool begin_awaits = begin_awaits_stamp(pairing, zone);
        wait_for_stamp(pairing, (struct zone_wait){zone, .purpose = WAIT_END},
                       stamp == STAMP_PREVIOUS && begin_awaits ? STAMP_NEXT : stamp, cause);
    }
    release(pairing, zone);
}

static void close_unended(struct pairing *pairing, struct unended_labels *unended,
                          enum mark_stamp stamp, uint8_t cause)
{
    while (unended->zones) {
        struct pending_zone *zone = unended->zones;
        unended->zones = zone->next;
        close_zone(pairing, zone, stamp, cause);
    }
    unended->submits_before = unended->submits;
    unended->submits = 0;
}

/* A label that is never ended must not swallow all later work. One in a command buffer ends with
 * its submit. One on the queue is there to span submits, so it lasts until the next that is never
 * ended; the last of them lasts as many submits as the one before it, or one. */
static void close_unended_at_submit_end(struct pairing *pairing, const struct gpu_mark *end)
{
    for (unsigned i = 0; i < LABEL_SCOPES; i++) {
        struct unended_labels *unended = &pairing->unended[i];
        if (!unended->zones)
            continue;
        unended->submits++;
        const bool is_last = unended->cursor.run == pairing->stream->queue->labels[i].runs.count;
        if (SCOPE_LABEL + i != SCOPE_QUEUE_LABEL ||
            (is_last && unended->submits >= unended->submits_before))
            close_unended(pairing, unended, end->stamp, mark_loss_cause(end));
    }
}

/* NULL unless this is the begin of a label that is never ended. */
static struct unended_labels *unended_of(struct pairing *pairing, const struct gpu_mark *begin)
{
    if (!is_label_scope(begin->scope))
        return NULL;
    const unsigned i = begin->scope - SCOPE_LABEL;
    struct unended_labels *unended = &pairing->unended[i];
    return label_is_unended(&pairing->stream->queue->labels[i], &unended->cursor) ? unended : NULL;
}

static void begin_zone(struct pairing *pairing, struct submit_walk *walk,
                       const struct gpu_mark *mark)
{
    struct open_scope *stack = &pairing->scopes[mark->scope];
    struct unended_labels *unended = unended_of(pairing, mark);
    if (unended && unended->submits)
        close_unended(pairing, unended, STAMP_PREVIOUS, LOSS_NONE);
    if (stack->depth == MAX_DEPTH) {
        stack->too_deep++;
        if (mark->stamp != STAMP_HIDDEN)
            loss_count(pairing->zones->sink, pairing->stream->source, LOSS_TOO_DEEP);
        return;
    }
    struct pending_zone *zone = gpu_zone_create(pairing->zones, pairing->stream->source, mark);
    if (!zone)
        return;
    zone->sequence = pairing->begins++;
    zone->origin = walk->origin;
    zone->waits = 1;
    zone->began_on_next = mark->stamp == STAMP_NEXT;
    zone->is_unended = unended != NULL;
    if (unended) {
        LL_PREPEND(unended->zones, zone);
    } else {
        LL_PREPEND(stack->innermost, zone);
        stack->depth++;
    }
    if (zone->hidden)
        return;
    wait_for_stamp(pairing, (struct zone_wait){zone, .purpose = WAIT_BEGIN}, mark->stamp,
                   mark_loss_cause(mark));
    if (is_timed(zone))
        join_submit(pairing, walk, zone, mark);
}

static void close_innermost(struct pairing *pairing, struct open_scope *stack,
                            enum mark_stamp stamp, uint8_t cause)
{
    struct pending_zone *zone = stack->innermost;
    stack->innermost = zone->next;
    stack->depth--;
    close_zone(pairing, zone, stamp, cause);
}

static void end_zone(struct pairing *pairing, const struct submit_walk *walk,
                     const struct gpu_mark *mark)
{
    struct open_scope *stack = &pairing->scopes[mark->scope];
    struct pending_zone *zone = stack->innermost;
    if (stack->too_deep) {
        stack->too_deep--;
        return;
    }
    if (!zone) {
        if (mark->stamp != STAMP_HIDDEN)
            loss_count_unmatched(pairing->zones->sink, pairing->stream->source, LOSS_UNMATCHED_END);
        return;
    }
    /* All its work, if it had any, was submitted in a pause. */
    zone->hidden |= mark->scope == SCOPE_QUEUE_LABEL && mark->stamp == STAMP_PREVIOUS &&
                    mark->approximate && walk->origin.id == 0 && begin_awaits_stamp(pairing, zone);
    zone->approximate |= mark->approximate && is_timed(zone);
    close_innermost(pairing, stack, mark->stamp, mark_loss_cause(mark));
    if (mark->scope == SCOPE_SUBMIT)
        close_unended_at_submit_end(pairing, mark);
}

/* Makes a MARK_STAMP or MARK_VALUE an argument of the innermost zone. Its value is the last one
 * that the submit has taken. */
static void add_argument(struct pairing *pairing, const struct submit_walk *walk,
                         const struct gpu_mark *mark)
{
    const struct open_scope *stack = &pairing->scopes[mark->scope];
    struct pending_zone *zone = stack->innermost;
    if (!zone || stack->too_deep || !is_timed(zone))
        return;
    if (mark->stamp == STAMP_GIVEN) {
        gpu_zone_describe(pairing->zones, pairing->stream->source, zone, *mark);
        return;
    }
    if (mark->op == MARK_VALUE && mark->stamp != STAMP_OWN) {
        if (!zone->sums_cause)
            zone->sums_cause = mark_loss_cause(mark);
        return;
    }
    /* A stamp without a key is no argument, nor is a value of a type from a newer recorder. */
    if (mark->op == MARK_STAMP ? mark->key == 0 : mark->value_type > VALUE_DOUBLE)
        return;
    const int index = gpu_zone_argument(pairing->zones, pairing->stream->source, zone, mark->key);
    if (index < 0)
        return;
    struct zone_wait wait = {zone, .purpose = WAIT_TIME_ARGUMENT, .argument = (uint8_t)index};
    if (mark->op == MARK_STAMP) {
        wait_for_stamp(pairing, wait, mark->stamp, mark_loss_cause(mark));
    } else if (walk->submit) {
        wait.purpose = WAIT_VALUE;
        wait.index = walk->values - 1;
        wait.value_type = (uint8_t)mark->value_type;
        zone->arguments.items[index].summed = true;
        zone->waits++;
        list_wait(pairing, &walk->submit->waits, wait);
    }
}

static void take_mark(struct pairing *pairing, struct submit_walk *walk,
                      const struct gpu_mark *mark)
{
    if (mark->stamp == STAMP_OWN && mark->op == MARK_VALUE)
        walk->values++;
    else if (mark->stamp == STAMP_OWN)
        take_stamp(pairing, walk, mark);

    if (mark->scope >= SCOPE_COUNT)
        return;
    if (mark->op == MARK_BEGIN)
        begin_zone(pairing, walk, mark);
    else if (mark->op == MARK_END)
        end_zone(pairing, walk, mark);
    else
        add_argument(pairing, walk, mark);
}

static struct pending_submit *add_pending(struct pairing *pairing, uint64_t id)
{
    struct error_log *errors = pairing->zones->sink->errors;
    struct pending_submit *submit = map_find(pairing->submits, pairing->stream, id);
    if (submit)
        pairing_settle(pairing, submit, LOSS_DAMAGED, NULL);
    if (!check_limit(errors, map_count(pairing->submits), MAX_PENDING_SUBMITS, "submits in flight"))
        return NULL;
    submit = map_get_or_fail(pairing->submits, pairing->stream, id, sizeof *submit, errors);
    if (submit)
        DL_APPEND(pairing->pending, submit);
    return submit;
}

void pairing_add_submit(struct pairing *pairing, const struct decoded_submit *record,
                        uint64_t ticks)
{
    struct submit_walk walk = {
        .origin = {record->id, source_ns(pairing->stream->source, ticks), record->tid}};
    if (record->counts.stamps || record->counts.values) {
        walk.submit = add_pending(pairing, record->id);
        if (!walk.submit)
            return;
        walk.submit->ticks = ticks;
        walk.submit->gaps = pairing->gaps;
        walk.submit->counts = record->counts;
    }
    struct fields marks = record->marks;
    for (struct gpu_mark mark; !pairing->zones->sink->errors->failed && mark_get(&marks, &mark);)
        take_mark(pairing, &walk, &mark);
}

static struct stamp_time time_of(const struct stamp_buffer *results, uint8_t cause, uint32_t index)
{
    if (cause)
        return lost_stamp(cause);
    struct fitted_time time = results->times.items[index];
    if (time.error_ns < 0)
        return lost_stamp(LOSS_IMPOSSIBLE_TIME);
    return (struct stamp_time){clamp_ns(time.ns), clamp_ns(time.error_ns), LOSS_NONE};
}

/* Adds a uint, int or double to an argument. It replaces one of another type. */
static void add_value(struct trace_argument *sum, struct typed_value value)
{
    const enum trace_value_type type = value.type == VALUE_DOUBLE ? TRACE_DOUBLE
                                       : value.type == VALUE_INT  ? TRACE_INT
                                                                  : TRACE_UINT;
    argument_add(sum, &(struct trace_argument){.type = type, .unsigned_value = value.natural});
}

void pairing_settle(struct pairing *pairing, struct pending_submit *submit, uint8_t cause,
                    const struct stamp_buffer *results)
{
    for (size_t i = 0; i < submit->waits.count; i++) {
        struct zone_wait wait = submit->waits.items[i];
        if (wait.purpose == WAIT_VALUE && !cause)
            add_value(&wait.zone->arguments.items[wait.argument].argument,
                      typed_value_from_bits(wait.value_type, results->values.items[wait.index]));
        bool has_stamp = wait.purpose != WAIT_VALUE && wait.purpose != WAIT_SUBMIT;
        end_wait(pairing, wait,
                 has_stamp ? time_of(results, cause, wait.index) : lost_stamp(cause));
    }
    if (pairing->last.submit == submit) {
        pairing->last.submit = NULL;
        pairing->last.time = time_of(results, cause, pairing->last.index);
    }
    free(submit->waits.items);
    DL_DELETE(pairing->pending, submit);
    map_remove(pairing->submits, submit);
}

/* Ends all open zones as lost: no further mark will pair with those so far. */
static void abandon_marks(struct pairing *pairing, uint8_t begin_cause, uint8_t end_cause)
{
    for (size_t i = 0; i < pairing->awaiting_next.count; i++) {
        struct zone_wait wait = pairing->awaiting_next.items[i];
        end_wait(pairing, wait, lost_stamp(wait.purpose == WAIT_BEGIN ? begin_cause : end_cause));
    }
    pairing->awaiting_next.count = 0;
    for (struct open_scope *stack = pairing->scopes; stack < pairing->scopes + SCOPE_COUNT;
         stack++) {
        stack->too_deep = 0;
        while (stack->innermost)
            close_innermost(pairing, stack, STAMP_LOST, end_cause);
    }
    for (size_t i = 0; i < LABEL_SCOPES; i++)
        close_unended(pairing, &pairing->unended[i], STAMP_LOST, end_cause);
}

void pairing_break(struct pairing *pairing)
{
    abandon_marks(pairing, LOSS_DAMAGED, LOSS_DAMAGED);
    pairing->gaps++;
    pairing->last.exists = true;
    pairing->last.submit = NULL;
    pairing->last.time = lost_stamp(LOSS_DAMAGED);
}

void pairing_finish(struct pairing *pairing, bool is_in_flight)
{
    /* In a snapshot, a label that has not outlasted a submit is more likely just open. */
    for (struct unended_labels *each = pairing->unended; each < pairing->unended + LABEL_SCOPES;
         each++) {
        if (each->submits || !is_in_flight)
            close_unended(pairing, each, STAMP_PREVIOUS, LOSS_NONE);
    }
    const uint8_t cause = is_in_flight ? CAUSE_IN_FLIGHT : LOSS_NEVER_FINISHED;
    /* Results that may lie in a gap are no sign of a hang. */
    while (pairing->pending) {
        struct pending_submit *submit = pairing->pending;
        pairing_settle(pairing, submit, submit->gaps == pairing->gaps ? cause : LOSS_DAMAGED, NULL);
    }
    abandon_marks(pairing, is_in_flight ? cause : LOSS_NO_WORK,
                  is_in_flight ? cause : LOSS_NEVER_ENDED);
    free(pairing->awaiting_next.items);
}
