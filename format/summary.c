/* Makes, joins and stores summaries. The writer runs this on every typed record. */
#include "format/summary.h"

#include "format/marks.h"

/* Frames, marks and a thread's clock readings must all be found, so other tallies leave them room.
 */
#define MAX_OPTIONAL_TALLIES (SUMMARY_MAX_TALLIES - 16)

void summary_clear(struct summary *summary)
{
    memset(summary, 0, offsetof(struct summary, tallies));
}

/* NULL, with a flag set, if there is no room. */
static inline struct summary_tally *tally_of(struct summary *summary, uint32_t type, uint32_t key)
{
    uint32_t slot = key + 17 * type;
    for (uint8_t index; (index = summary->tally_slots[slot %= sizeof summary->tally_slots]); slot++)
        if (summary->tallies[index - 1].key == key && summary->tallies[index - 1].type == type)
            return &summary->tallies[index - 1];
    const bool is_exact =
        type == RECORD_FRAME || type == RECORD_THREAD_TIME || type == RECORD_QUEUE_SUBMIT;
    if (summary->tally_count >= (is_exact ? SUMMARY_MAX_TALLIES : MAX_OPTIONAL_TALLIES)) {
        summary->fields.flags |= is_exact ? SUMMARY_LACKS_FRAMES : SUMMARY_LACKS_TALLIES;
        return NULL;
    }
    struct summary_tally *tally = &summary->tallies[summary->tally_count++];
    summary->tally_slots[slot] = (uint8_t)summary->tally_count;
    *tally = (struct summary_tally){.type = type, .key = key};
    return tally;
}

void summary_tally_append(struct summary_tally *tally, const struct summary_tally *next)
{
    const uint32_t paired = next->closes < tally->count ? next->closes : tally->count;
    const bool ends_open_frame =
        tally->last_type == RECORD_FRAME_BEGIN && next->first_type != RECORD_FRAME;
    tally->closes += next->closes - paired;
    tally->count += next->count - paired + ends_open_frame;
    tally->first_type = tally->first_type ? tally->first_type : next->first_type;
    tally->last_type = next->last_type;
}

static void add_tally(struct summary *summary, const struct summary_tally *next)
{
    struct summary_tally *tally = tally_of(summary, next->type, next->key);
    if (tally)
        summary_tally_append(tally, next);
}

CODEC_INLINE void count_record(struct summary *summary, uint32_t type, uint64_t key)
{
    struct summary_tally *tally = tally_of(summary, type, (uint32_t)key);
    if (tally)
        tally->count++;
}

/* A range of 0 to 0 is empty. */
static void widen(uint64_t *first, uint64_t *last, uint64_t from, uint64_t to)
{
    if (from && (!*first || from < *first))
        *first = from;
    if (to > *last)
        *last = to;
}

static void add_frame(struct summary *summary, uint32_t type, struct fields *in)
{
    struct frame_record frame;
    if (!frame_record_get(in, &frame) || frame.number || frame.name > UINT32_MAX)
        summary->fields.flags |= SUMMARY_LACKS_FRAMES;
    add_tally(summary, &(struct summary_tally){RECORD_FRAME, (uint32_t)frame.name,
                                               type == RECORD_FRAME, type, type, 0});
}

/* Never 0 in practice, and no sum of a few equals another. */
static uint64_t balance_of(uint64_t id)
{
    return hash_word(hash_word(UINT64_MAX, id), 0);
}

/* Returns the track, or 0. */
CODEC_INLINE uint64_t add_attributes(struct summary_fields *fields, struct fields *in)
{
    uint64_t track = 0;
    for (struct record_attribute attribute; attribute_skim(in, &attribute);) {
        if (attribute.type == ATTRIBUTE_TIME) {
            const uint64_t ns = record_first_field(attribute.bytes);
            widen(&fields->earliest_ns, &fields->latest_ns, ns, ns);
        } else if (attribute.type == ATTRIBUTE_TRACK) {
            track = record_first_field(attribute.bytes);
        }
    }
    return track;
}

