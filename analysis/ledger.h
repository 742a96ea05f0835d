/* Rows of one size, sorted by a group and a time, in bounded memory: those that do not fit go to a
 * temporary file. Add all rows, call ledger_sort(), and then read them in any order. */
#ifndef GPUZONE_ANALYSIS_LEDGER_H
#define GPUZONE_ANALYSIS_LEDGER_H

#include "analysis/base.h"

#include <stdio.h>

/* The first member of every row. */
struct place {
    uint64_t group;
    int64_t ns;     /* rows are sorted by this, */
    int64_t end_ns; /* and then by this, the latest first */
};

struct ledger {
    size_t row_size;
    int (*compare)(const void *left, const void *right);
    uint64_t count;
    char *rows; /* those not yet in the file; once that is sorted, blocks read from it */
    size_t capacity;
    bool is_unordered;
    FILE *file;
    ARRAY(struct place) block_starts;
    uint64_t *cached_blocks;
};

/* A ledger whose rows may tie has a `compare` of its own, which starts with this. */
int place_compare(const void *left, const void *right);

#define LEDGER_OF(type) ((struct ledger){.row_size = sizeof(type), .compare = place_compare})

void ledger_add(struct ledger *ledger, const void *row);
void ledger_sort(struct ledger *ledger);
/* Leaves it empty, and ready for new rows. */
void ledger_free(struct ledger *ledger);

#define ANY_GROUP UINT64_MAX

struct cursor {
    struct ledger *ledger;
    uint64_t index;
    uint64_t group;
    int64_t to_ns;
};

struct cursor ledger_all(struct ledger *ledger);
/* The group's rows with from_ns <= ns < to_ns. */
struct cursor ledger_between(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns);
/* Of rows that do not overlap: the same, and the one before if it ends after from_ns. */
struct cursor ledger_across(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns);

/* These copy a row out, and are false when there is no more. */
bool cursor_next(struct cursor *cursor, void *row);
bool cursor_previous(struct cursor *cursor, void *row);

static inline int64_t overlap_of(struct place place, int64_t from_ns, int64_t to_ns)
{
    return most_of(0, least_of(place.end_ns, to_ns) - most_of(place.ns, from_ns));
}

/* These two are for a ledger of bare places that stands for a set of moments. */

/* Sorts it, and joins the places that overlap. */
void ledger_unite(struct ledger *ledger);
int64_t ledger_time_within(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns);

#endif
