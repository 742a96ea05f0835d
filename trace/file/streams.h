/* A stream is the records of one thread or queue, or a source's definitions or frames. This turns
 * its blocks into records: it finds gaps by their positions, and joins fragments. */
#ifndef GPUZONE_TRACE_FILE_STREAMS_H
#define GPUZONE_TRACE_FILE_STREAMS_H

#include "format/walk.h"
#include "trace/catalog/entries.h"
#include "trace/file/compression.h"
#include "trace/file/source.h"

struct stream {
    struct map_entry entry; /* by its source, and its number << 8 | its kind */
    struct source *source;
    uint32_t tid;
    uint8_t kind;
    bool starts_midway;                 /* it has a RECORD_STREAM_START */
    uint64_t first_position;            /* not 0 where a snapshot left out what came before */
    uint64_t first_offset, last_offset; /* of its blocks in the file */
    ARRAY(uint64_t) offsets;            /* of all its blocks, unless it is the definitions */

    uint64_t summarized_ticks; /* during the scan: where its last block ends; 0 if unknown */

    /* The prepass sets these. */
    bool ended;          /* it has a RECORD_STREAM_END */
    bool has_own_events; /* not only what a sampler writes about other threads */
    uint64_t first_ticks, last_ticks;
    int64_t start_ns, end_ns;    /* zones that it leaves open end at end_ns */
    struct thread_entry *thread; /* of a STREAM_THREAD */
    struct queue_entry *queue;   /* of a STREAM_QUEUE */

    /* Of the current pass. */
    uint64_t position;
    uint64_t loaded_offset;   /* of its latest block, while others are loaded ahead */
    ARRAY(uint8_t) fragments; /* of the record that is being joined */
    bool after_gap;           /* no record has been seen since a gap */
    bool lacks_start; /* the record that is being joined may have lost its first fragments */
    struct stream_cursor *cursor;
    void *state; /* of its stream_reader */
};

/* Adds the stream whose first block this is. NULL on failure. */
struct stream *stream_add(struct map *streams, struct source *source, const struct block *block,
                          struct error_log *errors);
void streams_free(struct map *streams);

/* `state` is "missing" or "malformed". */
void stream_warn_of_damage(const struct stream *stream, const char *state,
                           struct error_log *errors);
/* The same for "malformed", but only once for each source. */
void stream_warn_of_malformed(const struct stream *stream, struct error_log *errors);

/* The stream of a block that the scan has seen; NULL for a note on the file as a whole. */
struct stream *stream_find(const struct map *sources, const struct map *streams,
                           const struct block_header *header);

enum block_order { BLOCK_FOLLOWS, BLOCK_AFTER_GAP, BLOCK_REPEATED };

/* Moves the stream past the block, unless that is repeated. Its first block starts a pass. */
enum block_order stream_advance(struct stream *stream, const struct block *block);

/* Records are missing here: what has been joined so far is of no use. */
void stream_break(struct stream *stream);

/* The scan lists each block of the stream, in order. */
void stream_list_block(struct stream *stream, uint64_t offset, struct error_log *errors);

/* Frees what a pass needed, after the stream's last block. */
void stream_release(struct stream *stream);

static inline bool is_zone_edge(const struct record *record)
{
    return record->type == RECORD_ZONE_BEGIN || record->type == RECORD_ZONE_END;
}

/* The records of one block. If in.overrun is set at the end, the rest of the block was malformed.
 */
struct block_records {
    struct fields in;
    uint64_t ticks;
    struct stream *stream;
    struct error_log *errors;
};

/* Where a read is in a stream, from its first block to its last. */
struct stream_cursor {
    size_t block;                /* an index in the stream's offsets */
    struct loaded_block *loaded; /* holds the records, if they were loaded ahead; */
    uint8_t *payload;            /* else this copy does. Both are NULL between blocks */
    struct block_records records;
    struct record deferred; /* it waits for other streams to catch up */
    bool has_deferred;
};

/* The records last until the next call on `compression`, or on the block's file. */
static inline struct block_records records_of(struct compression *compression,
                                              struct stream *stream, const struct block *block)
{
    return (struct block_records){block_expand(compression, block), 0, stream, compression->errors};
}

/* Joins a typed record to its fragments. False if it is itself a fragment, or has lost one. */
bool records_join(struct block_records *records, struct record *record);

/* A record's fields last until the next call. */
static inline bool records_next(struct block_records *records, struct record *record)
{
    while (!records->errors->failed && get_record(&records->in, &records->ticks, record))
        if (is_zone_edge(record) || records_join(records, record))
            return true;
    return false;
}

static inline struct zone_run zone_run_start(const struct block_records *records)
{
    const struct fields *in = &records->in;
    const size_t left = in->overrun ? 0 : fields_left(in), longest = 2 * (size_t)SHORT_UINT_MAX;
    return (struct zone_run){in->next, left > longest ? in->end - longest : in->next,
                             records->ticks};
}

/* The same, but it takes no edge that starts at or after `limit`. */
static inline struct zone_run zone_run_start_before(const struct block_records *records,
                                                    const uint8_t *limit)
{
    struct zone_run run = zone_run_start(records);
    run.end = limit < run.end ? limit : run.end;
    return run;
}

/* records_next() then gives the record that ended the run. */
static inline void zone_run_finish(const struct zone_run *run, struct block_records *records)
{
    records->in.next = run->next;
    records->ticks = run->ticks;
}

/* Skips a run of zone begins and ends, up to the limit. */
static inline void records_skip_zones(struct block_records *records, const uint8_t *limit)
{
    struct zone_run run = zone_run_start_before(records, limit);
    for (uint64_t site; zone_run_take_end(&run) || zone_run_take_begin(&run, &site);)
        continue;
    zone_run_finish(&run, records);
}

#endif