/* Each frequent type has such a function, so that the others do not pay for its registers. */
#define APART static __attribute__((noinline))

APART void add_counter_value(struct summary *summary, const uint8_t *next, const uint8_t *end)
{
    struct fields in = {next, end, false};
    struct counter_value_record value;
    counter_value_record_get(&in, &value);
    add_attributes(&summary->fields, &in);
    count_record(summary, RECORD_COUNTER_VALUE, value.counter);
}

APART void add_lock(struct summary *summary, const uint8_t *next, const uint8_t *end)
{
    struct lock_record lock;
    lock_record_get(&(struct fields){next, end, false}, &lock);
    if (lock.action == LOCK_OBTAIN || lock.action == LOCK_OBTAIN_SHARED)
        summary->fields.lock_balance += balance_of(lock.lock);
    else if (lock.action == LOCK_RELEASE)
        summary->fields.lock_balance -= balance_of(lock.lock);
}

static void add_pending(struct summary_fields *fields, uint64_t count, uint64_t sum)
{
    fields->pending_count = (int64_t)((uint64_t)fields->pending_count + count);
    fields->pending_sum = (int64_t)((uint64_t)fields->pending_sum + sum);
}

APART void add_submit(struct summary *summary, const uint8_t *next, const uint8_t *end)
{
    struct fields in = {next, end, false};
    struct queue_submit_record submit;
    queue_submit_record_get(&in, &submit);
    widen(&summary->fields.first_submit, &summary->fields.last_submit, submit.submit,
          submit.submit);
    bool has_results = false;
    for (struct fields marks = get_bytes(&in, submit.marks_size); fields_left(&marks);) {
        struct gpu_mark mark;
        mark_get_header(&marks, &mark);
        has_results |= mark.stamp == STAMP_OWN;
        struct summary_tally *scope = mark.op <= MARK_END && mark.scope < SCOPE_COUNT
                                          ? tally_of(summary, RECORD_QUEUE_SUBMIT, mark.scope)
                                          : NULL;
        if (scope && mark.op == MARK_BEGIN)
            scope->count++;
        else if (scope && scope->count)
            scope->count--;
        else if (scope)
            scope->closes++;
    }
    if (has_results)
        add_pending(&summary->fields, 1, submit.submit);
}

/* Records that name a submit in their first field. */
static inline void add_mention(struct summary_fields *fields, uint32_t type, struct fields in)
{
    const uint64_t submit = record_first_field(in);
    widen(&fields->first_mention, &fields->last_mention, submit, submit);
    if (type == RECORD_QUEUE_RESULTS)
        add_pending(fields, UINT64_MAX, 0 - submit);
}

static void add_results_run(struct summary_fields *fields, struct fields *in)
{
    struct queue_results_run_record run;
    if (!queue_results_run_record_get(in, &run) || run.count == 0 || run.count > fields_left(in))
        return;
    const uint64_t first = run.first_submit, count = run.count;
    widen(&fields->first_mention, &fields->last_mention, first, first + count - 1);
    add_pending(fields, 0 - count, 0 - (first * count + count * (count - 1) / 2));
}

