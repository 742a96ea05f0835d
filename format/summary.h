/* A block's summary: the times that it covers, and what it leaves open for the blocks after it.
 * It lies uncompressed at the end of the payload, with a checksum of its own. So the summaries are
 * an index that is whole after any crash or copy, and a reader can pass over blocks unread. */
#ifndef GPUZONE_FORMAT_SUMMARY_H
#define GPUZONE_FORMAT_SUMMARY_H

#include "format/codec.h"
#include "format/file.h"
#include "format/walk.h"

enum summary_flag {
    SUMMARY_ENDS_IN_FRAGMENT = 1, /* so the next block's summary cannot be trusted either */
    SUMMARY_ANNOTATES = 2,        /* a record is about the zone at the lowest level of nesting */
    SUMMARY_LACKS_TALLIES = 4,    /* there were more series of counters than it has room for */
    SUMMARY_LACKS_FRAMES = 8,     /* the same for frames, or one of them states its number */
};

#define SUMMARY_MAX_TALLIES 64u
#define SUMMARY_MAX_SIZE \
    ((size_t)summary_fields_max_size + (size_t)SUMMARY_MAX_TALLIES * summary_tally_max_size + 4)

/* A tally counts the records of one type and key, where a reader needs the nearest of them:
 *   RECORD_FRAME         the frames of a series that end, if none was open by a begin before
 *   RECORD_QUEUE_SUBMIT  the marks of a scope that pair with none here
 *   any other            the records of a counter, the switches of a thread, or all of the type
 * Starts as zeros. */
struct summary {
    struct summary_fields fields;
    uint32_t tally_count;
    uint8_t tally_slots[2 * SUMMARY_MAX_TALLIES]; /* a hash table of 1 + an index in `tallies` */
    struct summary_tally tallies[SUMMARY_MAX_TALLIES];
};

/* Zone edges have RECORD_TIME's bit, and all types from 63 up share the last. */
static inline uint64_t summary_type_bit(uint32_t type)
{
    return (uint64_t)1 << (type > RECORD_UNKNOWN ? RECORD_TIME : type < 63 ? type : 63);
}

static inline uint64_t summary_last_ticks(const struct summary_fields *fields)
{
    return fields->first_ticks + fields->length_ticks;
}

void summary_clear(struct summary *summary);
void summary_add(struct summary *summary, const struct record *record);

/* The part of summary_add() that looks at a typed record's type and fields, and not at its time.
 * The fields come as two pointers: copying the caller's struct would wait for its stores. */
void summary_add_typed(struct summary *summary, uint32_t type, const uint8_t *next,
                       const uint8_t *end);

/* Extends a summary by that of the records which follow. */
void summary_append(struct summary *summary, const struct summary_fields *next,
                    const struct summary_tally *tallies, size_t tally_count);
void summary_tally_append(struct summary_tally *tally, const struct summary_tally *next);

/* `header` is that of its block, from `source` to `kind`. Returns the size written. */
size_t summary_put(uint8_t *out, const struct summary *summary, const struct block_header *header);

/* `bytes` are the last header->summary_size of the payload. False if they are none, or damaged. */
bool summary_get(const uint8_t *bytes, const struct block_header *header, struct summary *summary);

#endif
