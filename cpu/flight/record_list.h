/* An ordered list of records, each with a key to find it by. */
#ifndef GPUZONE_CPU_FLIGHT_RECORD_LIST_H
#define GPUZONE_CPU_FLIGHT_RECORD_LIST_H

#include "cpu/flight/bytes.h"

#include <stdbool.h>

struct listed_record {
    uint32_t type;
    uint32_t size;
    uint64_t key; /* of a RECORD_ZONE_BEGIN: its site */
    uint64_t ticks;
    uint64_t previous; /* how far back the one before it starts */
    uint64_t total;    /* a count for the list's owner to keep; starts as 0 */
    uint8_t fields[];
};

/* Starts as zero. */
struct record_list {
    struct bytes bytes;
    size_t first; /* offsets of the first and last record */
    size_t last;
    size_t count;
};

bool record_list_add(struct record_list *list, uint32_t type, uint64_t key, uint64_t ticks,
                     const void *fields, size_t size);

/* The first for NULL; NULL after the last. Adding or removing moves them. */
struct listed_record *record_list_next(const struct record_list *list,
                                       const struct listed_record *record);
struct listed_record *record_list_last(const struct record_list *list);
struct listed_record *record_list_find(const struct record_list *list, uint32_t type, uint64_t key);

/* Quick at either end. Accepts NULL. */
void record_list_remove(struct record_list *list, struct listed_record *record);

#endif
