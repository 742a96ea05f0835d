/* Groups of pieces, whose members lie in a temporary file. They keep an index small in memory,
 * however long its trace. */
#ifndef GPUZONE_TRACE_WINDOW_GROUPS_H
#define GPUZONE_TRACE_WINDOW_GROUPS_H

#include "trace/file/source.h"
#include "trace/window/piece.h"

#include <stdio.h>

/* One piece that stands for them all, with every tally of theirs. */
struct piece pieces_join(const struct piece *pieces, size_t count, struct error_log *errors);

/* Replaces the pieces from `first` on, which must be whole blocks, by one group. They and their
 * blocks go to the end of the file. */
void group_make(FILE *file, piece_list *pieces, size_t first, block_list *blocks,
                struct error_log *errors);

/* Appends the group's members, and their blocks. Any thread may, while another adds to the file. */
void group_load(FILE *file, const struct piece *group, const struct source *source,
                piece_list *pieces, block_list *blocks, struct error_log *errors);

/* Appends a copy, with its times by the source's present clock: that of a growing trace improves.
 */
void piece_append_copy(piece_list *pieces, const struct piece *piece, const struct source *source,
                       struct error_log *errors);

#endif
