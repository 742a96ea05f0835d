/* Each rule looks only at summaries, so it serves for pieces of any size. A piece that is chosen
 * and reaches outside the window is split, and the rules run again, down to single records. */
#include "trace/window/choose.h"

#include "format/marks.h"
#include "trace/window/cost.h"

/* A zone's edge may borrow the stamp of a neighbouring submit. */
enum { NEIGHBOUR_SUBMITS = 2 };

/* The pieces of a stream, and those that overlap the window: [begin, end), which may be empty. */
struct piece_row {
    struct piece *pieces;
    size_t count, begin, end;
};

static struct piece_row row_of(const struct indexed_stream *stream, int64_t from_ns, int64_t to_ns)
{
    struct piece_row row = {stream->pieces.items, stream->pieces.count, 0, stream->pieces.count};
    while (row.begin < row.count && piece_last_ns(&row.pieces[row.begin]) < from_ns)
        row.begin++;
    while (row.end > row.begin && piece_first_ns(&row.pieces[row.end - 1]) > to_ns)
        row.end--;
    return row;
}

static void choose_range(const struct piece_row *row, size_t begin, size_t end, uint64_t types)
{
    for (size_t i = begin; i < end; i++)
        row->pieces[i].is_chosen |= (row->pieces[i].summary.types & types) != 0;
}

/* Walks away from the window: the piece that many steps before it, or after it. NULL at the end. */
static struct piece *outward(const struct piece_row *row, bool is_after, size_t steps)
{
    if (is_after)
        return steps < row->count - row->end ? &row->pieces[row->end + steps] : NULL;
    return steps < row->begin ? &row->pieces[row->begin - 1 - steps] : NULL;
}

/* ---- The nearest records of each series: a frame's start, a counter's value, a clock ---- */

struct series_count {
    struct map_entry entry; /* by type and key */
    uint64_t count;
};

/* Whether the series has yet to reach the wanted count. */
static bool count_series(struct trace_index *index, struct map *counts, struct summary_tally tally,
                         uint32_t wanted)
{
    struct series_count *series =
        map_get(counts, NULL, (uint64_t)tally.type << 32 | tally.key, sizeof *series);
    if (!check_memory(&index->trace->errors, series) || series->count >= wanted)
        return false;
    series->count += tally.count && tally.type != RECORD_QUEUE_SUBMIT ? tally.count : 1;
    return true;
}

static void choose_nearest(struct trace_index *index, const struct piece_row *row, bool is_after,
                           uint32_t clock_samples)
{
    struct map counts = {0};
    struct piece *piece;
    /* A series that found no room among the tallies is sought only this far. */
    enum { MOST_RECORDS = 4096 };
    uint64_t records = 0;
    for (size_t steps = 0; (piece = outward(row, is_after, steps)); steps++) {
        piece->is_chosen |=
            records < MOST_RECORDS && (piece->summary.flags & SUMMARY_LACKS_TALLIES);
        records += piece->block_count ? MOST_RECORDS : piece->record_count;
        for (uint32_t i = 0; i < piece->tally_count; i++) {
            const struct summary_tally tally = piece->tallies[i];
            piece->is_chosen |= !record_has_trait(tally.type, TRAIT_OBSERVED) &&
                                count_series(index, &counts, tally,
                                             tally.type == RECORD_QUEUE_CLOCK ? clock_samples : 1);
        }
    }
    map_clear(&counts);
}

/* What a sampler observed goes by the times that it states: it may have been written at any time.
 */
static void choose_nearest_observed(struct trace_index *index, const struct piece_row *row,
                                    bool is_after, int64_t ns)
{
    struct map counts = {0};
    for (size_t i = 0; i < row->count; i++) {
        struct piece *piece = &row->pieces[is_after ? i : row->count - 1 - i];
        const bool is_beyond = is_after ? (int64_t)piece->summary.earliest_ns > ns
                                        : (int64_t)piece->summary.latest_ns < ns;
        for (uint32_t t = 0; is_beyond && t < piece->tally_count; t++)
            piece->is_chosen |= record_has_trait(piece->tallies[t].type, TRAIT_OBSERVED) &&
                                count_series(index, &counts, piece->tallies[t], 1);
    }
    map_clear(&counts);
}

