/* Walks the records of a block's payload. */
#ifndef GPUZONE_FORMAT_WALK_H
#define GPUZONE_FORMAT_WALK_H

#include "format/fields.h"

/* The two records that have no type in the file get one here. */
#define RECORD_ZONE_BEGIN 0xfffffffeu
#define RECORD_ZONE_END 0xfffffffdu
#define RECORD_UNKNOWN 0xfffffffcu

struct record {
    uint32_t type;
    uint64_t ticks;
    uint64_t site;        /* of a RECORD_ZONE_BEGIN */
    struct fields fields; /* of a typed record */
};

/* Whether a thread's record may end what another thread began, or the reverse. */
static inline bool is_paired_across_threads(uint64_t type)
{
    return type == RECORD_SLICE_BEGIN || type == RECORD_SLICE_END || type == RECORD_FIBER ||
           type == RECORD_LOCK || type == RECORD_MEMORY;
}

static inline bool record_is_zone_edge(const struct record *record)
{
    return record->type == RECORD_ZONE_BEGIN || record->type == RECORD_ZONE_END;
}

/* Whether it is an edge of a CPU zone, or is about the innermost open one. */
static inline bool record_belongs_to_zone(const struct record *record)
{
    return record_is_zone_edge(record) || record->type == RECORD_ZONE_ATTRIBUTES ||
           (record->type >= RECORD_ZONE_ARGUMENT && record->type <= RECORD_ZONE_WAITED_FOR);
}

/* Most heads and ids are one byte. */
static inline uint64_t get_small_uint(struct fields *in)
{
    return in->next < in->end && *in->next < 0x80 ? *in->next++ : get_uint(in);
}

/* Takes the next record but a RECORD_TIME off `in`. *ticks is the time of the one before, and 0 at
 * a block's start. False at the end; if in->overrun is then set, the rest was malformed. */
static inline bool get_record(struct fields *in, uint64_t *ticks, struct record *record)
{
    while (in->next < in->end && !in->overrun) {
        uint64_t head = get_small_uint(in);
        if (head & HEAD_END) {
            record->type = RECORD_ZONE_END;
            record->ticks = *ticks += head >> 1;
            return true;
        }
        record->ticks = *ticks += head >> 2;
        if (head & HEAD_BEGIN) {
            record->type = RECORD_ZONE_BEGIN;
            record->site = get_small_uint(in);
            return !in->overrun;
        }
        uint64_t type = get_uint(in);
        record->type = type < RECORD_UNKNOWN ? (uint32_t)type : RECORD_UNKNOWN;
        record->fields = get_bytes(in, get_uint(in));
        if (type != RECORD_TIME || in->overrun)
            return !in->overrun;
        *ticks = get_fixed(&record->fields);
        in->overrun = record->fields.overrun;
    }
    return false;
}

#endif
