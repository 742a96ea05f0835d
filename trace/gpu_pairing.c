/* A zone counts what it waits for. Each wait lies in one list, that of a pending submit or that for
 * the next stamp, and is ended exactly once; the zone is ready when none is left. */
#include "trace/gpu_pairing.h"

#include "trace/losses.h"

#include <utlist.h>

/* The submit whose marks are being read. */
struct marking {
    struct submit_origin origin;
    struct submit *submit; /* NULL if it takes no stamp and no value */
    uint32_t stamps, values;
    bool has_outermost;
};

static void release(struct pairing *pairing, struct gpu_zone *zone)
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

/* Ends a wait for anything but a value that has come. */
static void end_wait(struct pairing *pairing, struct wait wait, struct stamp_time time)
{
    struct gpu_zone *zone = wait.zone;
    if (wait.purpose == WAIT_BEGIN || (wait.purpose == WAIT_SUBMIT && is_unfinished(time.cause))) {
        set_edge(&zone->begin, time);
    } else if (wait.purpose == WAIT_END) {
        set_edge(&zone->end, time);
    } else if (wait.purpose == WAIT_TIME_ARGUMENT) {
        struct gpu_argument *argument = &zone->arguments.items[wait.argument];
        argument->argument.type = TRACE_INT;
        argument->argument.signed_value = time.ns;
        argument->lost = time.cause != LOSS_NONE;
    } else if (wait.purpose == WAIT_VALUE && !zone->sums_cause) {
        zone->sums_cause = time.cause;
    }
    release(pairing, zone);
}

static void list_wait(struct pairing *pairing, wait_list *list, struct wait wait)
{
    if (!check_memory(pairing->reading->report, array_push(list, wait)))
        end_wait(pairing, wait, lost_stamp(LOSS_OUT_OF_MEMORY));
}

static void wait_for_last_stamp(struct pairing *pairing, struct wait wait)
{
    /* A begin between submits belongs to the submit of its stamp. */
    if (wait.purpose == WAIT_BEGIN && wait.zone->origin.id == 0)
        wait.zone->origin = pairing->last.origin;
    wait.index = pairing->last.index;
    if (pairing->last.submit)
        list_wait(pairing, &pairing->last.submit->waits, wait);
    else
        end_wait(pairing, wait, pairing->last.time);
}

static void take_stamp(struct pairing *pairing, struct marking *marking, const struct mark *mark)
{
    pairing->last.exists = true;
    pairing->last.submit = marking->submit;
    pairing->last.index = marking->stamps++;
    pairing->last.origin = marking->origin;
    /* An argument's time is no edge, so it may come before that of its zone's begin. */
    if (mark->op == MARK_STAMP && mark->name)
        return;
    pairing->stamped_begins = pairing->begins;
    for (size_t i = 0; i < pairing->awaiting_next.count; i++)
        wait_for_last_stamp(pairing, pairing->awaiting_next.items[i]);
    pairing->awaiting_next.count = 0;
}

/* A mark's own stamp has been taken already, so it is the last one. */
static void wait_for_stamp(struct pairing *pairing, struct wait wait, uint8_t stamp, uint8_t cause)
{
    wait.zone->waits++;
    if (stamp == STAMP_LOST || stamp == STAMP_HIDDEN)
        end_wait(pairing, wait, lost_stamp(cause ? cause : LOSS_DAMAGED));
    else if (stamp == STAMP_NEXT || !pairing->last.exists)
        list_wait(pairing, &pairing->awaiting_next, wait);
    else
        wait_for_last_stamp(pairing, wait);
}

static bool is_timed(const struct gpu_zone *zone)
{
    return !zone->hidden && !zone->begin.cause;
}

static void join_submit(struct pairing *pairing, struct marking *marking, struct gpu_zone *zone,
                        const struct mark *mark)
{
    if (marking->submit && mark->stamp != STAMP_OWN) {
        zone->waits++;
        list_wait(pairing, &marking->submit->waits, (struct wait){zone, .purpose = WAIT_SUBMIT});
    }
    if (marking->has_outermost || marking->origin.id == 0)
        return;
    marking->has_outermost = true;
    if (marking->submit)
        marking->submit->outermost = zone;
    const struct stream *stream = pairing->stream;
    flows_add_work(pairing->reading->trace, &zone->flows,
                   (struct submit_name){stream->source, stream->queue->id, marking->origin.id});
}

/* Gives the zone its end, and no longer waits for a mark. */
static void close_zone(struct pairing *pairing, struct gpu_zone *zone, uint8_t stamp, uint8_t cause)
{
    if (is_timed(zone)) {
        const bool begin_awaits = zone->began_on_next && zone->sequence >= pairing->stamped_begins;
        wait_for_stamp(pairing, (struct wait){zone, .purpose = WAIT_END},
                       stamp == STAMP_PREVIOUS && begin_awaits ? STAMP_NEXT : stamp, cause);
    }
    release(pairing, zone);
}