/* With a series' first frame, the numbers of later ones tell how many it has. */
static void choose_first_frames(struct trace_index *index, const struct piece_row *row)
{
    struct map counts = {0};
    for (struct piece *piece = row->pieces; piece < row->pieces + row->count; piece++)
        for (uint32_t i = 0; i < piece->tally_count; i++)
            if (piece->tallies[i].type == RECORD_FRAME)
                piece->is_chosen |= count_series(index, &counts, piece->tallies[i], 2);
    map_clear(&counts);
}

/* ---- CPU zones ---- */

/* Chooses the edges and annotations of each zone that has a chosen record within it. So what is
 * left out between two chosen pieces is always whole zones. */
static void choose_enclosing_zones(const struct piece_row *row)
{
    for (int is_forward = 0; is_forward < 2; is_forward++) {
        uint64_t unneeded = 0; /* zones that have been entered since the last chosen piece */
        for (size_t i = 0; i < row->count; i++) {
            struct piece *piece = &row->pieces[is_forward ? i : row->count - 1 - i];
            const struct summary_fields *summary = &piece->summary;
            const uint64_t left = is_forward ? summary->zone_closes : summary->zone_opens;
            const uint64_t entered = is_forward ? summary->zone_opens : summary->zone_closes;
            piece->is_enclosing |=
                left > unneeded || (left == unneeded && (summary->flags & SUMMARY_ANNOTATES));
            unneeded =
                piece->is_chosen ? 0 : unneeded - (left < unneeded ? left : unneeded) + entered;
        }
    }
    for (size_t i = 0; i < row->count; i++)
        row->pieces[i].is_chosen |= row->pieces[i].is_enclosing;
}

/* ---- Locks and slices, which one thread may begin and another end ---- */

static uint64_t balance_of(const struct piece *piece, bool of_slices)
{
    return of_slices ? piece->summary.slice_balance : piece->summary.lock_balance;
}

/* Chooses the stream's records of these kinds from the last moment before *from_ns at which it had
 * ended all that it began, to the first such moment after *to_ns. Widens the two times to those. */
static void choose_balanced(const struct indexed_stream *stream, bool of_slices, int64_t *from_ns,
                            int64_t *to_ns)
{
    const uint64_t types =
        of_slices ? summary_type_bit(RECORD_SLICE_BEGIN) | summary_type_bit(RECORD_SLICE_END)
                  : summary_type_bit(RECORD_LOCK);
    if (!(stream->types & types))
        return;
    struct piece_row row = row_of(stream, *from_ns, *to_ns);
    /* A wait has no balance: it is the thread's last lock record, but for a mark. */
    size_t begin = row.begin, end = row.end;
    for (int found = 0; !of_slices && found < 2 && begin > 0;)
        found += (row.pieces[--begin].summary.types & types) != 0;
    for (int found = 0; !of_slices && found < 2 && end < row.count;)
        found += (row.pieces[end++].summary.types & types) != 0;

    size_t first = 0, last = 0;
    uint64_t balance = 0;
    while (last < row.count && (last < end || balance)) {
        balance += balance_of(&row.pieces[last++], of_slices);
        first = last <= begin && !balance ? last : first;
    }
    /* A slice's own times need not be those of its records. */
    if (of_slices && stream->states_times)
        first = 0, last = row.count;
    choose_range(&row, first, last, types);
    if (!of_slices && !balance)
        return;
    if (first < begin && piece_first_ns(&row.pieces[first]) < *from_ns)
        *from_ns = piece_first_ns(&row.pieces[first]);
    if (last > end && piece_last_ns(&row.pieces[last - 1]) > *to_ns)
        *to_ns = piece_last_ns(&row.pieces[last - 1]);
}

/* What one stream leaves open another may have ended, so all must reach as far as any does. A lock
 * changes threads only where a stream never balances again, and one more round settles that. */
static void choose_paired(const struct trace_index *index, const struct choice *choice,
                          bool of_slices)
{
    enum { MOST_ROUNDS = 8 };
    int64_t from_ns = choice->from_ns, to_ns = choice->to_ns;
    for (int round = 0; round <= (of_slices ? MOST_ROUNDS : 1); round++) {
        const int64_t round_from_ns = round < MOST_ROUNDS ? from_ns : INT64_MIN;
        const int64_t round_to_ns = round < MOST_ROUNDS ? to_ns : INT64_MAX;
        for (MAP_EACH(indexed_stream, stream, &index->streams)) {
            int64_t own_from_ns = round_from_ns, own_to_ns = round_to_ns;
            choose_balanced(stream, of_slices, &own_from_ns, &own_to_ns);
            from_ns = own_from_ns < from_ns ? own_from_ns : from_ns;
            to_ns = own_to_ns > to_ns ? own_to_ns : to_ns;
        }
        if (from_ns == round_from_ns && to_ns == round_to_ns)
            return;
    }
}

