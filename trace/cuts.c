/* Reads and writes RECORD_CUT. Its times are the source's own, so they move with it in a merge. */
#include "trace/cuts.h"

#include "format/losses.h"
#include "trace/names.h"
#include "trace/streams.h"
#include "trace/writing.h"

enum { CUT_TIMES = 4 };

struct noted_cut {
    struct map_entry entry; /* by the source's id */
    int64_t ns[CUT_TIMES];  /* in the order of struct trace_cut */
    uint32_t os_pid;
    char *name, *series;
    uint64_t losses[LOSS_CAUSE_LIMIT];
};

struct process_cut {
    struct map_entry entry; /* by process */
    const struct source *source;
    const struct noted_cut *noted;
};

static bool is_bound(int64_t ns)
{
    return ns != INT64_MIN && ns != INT64_MAX;
}

static void replace_text(struct trace *trace, char **text, struct fields bytes)
{
    free(*text);
    *text = NULL;
    if (fields_left(&bytes))
        check_memory(&trace->report, (*text = text_copy(bytes, &(bool){false})));
}

void cut_define(struct trace *trace, struct fields *in)
{
    struct noted_cut cut = {0};
    const uint64_t source = get_fixed(in);
    for (size_t i = 0; i < CUT_TIMES; i++)
        cut.ns[i] = get_int(in);
    cut.os_pid = (uint32_t)get_uint(in);
    const struct fields name = get_bytes(in, get_uint(in));
    const struct fields series = get_bytes(in, get_uint(in));
    for (uint64_t count = get_uint(in); count > 0 && !in->overrun; count--) {
        const uint64_t cause = get_uint(in), lost = get_uint(in);
        if (cause < LOSS_CAUSE_LIMIT)
            cut.losses[cause] = lost;
    }
    struct noted_cut *noted =
        in->overrun ? NULL : map_get(&trace->cuts, NULL, source, sizeof *noted, &trace->report);
    if (!noted)
        return;
    memcpy(noted->ns, cut.ns, sizeof cut.ns);
    memcpy(noted->losses, cut.losses, sizeof cut.losses);
    noted->os_pid = cut.os_pid;
    replace_text(trace, &noted->name, name);
    replace_text(trace, &noted->series, series);
}

void cuts_settle(struct trace *trace)
{
    for (MAP_EACH(source, source, &trace->sources)) {
        const struct noted_cut *noted = map_find(&trace->cuts, NULL, source->id);
        struct process_cut *cut =
            noted ? map_get(&trace->process_cuts, source->process, 0, sizeof *cut, &trace->report)
                  : NULL;
        if (cut) {
            cut->source = source;
            cut->noted = noted;
        }
    }
}

void cuts_free(struct trace *trace)
{
    for (MAP_EACH(noted_cut, noted, &trace->cuts)) {
        free(noted->name);
        free(noted->series);
    }
    map_clear(&trace->cuts);
    map_clear(&trace->process_cuts);
}

bool trace_cut_of(const struct trace *trace, const struct trace_process *process,
                  struct trace_cut *cut)
{
    const struct process_cut *found = map_find(&trace->process_cuts, process, 0);
    if (!found)
        return false;
    const struct noted_cut *noted = found->noted;
    int64_t ns[CUT_TIMES];
    for (size_t i = 0; i < CUT_TIMES; i++) {
        /* Another host's recording may have begun before this one's clock did. */
        const int64_t own_ns = later(-MAX_NS, noted->ns[i] < MAX_NS ? noted->ns[i] : MAX_NS);
        const bool is_open = i < 2 && !is_bound(noted->ns[i]);
        ns[i] = is_open ? noted->ns[i] : clamp_ns(own_ns + found->source->shift_ns);
    }
    *cut =
        (struct trace_cut){ns[0], ns[1], ns[2], ns[3], noted->os_pid, noted->name, noted->series};
    return true;
}

/* The cut's own file may have been damaged since. */
uint64_t cut_loss_count(const struct trace *trace, const struct trace_process *process,
                        unsigned cause, uint64_t found)
{
    const struct process_cut *cut = map_find(&trace->process_cuts, process, 0);
    if (!cut || (cause == LOSS_DAMAGED && found > cut->noted->losses[cause]))
        return found;
    return cut->noted->losses[cause];
}

static uint8_t *put_text(uint8_t *out, const char *text)
{
    const size_t size = text ? strlen(text) : 0;
    return mempcpy(put_uint(out, size), text ? text : "", size);
}

void cut_write_note(FILE *output, struct trace *trace, const struct source *source,
                    const struct trace_cut *cut, const uint64_t *losses)
{
    const size_t room = (cut->name ? strlen(cut->name) : 0) +
                        (cut->series ? strlen(cut->series) : 0) +
                        (size_t)(2 * LOSS_CAUSE_LIMIT + 16) * VARINT_MAX;
    uint8_t *const fields = malloc(room);
    uint8_t *const block = malloc(sizeof(struct block_header) + room);
    if (check_memory(&trace->report, fields && block)) {
        uint8_t *end = put_fixed(fields, source->id);
        const int64_t ns[CUT_TIMES] = {cut->from_ns, cut->to_ns, cut->start_ns, cut->end_ns};
        for (size_t i = 0; i < CUT_TIMES; i++)
            end = put_int(end, is_bound(ns[i]) ? clamp_ns(ns[i]) - source->shift_ns : ns[i]);
        end = put_text(put_text(put_uint(end, cut->os_pid), cut->name), cut->series);
        size_t count = 0;
        for (size_t cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            count += losses[cause] > 0;
        end = put_uint(end, count);
        for (size_t cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            end = losses[cause] ? put_uint(put_uint(end, cause), losses[cause]) : end;

        const size_t size = (size_t)(end - fields);
        uint8_t *const payload = block + sizeof(struct block_header);
        end = mempcpy(put_uint(put_uint(put_uint(payload, 0), RECORD_CUT), size), fields, size);
        block_seal_notes(block, 0, (size_t)(end - payload));
        struct block sealed = {.payload = payload};
        memcpy(&sealed.header, block, sizeof sealed.header);
        write_block(output, trace, sealed);
    }
    free(fields);
    free(block);
}
