/* What a cut says of the filter that made it: its RECORD_CUT notes. A cut holds more than the
 * filter kept, since a frame is judged whole; whoever reads it applies the filter again. */
#ifndef GPUZONE_TRACE_CUTS_H
#define GPUZONE_TRACE_CUTS_H

#include "trace/reader.h"

#include <stdio.h>

/* Times are the trace's. */
struct trace_cut {
    int64_t from_ns, to_ns;   /* INT64_MIN and INT64_MAX where there is no bound */
    int64_t start_ns, end_ns; /* of the trace that it was cut from */
    uint32_t os_pid;          /* of the chosen process, or 0 */
    const char *name;         /* these two may be NULL */
    const char *series;
};

/* False if the process was not cut. The texts live as long as the trace. */
bool trace_cut_of(const struct trace *trace, const struct trace_process *process,
                  struct trace_cut *cut);

/* The rest is for the reader itself, and for what writes a cut. */

struct fields;
struct source;

/* Takes the fields of a RECORD_CUT. */
void cut_define(struct trace *trace, struct fields *in);
/* Once the sources have their processes. */
void cuts_settle(struct trace *trace);
void cuts_free(struct trace *trace);

/* What the process lost to that cause in the whole trace, given what a reading of this one found.
 */
uint64_t cut_loss_count(const struct trace *trace, const struct trace_process *process,
                        unsigned cause, uint64_t found);

/* `losses` are by cause, up to LOSS_CAUSE_LIMIT. */
void cut_write_note(FILE *output, struct trace *trace, const struct source *source,
                    const struct trace_cut *cut, const uint64_t *losses);

#endif