/* ---- GPU work ---- */

/* Chooses that many submits on either side of the piece, with all that lies between. */
static void choose_around(const struct piece_row *row, size_t begin, size_t end, uint64_t submits,
                          struct piece_row *widened)
{
    struct piece_row around = {row->pieces, row->count, begin, end};
    size_t steps[2] = {0, 0};
    for (int is_after = 0; is_after < 2; is_after++) {
        const struct piece *piece;
        for (uint64_t seen = 0;
             seen < submits && (piece = outward(&around, is_after, steps[is_after]));
             steps[is_after]++)
            seen += piece->summary.last_submit - piece->summary.first_submit +
                    (piece->summary.last_submit != 0);
    }
    around.begin -= steps[0];
    around.end += steps[1];
    choose_range(row, around.begin, around.end, UINT64_MAX);
    if (widened)
        *widened = around;
}

static struct summary_tally scope_of(const struct piece *piece, uint32_t scope)
{
    for (uint32_t i = 0; i < piece->tally_count; i++)
        if (piece->tallies[i].type == RECORD_QUEUE_SUBMIT && piece->tallies[i].key == scope)
            return piece->tallies[i];
    return (struct summary_tally){0};
}

static void count_unended_labels(const struct piece_row *row)
{
    for (uint32_t label = 0; label < LABEL_SCOPES; label++) {
        uint64_t later_closes = 0;
        for (size_t i = row->count; i-- > 0;) {
            const struct summary_tally scope = scope_of(&row->pieces[i], SCOPE_LABEL + label);
            const uint32_t closed =
                scope.count < later_closes ? scope.count : (uint32_t)later_closes;
            row->pieces[i].unended_labels[label] = scope.count - closed;
            later_closes += scope.closes - (uint64_t)closed;
        }
    }
}

/* Chooses the far edge of each zone that is open at one end of the row's range. A label that never
 * ends is taken to end at the next such label, so the nearest two of those count as well. */
static void choose_open_marks(const struct piece_row *row, uint32_t scope, bool is_after)
{
    uint64_t unneeded = 0, unended_seen = 0;
    struct piece *piece;
    for (size_t steps = 0; (piece = outward(row, is_after, steps)); steps++) {
        const struct summary_tally marks = scope_of(piece, scope);
        const uint32_t unended = piece_unended_labels(piece, scope), opens = marks.count - unended;
        const uint64_t left = is_after ? marks.closes : opens;
        if (left > unneeded || (unended && unended_seen < 2)) {
            const size_t at = (size_t)(piece - row->pieces);
            choose_around(row, at, at + 1, NEIGHBOUR_SUBMITS, NULL);
        }
        unended_seen += unended;
        unneeded += (is_after ? opens : marks.closes) - (left < unneeded ? left : unneeded);
    }
}

static size_t piece_of_submit(const struct piece_row *row, uint64_t submit)
{
    size_t i = 0;
    while (i < row->count && row->pieces[i].summary.last_submit < submit)
        i++;
    return i;
}

/* A recording that did not end well is explained by its last submits. Those without results are at
 * most `last` each, so their sum bounds the earliest of them. */
static void choose_unfinished(const struct piece_row *row, const struct source *source)
{
    enum { LAST_SUBMITS = 16 };
    if (!source->stopped_cleanly || source_continues(source))
        choose_around(row, row->count, row->count, LAST_SUBMITS, NULL);
    uint64_t count = 0, sum = 0, last = 0;
    size_t unwritten = row->count;
    for (size_t i = 0; i < row->count; i++) {
        const struct summary_fields *summary = &row->pieces[i].summary;
        count += (uint64_t)summary->pending_count;
        sum += (uint64_t)summary->pending_sum;
        last = summary->last_submit > last ? summary->last_submit : last;
        unwritten = summary->types & summary_type_bit(RECORD_QUEUE_UNWRITTEN) ? i : unwritten;
    }
    if (unwritten < row->count)
        row->pieces[unwritten].is_chosen = true;
    if ((int64_t)count <= 0)
        return;
    const uint64_t earliest = sum - (count - 1) * last;
    choose_around(row, (int64_t)earliest > 0 ? piece_of_submit(row, earliest) : 0, row->count,
                  NEIGHBOUR_SUBMITS, NULL);
}

