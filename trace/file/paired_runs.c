/* The innermost loop of reading a large trace. */
#include "trace/file/paired_runs.h"

#include "trace/file/uint_buffer.h"

/* A run's times are within this of its origin. */
#define LONGEST_RUN_NS 2e9

/* A tick_piece, cut to where a run needs no clamping. */
struct run_clock {
    uint64_t from, length;
    double ns_per_tick;
    uint32_t origin_ns; /* modulo 2^32 */
};

static inline uint32_t run_ns(const struct run_clock *clock, uint64_t offset)
{
    return (uint32_t)(int64_t)((double)(int64_t)offset * clock->ns_per_tick) - clock->origin_ns;
}

/* For a run that begins at `ticks`. Its length is 0 if there is none. */
static struct run_clock clock_for_run(const struct source *source, uint64_t ticks,
                                      int64_t *origin_ns)
{
    const struct run_clock none = {0};
    const struct tick_piece piece = tick_map_piece_at(source->clock, ticks);
    const uint64_t offset = ticks - piece.from;
    if (offset >= piece.length)
        return none;
    uint64_t last = piece.length - 1;
    if ((double)(last - offset) * piece.ns_per_tick > LONGEST_RUN_NS)
        last = offset + (uint64_t)(LONGEST_RUN_NS / piece.ns_per_tick);
    const int64_t first_ns = tick_piece_follow(&piece, offset);
    const int64_t length_ns = tick_piece_follow(&piece, last) - first_ns;
    *origin_ns = shifted_ns(source, first_ns);
    if ((double)(int64_t)last * piece.ns_per_tick > piece.rise_ns || length_ns > UINT32_MAX ||
        shifted_ns(source, first_ns + length_ns) - *origin_ns != length_ns)
        return none;
    return (struct run_clock){piece.from, last + 1, piece.ns_per_tick,
                              (uint32_t)(first_ns - piece.from_ns)};
}

/* A zone that has not ended, and the forest of its elder siblings. */
struct open_zone {
    struct trace_forest_zone *zone;
    uint64_t previous_offset; /* on the clock, of the edge before its begin */
    uint32_t siblings_ns;
};

/* The state of pairing. Its first members stay in registers. */
struct run_state {
    const uint16_t *half;
    uint64_t offset;                /* of the last edge, on the clock */
    struct trace_forest_zone *next; /* to be filled */
    uint32_t children_ns;           /* of the innermost open zone, so far */
    struct run_clock clock;
    uint8_t *site_numbers;
    struct paired_run *run;
    struct open_zone *open;
    size_t depth;
};

/* Ends the run's next part before `end`, where its forest's last edge was at `end_offset`. */
static inline void add_part(const struct run_state *state, const struct trace_forest_zone *end,
                            uint64_t end_offset, struct run_part part)
{
    struct paired_run *run = state->run;
    const struct run_part *last = run->part_count ? &run->parts[run->part_count - 1] : NULL;
    part.first = (uint16_t)(last ? last->end + (last->edge == LONE_BEGIN) : 0);
    part.end = (uint16_t)(end - run->zones);
    part.end_ns = part.first < part.end ? run_ns(&state->clock, end_offset) : 0;
    run->parts[run->part_count++] = part;
}

/* Most zones have no child, and short fields. False, with nothing changed, for any other edge. */
static inline bool take_leaf(struct run_state *state)
{
    const uint64_t tested = (uint64_t)(HALF_CONTINUES | HEAD_END) << 32 |
                            (uint64_t)HALF_CONTINUES << 16 | HALF_CONTINUES | HEAD_END | HEAD_BEGIN;
    uint64_t halves;
    memcpy(&halves, state->half, sizeof halves);
    if ((halves & tested) != ((uint64_t)HEAD_END << 32 | HEAD_BEGIN))
        return false;
    const uint32_t begin = state->half[0], id = state->half[1], end = state->half[2];
    const uint64_t start_offset = state->offset + (begin >> 2);
    const uint64_t end_offset = start_offset + (end >> 1);
    const uint8_t number = state->site_numbers[id];
    if (RARELY(!number || end_offset >= state->clock.length ||
               state->depth == TRACE_FOREST_MAX_DEPTH))
        return false;
    const uint32_t start_ns = run_ns(&state->clock, start_offset);
    const uint32_t length_ns = run_ns(&state->clock, end_offset) - start_ns;
    *state->next++ =
        (struct trace_forest_zone){start_ns, length_ns, length_ns, (uint16_t)(number - 1), 0};
    state->children_ns += length_ns;
    state->offset = end_offset;
    state->half += 3;
    return true;
}

/* These two are false, with nothing changed, if the edge does not fit in the run. */

