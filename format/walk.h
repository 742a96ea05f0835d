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

/* Takes the next record but a RECORD_TIME off `in`. *ticks is the time of the one before, and 0 at
 * a block's start. False at the end; if in->overrun is then set, the rest was malformed. */
static inline bool get_record(struct fields *in, uint64_t *ticks, struct record *record)
{
    while (in->next < in->end && !in->overrun) {
        uint64_t head = get_uint(in);
        if (head & HEAD_END) {
            record->type = RECORD_ZONE_END;
            record->ticks = *ticks += head >> 1;
            return true;
        }
        record->ticks = *ticks += head >> 2;
        if (head & HEAD_BEGIN) {
            record->type = RECORD_ZONE_BEGIN;
            record->site = get_uint(in);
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

/* Most of a trace is runs of begins and ends with short fields. A run is a copy of the place in
 * a block that stays in registers, and that needs one check of the bounds for each record. */
struct zone_run {
    const uint8_t *next, *end;
    uint64_t ticks;
};

enum { SHORT_UINT_MAX = 3 };

/* False if it is longer than SHORT_UINT_MAX. */
static inline bool get_short_uint(const uint8_t **next, uint64_t *value)
{
    const uint8_t *in = *next;
    *value = in[0];
    *next = in + 1;
    if (__builtin_expect(in[0] < 0x80, true))
        return true;
    *value = (*value - 0x80) | (uint64_t)in[1] << 7;
    *next = in + 2;
    if (__builtin_expect(in[1] < 0x80, true))
        return true;
    *value = (*value - 0x4000) | (uint64_t)in[2] << 14;
    *next = in + 3;
    return in[2] < 0x80;
}

/* These two step over the next record if it is such an edge, and else change nothing. */

static inline bool zone_run_take_end(struct zone_run *run)
{
    const uint8_t *next = run->next;
    uint64_t head;
    if (__builtin_expect(next >= run->end, false) || !(*next & HEAD_END) ||
        !get_short_uint(&next, &head))
        return false;
    run->next = next;
    run->ticks += head >> 1;
    return true;
}

static inline bool zone_run_take_begin(struct zone_run *run, uint64_t *site)
{
    const uint8_t *next = run->next;
    uint64_t head;
    if (__builtin_expect(next >= run->end || (*next & (HEAD_END | HEAD_BEGIN)) != HEAD_BEGIN,
                         false) ||
        !get_short_uint(&next, &head) || !get_short_uint(&next, site))
        return false;
    run->next = next;
    run->ticks += head >> 2;
    return true;
}

#endif