APART void add_other(struct summary *summary, uint32_t type, const uint8_t *next,
                     const uint8_t *end)
{
    struct fields in = {next, end, false};
    struct summary_fields *fields = &summary->fields;
    if (record_has_trait(type, TRAIT_OBSERVED))
        widen(&fields->earliest_ns, &fields->latest_ns, record_first_field(in),
              record_first_field(in));
    switch (type) {
    case RECORD_FRAGMENT:
        fields->flags |= SUMMARY_ENDS_IN_FRAGMENT;
        break;
    case RECORD_QUEUE_RESULTS:
    case RECORD_QUEUE_DEPENDENCY:
    case RECORD_QUEUE_ARGUMENT:
        add_mention(fields, type, in);
        break;
    case RECORD_FRAME:
    case RECORD_FRAME_BEGIN:
    case RECORD_FRAME_END:
        add_frame(summary, type, &in);
        break;
    case RECORD_DISPLAY: {
        struct display_record display;
        display_record_get(&in, &display);
        widen(&fields->earliest_ns, &fields->latest_ns, display.start_ns, display.end_ns);
        break;
    }
    case RECORD_COUNTER:
        count_record(summary, type, record_first_field(in));
        break;
    case RECORD_MESSAGE:
        message_record_get(&in, &(struct message_record){0});
        add_attributes(fields, &in);
        break;
    case RECORD_INSTANT:
    case RECORD_SLICE_BEGIN: {
        site_event_record_get(&in, &(struct site_event_record){0});
        const uint64_t track = add_attributes(fields, &in);
        fields->slice_balance += type == RECORD_SLICE_BEGIN ? balance_of(track) : 0;
        break;
    }
    case RECORD_SLICE_END:
        fields->slice_balance -= balance_of(add_attributes(fields, &in));
        break;
    case RECORD_QUEUE_RESULTS_RUN:
        add_results_run(fields, &in);
        break;
    case RECORD_BLOCKED_SAMPLE: {
        struct sample_record sample;
        if (sample_record_get(&in, &sample))
            widen(&fields->earliest_ns, &fields->latest_ns, 0, sample.when + sample.weight);
        break;
    }
    case RECORD_SWITCH: {
        struct switch_record change;
        switch_record_get(&in, &change);
        count_record(summary, type, change.from_tid);
        count_record(summary, type, change.to_tid);
        break;
    }
    case RECORD_LOAD: {
        struct load_record load;
        load_record_get(&in, &load);
        count_record(summary, type, (uint64_t)load.core);
        break;
    }
    case RECORD_POWER: {
        struct power_record power;
        power_record_get(&in, &power);
        count_record(summary, type, power.domain);
        break;
    }
    case RECORD_GPU_STATE: {
        struct gpu_state_record state;
        if (gpu_state_record_get(&in, &state) && state.length_ns < state.when) {
            widen(&fields->earliest_ns, &fields->latest_ns, state.when - state.length_ns, 0);
            count_record(summary, type, hash_bytes(0, state.pci.next, fields_left(&state.pci)));
        }
        break;
    }
    case RECORD_THREAD_TIME:
    case RECORD_QUEUE_CLOCK:
    case RECORD_QUEUE_FLUSH:
        count_record(summary, type, 0);
        break;
    default:
        break;
    }
}

void summary_add_typed(struct summary *summary, uint32_t type, const uint8_t *next,
                       const uint8_t *end)
{
    struct summary_fields *fields = &summary->fields;
    fields->types |= summary_type_bit(type);
    fields->flags &= ~(uint64_t)SUMMARY_ENDS_IN_FRAGMENT;
    if (record_belongs_to_zone(&(struct record){.type = type}))
        fields->flags |= fields->zone_opens ? 0 : SUMMARY_ANNOTATES;
    else if (type == RECORD_QUEUE_SUBMIT)
        add_submit(summary, next, end);
    else if (type == RECORD_COUNTER_VALUE)
        add_counter_value(summary, next, end);
    else if (type == RECORD_LOCK)
        add_lock(summary, next, end);
    else
        add_other(summary, type, next, end);
}

/* Returns the time from the old end to `first_ticks`. */
static uint64_t add_times(struct summary_fields *fields, uint64_t first_ticks, uint64_t last_ticks)
{
    if (!fields->types)
        fields->first_ticks = first_ticks;
    const uint64_t old_last = summary_last_ticks(fields);
    if (first_ticks < fields->first_ticks)
        fields->first_ticks = first_ticks;
    fields->length_ticks = (last_ticks > old_last ? last_ticks : old_last) - fields->first_ticks;
    return first_ticks > old_last ? first_ticks - old_last : 0;
}

