/* Has other cores load the large blocks of threads before a reading needs them: read, check, expand
 * and pair their runs of zones. It only saves time. Whatever it lacks or fails at, the reading does
 * itself, and so it alone tells of errors. */
#ifndef GPUZONE_TRACE_FILE_READ_AHEAD_H
#define GPUZONE_TRACE_FILE_READ_AHEAD_H

#include "trace/file/paired_runs.h"

/* The blocks that are worth loading ahead. Starts as zeros; free() its items. */
struct large_block {
    struct stream *stream;
    uint64_t offset;
    uint64_t due_ticks; /* the end of the stream's block before it, when the merge asks for it */
    int64_t due_ns;
};
typedef ARRAY(struct large_block) large_blocks;

/* The scan calls this for each block of a stream, in order. */
void large_blocks_note(large_blocks *blocks, struct block_file *file, struct stream *stream,
                       const struct block *block);

struct read_ahead;

/* NULL, which the other functions accept, if there are too few blocks or cores. */
struct read_ahead *read_ahead_start(large_blocks *blocks, const struct block_file *file,
                                    bool pairs_runs);
void read_ahead_stop(struct read_ahead *ahead);

/* The reading calls this for each block that it loads. Gives the block's header and its records,
 * which last until loaded_block_release(); or NULL if it was not loaded ahead. */
struct loaded_block *read_ahead_take(struct read_ahead *ahead, struct stream *stream,
                                     struct block *block, struct fields *records);
void loaded_block_release(struct loaded_block *loaded);

/* What run_pair() would give at `start`; NULL if that was not done ahead. Ask in the order of the
 * records. Both accept NULL. */
const struct paired_run *loaded_block_find_run(struct loaded_block *loaded, const uint8_t *start);

#endif