static void close_endless(struct pairing *pairing, struct endless *endless, uint8_t stamp,
                          uint8_t cause)
{
    while (endless->zones) {
        struct gpu_zone *zone = endless->zones;
        endless->zones = zone->next;
        close_zone(pairing, zone, stamp, cause);
    }
    endless->submits_before = endless->submits;
    endless->submits = 0;
}

/* A label that is never ended must not swallow all later work. One in a command buffer ends with
 * its submit. One on the queue is there to span submits, so it lasts until the next that is never
 * ended; the last of them lasts as many submits as the one before it, or one. */
static void close_endless_at_submit_end(struct pairing *pairing, const struct mark *end)
{
    for (unsigned i = 0; i < LABEL_SCOPES; i++) {
        struct endless *endless = &pairing->endless[i];
        if (!endless->zones)
            continue;
        endless->submits++;
        const bool is_last = endless->cursor.run == pairing->stream->queue->labels[i].runs.count;
        if (SCOPE_LABEL + i != SCOPE_QUEUE_LABEL ||
            (is_last && endless->submits >= endless->submits_before))
            close_endless(pairing, endless, end->stamp, end->cause);
    }
}

/* NULL unless this is the begin of a label that is never ended. */
static struct endless *endless_of(struct pairing *pairing, const struct mark *begin)
{
    if (!is_label_scope(begin->scope))
        return NULL;
    const unsigned i = begin->scope - SCOPE_LABEL;
    struct endless *endless = &pairing->endless[i];
    return label_is_endless(&pairing->stream->queue->labels[i], &endless->cursor) ? endless : NULL;
}

static void begin_zone(struct pairing *pairing, struct marking *marking, const struct mark *mark)
{
    struct scope_stack *stack = &pairing->scopes[mark->scope];
    struct endless *endless = endless_of(pairing, mark);
    if (endless && endless->submits)
        close_endless(pairing, endless, STAMP_PREVIOUS, LOSS_NONE);
    if (stack->depth == MAX_DEPTH) {
        stack->too_deep++;
        if (mark->stamp != STAMP_HIDDEN)
            loss_count(pairing->reading, pairing->stream->source, LOSS_TOO_DEEP);
        return;
    }
    struct gpu_zone *zone = gpu_zone_create(pairing->reading, pairing->stream->source, mark);
    if (!zone)
        return;
    zone->sequence = pairing->begins++;
    zone->origin = marking->origin;
    zone->waits = 1;
    zone->began_on_next = mark->stamp == STAMP_NEXT;
    zone->is_endless = endless != NULL;
    if (endless) {
        LL_PREPEND(endless->zones, zone);
    } else {
        LL_PREPEND(stack->innermost, zone);
        stack->depth++;
    }
    if (zone->hidden)
        return;
    wait_for_stamp(pairing, (struct wait){zone, .purpose = WAIT_BEGIN}, mark->stamp, mark->cause);
    if (is_timed(zone))
        join_submit(pairing, marking, zone, mark);
}

static void close_innermost(struct pairing *pairing, struct scope_stack *stack, uint8_t stamp,
                            uint8_t cause)
{
    struct gpu_zone *zone = stack->innermost;
    stack->innermost = zone->next;
    stack->depth--;
    close_zone(pairing, zone, stamp, cause);
}

static void end_zone(struct pairing *pairing, const struct mark *mark)
{
    struct scope_stack *stack = &pairing->scopes[mark->scope];
    struct gpu_zone *zone = stack->innermost;
    if (stack->too_deep) {
        stack->too_deep--;
        return;
    }
    if (!zone) {
        if (mark->stamp != STAMP_HIDDEN)
            loss_count_unmatched(pairing->reading, pairing->stream->source, LOSS_UNMATCHED_END);
        return;
    }
    zone->approximate |= mark->approximate && is_timed(zone);
    close_innermost(pairing, stack, mark->stamp, mark->cause);
    if (mark->scope == SCOPE_SUBMIT)
        close_endless_at_submit_end(pairing, mark);
}

/* For a MARK_STAMP or MARK_VALUE. A value is the last one that the submit has taken. */
static void add_argument(struct pairing *pairing, const struct marking *marking,
                         const struct mark *mark)
{
    const struct scope_stack *stack = &pairing->scopes[mark->scope];
    struct gpu_zone *zone = stack->innermost;
    if (!zone || stack->too_deep || !is_timed(zone))
        return;
    if (mark->op == MARK_VALUE && mark->stamp != STAMP_OWN) {
        if (!zone->sums_cause)
            zone->sums_cause = mark->cause;
        return;
    }
    int index =
        mark->op == MARK_STAMP && mark->name == 0
            ? -1
            : gpu_zone_argument(pairing->reading, pairing->stream->source, zone, mark->name);
    if (index < 0)
        return;
    struct wait wait = {zone, .purpose = WAIT_TIME_ARGUMENT, .argument = (uint8_t)index};
    if (mark->op == MARK_STAMP) {
        wait_for_stamp(pairing, wait, mark->stamp, mark->cause);
    } else if (marking->submit) {
        wait.purpose = WAIT_VALUE;
        wait.index = marking->values - 1;
        zone->arguments.items[index].summed = true;
        zone->waits++;
        list_wait(pairing, &marking->submit->waits, wait);
    }
}

