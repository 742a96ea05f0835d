/* A long zone either lies within one piece, which then lasts long too, or is among those that the
 * piece's summary counts as left open. So summaries alone tell where to look. */
#include "trace/window/overview.h"

#include "trace/window/view.h"

enum { MOST_WANTED = 16, FEW_PIECES = 1024 };
enum { MOST_FRAME_BYTES = 512 * 1024, MOST_QUEUE_BYTES = 64 * 1024 }; /* as stored */

struct zone_lead {
    struct piece *piece;
    int64_t ns; /* how long a zone may be found there */
};

struct open_zones {
    size_t piece;
    uint64_t count;
};

struct overview {
    struct trace_index *index;
    int64_t from_ns, to_ns, resolution_ns;
    struct zone_lead leads[MOST_WANTED]; /* the best first */
    size_t lead_count;
    ARRAY(struct open_zones) open;
};

static int64_t time_within(const struct overview *overview, int64_t first_ns, int64_t last_ns)
{
    return (last_ns < overview->to_ns ? last_ns : overview->to_ns) -
           later(first_ns, overview->from_ns);
}

static bool overlaps(const struct overview *overview, const struct piece *piece)
{
    return time_within(overview, piece_first_ns(piece), piece_last_ns(piece)) >= 0;
}

static void add_lead(struct overview *overview, struct zone_lead lead)
{
    struct zone_lead *leads = overview->leads;
    if (lead.ns < overview->resolution_ns || lead.piece->is_gap)
        return;
    size_t place = 0;
    while (place < overview->lead_count && leads[place].piece != lead.piece)
        place++;
    if (place == overview->lead_count && place < MOST_WANTED)
        overview->lead_count++;
    else if (place -= place == MOST_WANTED, leads[place].ns >= lead.ns)
        return;
    for (; place > 0 && leads[place - 1].ns < lead.ns; place--)
        leads[place] = leads[place - 1];
    leads[place] = lead;
}

/* Ends that many zones at the time. Any piece that has one of a zone's records will bring it. */
static void close_zones(struct overview *overview, struct piece *pieces, size_t first_within,
                        uint64_t count, int64_t ns)
{
    while (count && overview->open.count) {
        struct open_zones *open = &overview->open.items[overview->open.count - 1];
        const uint64_t closed = count < open->count ? count : open->count;
        add_lead(overview, (struct zone_lead){
                               &pieces[open->piece > first_within ? open->piece : first_within],
                               time_within(overview, piece_last_ns(&pieces[open->piece]), ns)});
        count -= closed;
        open->count -= closed;
        overview->open.count -= !open->count;
    }
}

static void find_leads(struct overview *overview, const struct indexed_stream *stream)
{
    struct piece *pieces = stream->pieces.items;
    size_t first = 0;
    while (first + 1 < stream->pieces.count && piece_last_ns(&pieces[first]) < overview->from_ns)
        first++;
    for (size_t i = 0; i < stream->pieces.count; i++) {
        const struct summary_fields *summary = &pieces[i].summary;
        const int64_t first_ns = piece_first_ns(&pieces[i]);
        close_zones(overview, pieces, first, pieces[i].is_gap ? UINT64_MAX : summary->zone_closes,
                    first_ns);
        if (summary->types & summary_type_bit(RECORD_ZONE_BEGIN))
            add_lead(overview,
                     (struct zone_lead){
                         &pieces[i], time_within(overview, first_ns, piece_last_ns(&pieces[i]))});
        if (summary->zone_opens)
            check_memory(&overview->index->trace->errors,
                         array_push(&overview->open, (struct open_zones){i, summary->zone_opens}));
    }
    close_zones(overview, pieces, first, UINT64_MAX, overview->to_ns);
}

/* Opens the groups in the stretch while there are few pieces, and narrows each lead to a block.
 * False once there was none. */
static bool look_closer(struct overview *overview)
{
    size_t count = 0;
    overview->lead_count = 0;
    for (MAP_EACH(indexed_stream, stream, &overview->index->streams))
        count += stream->pieces.count;
    for (MAP_EACH(indexed_stream, stream, &overview->index->streams)) {
        for (size_t i = 0; i < stream->pieces.count && count < FEW_PIECES; i++) {
            struct piece *piece = &stream->pieces.items[i];
            piece->must_split = piece->level && overlaps(overview, piece);
        }
        if (stream->kind == STREAM_THREAD && stream->pieces.count)
            find_leads(overview, stream);
    }
    for (size_t i = 0; i < overview->lead_count; i++)
        overview->leads[i].piece->must_split =
            overview->leads[i].piece->level || overview->leads[i].piece->block_count > 1;
    return index_split(overview->index) && !overview->index->trace->errors.failed;
}

static void leave_out_large_streams(const struct overview *overview)
{
    uint64_t frame_bytes = MOST_FRAME_BYTES, queue_bytes = MOST_QUEUE_BYTES;
    for (MAP_EACH(indexed_stream, stream, &overview->index->streams)) {
        uint64_t *room = stream->kind == STREAM_QUEUE ? &queue_bytes : &frame_bytes, bytes = 0;
        for (size_t i = 0; i < stream->pieces.count && stream->kind != STREAM_THREAD; i++)
            bytes +=
                overlaps(overview, &stream->pieces.items[i]) ? stream->pieces.items[i].size : 0;
        stream->is_left_out |= bytes > *room;
        *room -= stream->is_left_out ? 0 : bytes;
    }
}

struct choice overview_choice(struct trace_index *index, int64_t from_ns, int64_t to_ns,
                              int64_t resolution_ns)
{
    struct overview overview = {index, from_ns, to_ns, .resolution_ns = later(resolution_ns, 1)};
    while (look_closer(&overview))
        continue;
    for (size_t i = 0; i < overview.lead_count && !index->trace->errors.failed; i++)
        overview.leads[i].piece->is_wanted = true;
    leave_out_large_streams(&overview);
    free(overview.open.items);
    struct choice choice = view_choice(index, from_ns, to_ns);
    choice.most_bytes = UINT64_MAX;
    choice.is_lean = index->omits_allocations = true;
    choice.rough_ns = overview.resolution_ns;
    return choice;
}