/* Results may come in any order, so each piece of them is looked up among the chosen submits. */
static void choose_results(struct trace_index *index, const struct piece_row *row)
{
    ARRAY(const struct summary_fields *) chosen = {0};
    for (const struct piece *piece = row->pieces; piece < row->pieces + row->count; piece++)
        if (piece->is_chosen && piece->summary.last_submit)
            check_memory(&index->trace->errors, array_push(&chosen, &piece->summary));
    for (struct piece *piece = row->pieces; piece < row->pieces + row->count; piece++) {
        size_t low = 0;
        for (size_t high = chosen.count; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (chosen.items[middle]->last_submit < piece->summary.first_mention)
                low = middle + 1;
            else
                high = middle;
        }
        piece->is_chosen |=
            low < chosen.count && chosen.items[low]->first_submit <= piece->summary.last_mention;
    }
    free(chosen.items);
}

/* Work runs between its submit and its results. */
static void choose_gpu_work(struct trace_index *index, const struct source *source,
                            const struct piece_row *row, uint32_t spare_submits)
{
    uint64_t running = UINT64_MAX;
    for (size_t i = row->begin; i < row->count; i++) {
        const uint64_t mention = row->pieces[i].summary.first_mention;
        running = mention && mention < running ? mention : running;
    }
    const size_t first = piece_of_submit(row, running);
    struct piece_row work;
    choose_around(row, first < row->begin ? first : row->begin, row->end, spare_submits, &work);
    count_unended_labels(row);
    for (uint32_t scope = 0; scope < SCOPE_COUNT; scope++) {
        choose_open_marks(&work, scope, false);
        choose_open_marks(&work, scope, true);
    }
    choose_unfinished(row, source);
    choose_results(index, row);
}

/* ---- All rules together ---- */

static bool is_always_needed(const struct trace_index *index, const struct piece *piece)
{
    const uint64_t types =
        summary_type_bit(RECORD_QUEUE) | summary_type_bit(RECORD_FRAMES_LEFT_OUT) |
        /* No summary tells which allocations are live. */
        (index->needs || index->omits_allocations ? 0 : summary_type_bit(RECORD_MEMORY));
    /* A thread's last switch must be found, unlike a counter's last value. */
    const bool may_hide_switch = (piece->summary.flags & SUMMARY_LACKS_TALLIES) &&
                                 (piece->summary.types & summary_type_bit(RECORD_SWITCH));
    return may_hide_switch || piece->is_gap || piece->is_wanted ||
           (piece->summary.flags & SUMMARY_LACKS_FRAMES) || (piece->summary.types & types);
}

static void choose_by_time(struct trace_index *index, const struct indexed_stream *stream,
                           const struct choice *choice)
{
    const struct piece_row row = row_of(stream, choice->from_ns, choice->to_ns);
    const bool is_skipped =
        stream->is_left_out || (choice->is_outline && stream->kind != STREAM_SHARED);
    const bool is_sparse = choice->rough_ns && stream->kind == STREAM_THREAD;
    for (size_t i = 0; i < row.count; i++) {
        struct piece *piece = &row.pieces[i];
        const bool states_time_within = piece->summary.latest_ns &&
                                        (int64_t)piece->summary.latest_ns >= choice->from_ns &&
                                        (int64_t)piece->summary.earliest_ns <= choice->to_ns;
        const bool overlaps = i >= row.begin && i < row.end;
        piece->is_enclosing = false;
        piece->is_chosen =
            !is_skipped && (is_always_needed(index, piece) || (!choice->is_outline && !is_sparse &&
                                                               (overlaps || states_time_within)));
    }
    /* A snapshot's stream starts tell when its process starts. */
    if (!stream->is_left_out)
        choose_range(&row, 0, row.count, summary_type_bit(RECORD_STREAM_START));
    if (is_skipped)
        return;
    choose_first_frames(index, &row);
    if (choice->is_outline)
        return;
    /* Without these two, the zones around a thread that has no record in the window would not be
     * chosen, and a stand-in would span it. */
    if (stream->kind == STREAM_THREAD && row.begin > 0 && row.end < row.count &&
        row.begin == row.end)
        row.pieces[row.begin - 1].is_chosen = row.pieces[row.end].is_chosen = true;
    if (is_sparse)
        return;
    choose_nearest(index, &row, false, choice->spare_clock_samples);
    choose_nearest(index, &row, true, choice->spare_clock_samples);
    if (stream->states_times) {
        choose_nearest_observed(index, &row, false, choice->from_ns);
        choose_nearest_observed(index, &row, true, choice->to_ns);
    }
    if (stream->kind == STREAM_QUEUE)
        choose_gpu_work(index, stream->stream->source, &row, choice->spare_submits);
}