void summary_add(struct summary *summary, const struct record *record)
{
    struct summary_fields *fields = &summary->fields;
    const uint64_t step = add_times(fields, record->ticks, record->ticks);
    fields->types |= summary_type_bit(record->type);
    if (record->type == RECORD_ZONE_BEGIN) {
        fields->outer_ticks += fields->zone_opens++ ? 0 : step;
    } else if (record->type != RECORD_ZONE_END) {
        fields->outer_ticks += fields->zone_opens ? 0 : step;
        summary_add_typed(summary, record->type, record->fields.next, record->fields.end);
    } else if (fields->zone_opens) {
        fields->zone_opens--;
    } else {
        fields->zone_closes++;
        fields->outer_ticks = 0;
        fields->flags &= ~(uint64_t)SUMMARY_ANNOTATES;
    }
}

void summary_append(struct summary *summary, const struct summary_fields *next,
                    const struct summary_tally *tallies, size_t tally_count)
{
    struct summary_fields *fields = &summary->fields;
    if (!next->types)
        return;
    const uint64_t step = add_times(fields, next->first_ticks, summary_last_ticks(next));
    uint64_t flags = next->flags;
    if (next->zone_closes > fields->zone_opens) {
        fields->zone_closes += next->zone_closes - fields->zone_opens;
        fields->zone_opens = next->zone_closes;
        fields->outer_ticks = next->outer_ticks;
        fields->flags &= ~(uint64_t)SUMMARY_ANNOTATES;
    } else if (next->zone_closes == fields->zone_opens) {
        fields->outer_ticks += next->outer_ticks + (fields->zone_opens ? 0 : step);
    } else {
        flags &= ~(uint64_t)SUMMARY_ANNOTATES;
    }
    fields->zone_opens += next->zone_opens - next->zone_closes;
    fields->flags = (fields->flags & ~(uint64_t)SUMMARY_ENDS_IN_FRAGMENT) | flags;
    fields->types |= next->types;
    fields->lock_balance += next->lock_balance;
    fields->slice_balance += next->slice_balance;
    widen(&fields->earliest_ns, &fields->latest_ns, next->earliest_ns, next->latest_ns);
    widen(&fields->first_submit, &fields->last_submit, next->first_submit, next->last_submit);
    widen(&fields->first_mention, &fields->last_mention, next->first_mention, next->last_mention);
    add_pending(fields, (uint64_t)next->pending_count, (uint64_t)next->pending_sum);
    for (size_t i = 0; i < tally_count; i++)
        add_tally(summary, &tallies[i]);
}

/* It leaves out the header's fields that compression changes. */
static uint32_t summary_checksum(const struct block_header *header, const uint8_t *bytes,
                                 size_t size)
{
    const size_t from = offsetof(struct block_header, source);
    const size_t to = offsetof(struct block_header, encoding);
    return (uint32_t)hash_bytes(hash_bytes(0, (const uint8_t *)header + from, to - from), bytes,
                                size);
}

size_t summary_put(uint8_t *out, const struct summary *summary, const struct block_header *header)
{
    uint8_t *end = summary_fields_put(out, &summary->fields);
    for (uint32_t i = 0; i < summary->tally_count; i++)
        end = summary_tally_put(end, &summary->tallies[i]);
    const uint32_t checksum = summary_checksum(header, out, (size_t)(end - out));
    memcpy(end, &checksum, sizeof checksum);
    return (size_t)(end - out) + sizeof checksum;
}

bool summary_get(const uint8_t *bytes, const struct block_header *header, struct summary *summary)
{
    uint32_t checksum;
    if (header->summary_size < sizeof checksum)
        return false;
    struct fields in = fields_of(bytes, header->summary_size - sizeof checksum);
    memcpy(&checksum, in.end, sizeof checksum);
    if (checksum != summary_checksum(header, bytes, fields_left(&in)))
        return false;
    summary_clear(summary);
    summary_fields_get(&in, &summary->fields);
    for (struct summary_tally tally; fields_left(&in) && summary_tally_get(&in, &tally);)
        add_tally(summary, &tally);
    return !in.overrun;
}