static void take_mark(struct pairing *pairing, struct marking *marking, const struct mark *mark)
{
    if (mark->stamp == STAMP_OWN && mark->op == MARK_VALUE)
        marking->values++;
    else if (mark->stamp == STAMP_OWN)
        take_stamp(pairing, marking, mark);

    if (mark->scope >= SCOPE_COUNT)
        return;
    if (mark->op == MARK_BEGIN)
        begin_zone(pairing, marking, mark);
    else if (mark->op == MARK_END)
        end_zone(pairing, mark);
    else
        add_argument(pairing, marking, mark);
}

static struct submit *add_pending(struct pairing *pairing, uint64_t id)
{
    struct reading *reading = pairing->reading;
    struct submit *submit = map_find(&reading->submits, pairing->stream, id);
    if (submit)
        pairing_settle(pairing, submit, LOSS_DAMAGED, NULL);
    if (!check_limit(reading->report, map_count(&reading->submits), MAX_PENDING_SUBMITS,
                     "submits in flight"))
        return NULL;
    submit = map_get(&reading->submits, pairing->stream, id, sizeof *submit, reading->report);
    if (submit)
        DL_APPEND(pairing->pending, submit);
    return submit;
}

void pairing_add_submit(struct pairing *pairing, const struct submit_record *record, uint64_t ticks)
{
    struct marking marking = {
        .origin = {record->id, source_ns(pairing->stream->source, ticks), record->tid}};
    if (record->counts.stamps || record->counts.values) {
        marking.submit = add_pending(pairing, record->id);
        if (!marking.submit)
            return;
        marking.submit->ticks = ticks;
        marking.submit->gaps = pairing->gaps;
        marking.submit->counts = record->counts;
    }
    struct fields marks = record->marks;
    for (struct mark mark; !pairing->reading->report->failed && get_mark(&marks, &mark);)
        take_mark(pairing, &marking, &mark);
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

void pairing_settle(struct pairing *pairing, struct submit *submit, uint8_t cause,
                    const struct stamp_buffer *results)
{
    for (size_t i = 0; i < submit->waits.count; i++) {
        struct wait wait = submit->waits.items[i];
        if (wait.purpose == WAIT_VALUE && !cause) {
            uint64_t *sum = &wait.zone->arguments.items[wait.argument].argument.unsigned_value;
            *sum = add_saturating(*sum, results->values.items[wait.index]);
        }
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
    map_remove(&pairing->reading->submits, submit);
}

/* No further mark will pair with those so far. */
static void abandon_marks(struct pairing *pairing, uint8_t begin_cause, uint8_t end_cause)
{
    for (size_t i = 0; i < pairing->awaiting_next.count; i++) {
        struct wait wait = pairing->awaiting_next.items[i];
        end_wait(pairing, wait, lost_stamp(wait.purpose == WAIT_BEGIN ? begin_cause : end_cause));
    }
    pairing->awaiting_next.count = 0;
    for (struct scope_stack *stack = pairing->scopes; stack < pairing->scopes + SCOPE_COUNT;
         stack++) {
        stack->too_deep = 0;
        while (stack->innermost)
            close_innermost(pairing, stack, STAMP_LOST, end_cause);
    }
    for (size_t i = 0; i < LABEL_SCOPES; i++)
        close_endless(pairing, &pairing->endless[i], STAMP_LOST, end_cause);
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
    /* In a snapshot, one that has not outlasted a submit is more likely just open. */
    for (struct endless *each = pairing->endless; each < pairing->endless + LABEL_SCOPES; each++) {
        if (each->submits || !is_in_flight)
            close_endless(pairing, each, STAMP_PREVIOUS, LOSS_NONE);
    }
    const uint8_t cause = is_in_flight ? CAUSE_IN_FLIGHT : LOSS_NEVER_FINISHED;
    /* Results that may lie in a gap are no sign of a hang. */
    while (pairing->pending) {
        struct submit *submit = pairing->pending;
        pairing_settle(pairing, submit, submit->gaps == pairing->gaps ? cause : LOSS_DAMAGED, NULL);
    }
    abandon_marks(pairing, is_in_flight ? cause : LOSS_NO_WORK,
                  is_in_flight ? cause : LOSS_NEVER_ENDED);
    free(pairing->awaiting_next.items);
}