static void choose_once(struct trace_index *index, const struct choice *choice)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        choose_by_time(index, stream, choice);
    if (choice->is_outline)
        return;
    if (!index->needs && !choice->is_lean) {
        choose_paired(index, choice, false);
        choose_paired(index, choice, true);
    }
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        if (stream->kind == STREAM_THREAD && !stream->is_left_out)
            choose_enclosing_zones(
                &(struct piece_row){stream->pieces.items, stream->pieces.count, 0, 0});
}

static bool piece_has(const struct piece *piece, int64_t ns)
{
    return piece_first_ns(piece) <= ns && ns <= piece_last_ns(piece);
}

static bool has_an_end(const struct piece *piece, const struct choice *choice)
{
    return piece_has(piece, choice->from_ns) || piece_has(piece, choice->to_ns);
}

static void split_frames_at_ends(struct trace_index *index, const struct choice *choice)
{
    for (bool has_group = true; has_group && !index->trace->errors.failed;) {
        has_group = false;
        for (MAP_EACH(indexed_stream, stream, &index->streams))
            for (size_t i = 0; i < stream->pieces.count && stream->kind == STREAM_SHARED; i++) {
                struct piece *piece = &stream->pieces.items[i];
                piece->must_split = has_an_end(piece, choice);
                has_group |= piece->must_split && piece->level;
            }
        index_split(index);
    }
}

/* A piece that holds an end of the window needs its neighbours only for records that mostly turn
 * out to lie outside. So such pieces are split first, and alone. */
static void split_only_at_ends(struct trace_index *index, const struct choice *choice)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        struct piece *const pieces = stream->pieces.items, *const end =
                                                               pieces + stream->pieces.count;
        bool has_any = false;
        for (const struct piece *piece = pieces; piece < end; piece++)
            has_any |= piece->must_split && piece->block_count && has_an_end(piece, choice);
        for (struct piece *piece = pieces; has_any && piece < end; piece++)
            piece->must_split &= has_an_end(piece, choice);
    }
}

bool pieces_choose(struct trace_index *index, const struct choice *choice)
{
    if (choice->is_outline)
        split_frames_at_ends(index, choice);
    bool is_costed = !choice->most_record_bytes;
    for (bool has_split = true; has_split && !index->trace->errors.failed;) {
        choose_once(index, choice);
        uint64_t bytes = 0;
        bool has_group = false;
        for (MAP_EACH(indexed_stream, stream, &index->streams)) {
            for (struct piece *piece = stream->pieces.items;
                 piece < stream->pieces.items + stream->pieces.count; piece++) {
                const bool is_within =
                    !choice->is_outline && piece_is_within(piece, choice->from_ns, choice->to_ns);
                const bool is_sparse = choice->rough_ns && stream->kind == STREAM_THREAD;
                piece->must_split = piece->is_chosen && !(is_sparse ? piece->is_wanted : is_within);
                has_group |= piece->is_chosen && piece->level;
                bytes += piece->is_chosen && (is_within || !piece->level) ? piece->size : 0;
            }
        }
        if (bytes > choice->most_bytes)
            return false;
        if (!is_costed && !cost_is_within(index, choice->from_ns, choice->to_ns, !choice->is_lean,
                                          choice->most_record_bytes))
            return false;
        is_costed |= !has_group;
        split_only_at_ends(index, choice);
        has_split = index_split(index);
    }
    return !index->trace->errors.failed;
}