static inline bool take_begin(struct run_state *state, const uint16_t *half, uint64_t offset)
{
    uint32_t id;
    if (RARELY(!halves_take(&half, &id) || id > UINT16_MAX ||
               state->depth == TRACE_FOREST_MAX_DEPTH))
        return false;
    struct paired_run *run = state->run;
    uint8_t *number = &state->site_numbers[id];
    if (RARELY(!*number)) {
        if (run->site_count == TRACE_FOREST_MAX_SITES)
            return false;
        run->site_ids[run->site_count++] = (uint16_t)id;
        *number = (uint8_t)run->site_count;
    }
    state->next->start_ns = run_ns(&state->clock, offset);
    state->next->site = (uint16_t)(*number - 1);
    state->open[state->depth++] =
        (struct open_zone){state->next++, state->offset, state->children_ns};
    state->children_ns = 0;
    state->offset = offset;
    state->half = half;
    return true;
}

static inline bool take_end(struct run_state *state, const uint16_t *half, uint64_t offset)
{
    const uint32_t ns = run_ns(&state->clock, offset);
    if (RARELY(state->depth == 0)) {
        if (state->run->part_count == TRACE_FOREST_MAX_DEPTH)
            return false;
        add_part(state, state->next, state->offset,
                 (struct run_part){.roots_ns = state->children_ns, LONE_END, ns});
        state->children_ns = 0;
    } else {
        const struct open_zone *open = &state->open[--state->depth];
        struct trace_forest_zone *zone = open->zone;
        zone->length_ns = ns - zone->start_ns;
        zone->self_ns = zone->length_ns - state->children_ns;
        zone->descendant_count = (uint16_t)(state->next - zone - 1);
        state->children_ns = open->siblings_ns + zone->length_ns;
    }
    state->offset = offset;
    state->half = half;
    return true;
}

static inline bool take_edge(struct run_state *state)
{
    const uint16_t *half = state->half;
    uint32_t head;
    if (RARELY(!halves_take(&half, &head)))
        return false;
    if (head & HEAD_END) {
        const uint64_t offset = state->offset + (head >> 1);
        return offset < state->clock.length && take_end(state, half, offset);
    }
    const uint64_t offset = state->offset + (head >> 2);
    return head & HEAD_BEGIN && offset < state->clock.length && take_begin(state, half, offset);
}

/* False if the run ends before the buffer needs more. */
static inline bool take_buffer(struct run_state *state, const struct uint_buffer *buffer)
{
    enum { MOST_HALVES = 4 }; /* of one edge, or of a leaf */
    for (const uint16_t *end = buffer->end; state->half + MOST_HALVES < end;)
        if (!take_leaf(state) && !take_edge(state))
            return false;
    return true;
}

bool run_pair(struct run_pairer *pairer, const struct block_records *records,
              const struct source *source, struct paired_run *run)
{
    struct zone_run first = zone_run_start(records);
    if (!zone_run_take_end(&first) && !zone_run_take_begin(&first, &(uint64_t){0}))
        return false;
    struct uint_buffer buffer;
    uint_buffer_start(&buffer, records->in.next);
    struct open_zone open[TRACE_FOREST_MAX_DEPTH];
    const struct run_clock clock = clock_for_run(source, first.ticks, &run->origin_ns);
    struct run_state state = {buffer.halves,
                              records->ticks - clock.from,
                              run->zones,
                              0,
                              clock,
                              pairer->site_numbers,
                              run,
                              open,
                              0};
    run->part_count = run->site_count = 0;
    /* Each zone takes two halves at least. */
    enum { MOST_ZONES_AT_ONCE = (UINT_BUFFER_KEPT + UINT_BUFFER_BYTES) / 2 };
    while (records->in.end - buffer.next_byte > UINT_BUFFER_BYTES &&
           state.next <= run->zones + TRACE_FOREST_MAX_ZONES - MOST_ZONES_AT_ONCE) {
        uint_buffer_fill(&buffer, state.half);
        state.half = buffer.halves;
        if (!take_buffer(&state, &buffer))
            break;
    }
    run->start = records->in.next;
    run->end = uint_buffer_place(&buffer, run->start, state.half);
    run->end_ticks = clock.from + state.offset;

    for (const struct open_zone *lone = open; lone < open + state.depth; lone++)
        add_part(
            &state, lone->zone, lone->previous_offset,
            (struct run_part){.roots_ns = lone->siblings_ns, LONE_BEGIN, lone->zone->start_ns});
    add_part(&state, state.next, state.offset,
             (struct run_part){.roots_ns = state.children_ns, NO_EDGE});
    for (size_t i = 0; i < run->site_count; i++)
        pairer->site_numbers[run->site_ids[i]] = 0;
    return run->end > run->start;
}
