/* A cut is a piece of a larger trace. Its RECORD_CUT notes give the filter that made it. It holds
 * more than the filter kept, since a frame is judged whole, so its reader applies the filter again.
 */
#ifndef GPUZONE_TRACE_CUTS_H
#define GPUZONE_TRACE_CUTS_H

#include "trace/file/source.h"
#include "trace/file/writing.h"

/* Times are the trace's. */
struct trace_cut {
    int64_t from_ns, to_ns;   /* INT64_MIN and INT64_MAX where there is no bound */
    int64_t start_ns, end_ns; /* of the trace that it was cut from */
    uint32_t os_pid;          /* of the chosen process, or 0 */
    const char *name;         /* these two may be NULL */
    const char *series;
};

/* The notes of one trace. Starts as zeros. */
struct cuts {
    struct map by_source, by_process;
};

/* Takes the fields of a RECORD_CUT. */
void cuts_define(struct cuts *cuts, struct fields *in, struct error_log *errors);
/* Call once the sources have their processes. */
void cuts_settle(struct cuts *cuts, const struct map *sources, struct error_log *errors);
void cuts_free(struct cuts *cuts);

/* As trace_cut_of(). */
bool cuts_find(const struct cuts *cuts, const struct trace_process *process, struct trace_cut *cut);

/* What the process lost to that cause in the whole trace, given what was `found` in this one. */
uint64_t cuts_loss_count(const struct cuts *cuts, const struct trace_process *process,
                         unsigned cause, uint64_t found);

/* `losses` are by cause, up to LOSS_CAUSE_LIMIT. */
void cut_write_note(struct block_writer *writer, const struct source *source,
                    const struct trace_cut *cut, const uint64_t *losses);

#endif
