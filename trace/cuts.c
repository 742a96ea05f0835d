/* Reads and writes RECORD_CUT. Its times are the source's own, so they move with it in a merge. */
#include "trace/cuts.h"

#include "trace/catalog/names.h"

struct noted_cut {
    struct map_entry entry; /* by the source's id */
    struct trace_cut cut;   /* in the source's own time; it owns the texts */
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

static const char *copy_unless_empty(struct fields bytes, struct error_log *errors)
{
    if (fields_left(&bytes) == 0)
        return NULL;
    char *text = text_copy(bytes, &(bool){false});
    check_memory(errors, text);
    return text;
}

static void free_texts(const struct noted_cut *noted)
{
    free((char *)noted->cut.name);
    free((char *)noted->cut.series);
}

void cuts_define(struct cuts *cuts, struct fields *in, struct error_log *errors)
{
    struct cut_record cut;
    uint64_t losses[LOSS_CAUSE_LIMIT] = {0};
    cut_record_get(in, &cut);
    for (struct loss_record loss; cut.loss_count-- > 0 && loss_record_get(in, &loss);) {
        if (loss.cause < LOSS_CAUSE_LIMIT)
            losses[loss.cause] = loss.total;
    }
    struct noted_cut *noted =
        in->overrun ? NULL
                    : map_get_or_fail(&cuts->by_source, NULL, cut.source, sizeof *noted, errors);
    if (!noted)
        return;
    free_texts(noted);
    noted->cut = (struct trace_cut){cut.from_ns,
                                    cut.to_ns,
                                    cut.start_ns,
                                    cut.end_ns,
                                    cut.pid,
                                    copy_unless_empty(cut.pattern, errors),
                                    copy_unless_empty(cut.series, errors)};
    memcpy(noted->losses, losses, sizeof losses);
}

void cuts_settle(struct cuts *cuts, const struct map *sources, struct error_log *errors)
{
    for (MAP_EACH(source, source, sources)) {
        const struct noted_cut *noted = map_find(&cuts->by_source, NULL, source->id);
        struct process_cut *cut =
            noted ? map_get_or_fail(&cuts->by_process, source->process, 0, sizeof *cut, errors)
                  : NULL;
        if (cut) {
            cut->source = source;
            cut->noted = noted;
        }
    }
}

void cuts_free(struct cuts *cuts)
{
    for (MAP_EACH(noted_cut, noted, &cuts->by_source))
        free_texts(noted);
    map_clear(&cuts->by_source);
    map_clear(&cuts->by_process);
}

/* The source's own time may be negative: another host may have recorded before this one booted. */
static int64_t trace_time_of(const struct source *source, int64_t own_ns)
{
    return clamp_ns(clamp_offset_ns(own_ns) + source->shift_ns);
}

static int64_t own_time_of(const struct source *source, int64_t ns)
{
    return is_bound(ns) ? clamp_ns(ns) - source->shift_ns : ns;
}

bool cuts_find(const struct cuts *cuts, const struct trace_process *process, struct trace_cut *cut)
{
    const struct process_cut *found = map_find(&cuts->by_process, process, 0);
    if (!found)
        return false;
    *cut = found->noted->cut;
    if (is_bound(cut->from_ns))
        cut->from_ns = trace_time_of(found->source, cut->from_ns);
    if (is_bound(cut->to_ns))
        cut->to_ns = trace_time_of(found->source, cut->to_ns);
    cut->start_ns = trace_time_of(found->source, cut->start_ns);
    cut->end_ns = trace_time_of(found->source, cut->end_ns);
    return true;
}

uint64_t cuts_loss_count(const struct cuts *cuts, const struct trace_process *process,
                         unsigned cause, uint64_t found)
{
    const struct process_cut *cut = map_find(&cuts->by_process, process, 0);
    /* The cut's own file may have been damaged since it was made. */
    if (!cut || (cause == LOSS_DAMAGED && found > cut->noted->losses[cause]))
        return found;
    return cut->noted->losses[cause];
}

void cut_write_note(struct block_writer *writer, const struct source *source,
                    const struct trace_cut *cut, const uint64_t *losses)
{
    const size_t name_size = cut->name ? strlen(cut->name) : 0;
    const size_t series_size = cut->series ? strlen(cut->series) : 0;
    struct cut_record record = {source->id,
                                own_time_of(source, cut->from_ns),
                                own_time_of(source, cut->to_ns),
                                own_time_of(source, cut->start_ns),
                                own_time_of(source, cut->end_ns),
                                cut->os_pid,
                                fields_of(cut->name, name_size),
                                fields_of(cut->series, series_size),
                                0};
    for (size_t cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
        record.loss_count += losses[cause] > 0;
    uint8_t *fields = malloc(cut_record_max_size + name_size + series_size +
                             (size_t)record.loss_count * loss_record_max_size);
    if (!check_memory(writer->errors, fields))
        return;
    uint8_t *end = cut_record_put(fields, &record);
    for (size_t cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
        end =
            losses[cause] ? loss_record_put(end, &(struct loss_record){cause, losses[cause]}) : end;
    block_writer_add_note(writer, RECORD_CUT, fields, end);
    free(fields);
}
