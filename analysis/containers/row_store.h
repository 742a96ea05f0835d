/* Rows of one type, sorted by a group and a time, in bounded memory: those that do not fit go to a
 * temporary file. Add all rows, call row_store_sort(), and then read them in any order. */
#ifndef GPUZONE_ANALYSIS_CONTAINERS_ROW_STORE_H
#define GPUZONE_ANALYSIS_CONTAINERS_ROW_STORE_H

#include "analysis/common.h"

#include <stdio.h>

/* The first member of every row. Usually the row lasts from `ns` to `end_ns`. */
struct row_key {
    uint64_t group;
    int64_t ns;     /* a group's rows are sorted by this, */
    int64_t end_ns; /* and then by this, the latest first */
};

/* Starts as zeros. */
struct row_store {
    int (*compare)(const void *left, const void *right); /* NULL: row_key_compare() */
    size_t row_size;
    uint64_t count;
    char *rows; /* those not yet in the file; once that is sorted, blocks read from it */
    size_t capacity;
    bool is_unordered;
    FILE *file;
    ARRAY(struct row_key) block_starts;
    uint64_t *cached_blocks;
};

/* A store's own `compare` must start with this, and may only break its ties. */
int row_key_compare(const void *left, const void *right);

/* Takes the row's address. */
#define row_store_add(store, ...) row_store_add_bytes(store, __VA_ARGS__, sizeof *(__VA_ARGS__))
void row_store_add_bytes(struct row_store *store, const void *row, size_t size);
void row_store_sort(struct row_store *store);
/* Leaves the store as zeros. */
void row_store_free(struct row_store *store);

#define ANY_GROUP UINT64_MAX

struct row_cursor {
    struct row_store *store;
    uint64_t index;
    uint64_t group;
    int64_t to_ns;
};

struct row_cursor rows_all(struct row_store *store);
/* The group's rows with from_ns <= ns < to_ns. */
struct row_cursor rows_between(struct row_store *store, uint64_t group, int64_t from_ns,
                               int64_t to_ns);
/* For rows that do not overlap: rows_between(), and the row before if it ends after from_ns. */
struct row_cursor rows_across(struct row_store *store, uint64_t group, int64_t from_ns,
                              int64_t to_ns);

/* rows_across() for a key's group and time. */
static inline struct row_cursor rows_during(struct row_store *store, struct row_key key)
{
    return rows_across(store, key.group, key.ns, key.end_ns);
}

static inline struct row_cursor rows_of(struct row_store *store, uint64_t group)
{
    return rows_between(store, group, INT64_MIN, INT64_MAX);
}

/* These copy a row out, unless `row` is NULL, and are false when there is no more. */
bool row_next(struct row_cursor *cursor, void *row);
bool row_previous(struct row_cursor *cursor, void *row);

static inline bool rows_exist(struct row_cursor cursor)
{
    return row_next(&cursor, NULL);
}

/* The head of a for loop that copies each of a cursor's rows into the variable `row`. */
#define EACH_ROW(row, cursor)                  \
    struct row_cursor row##_cursor = (cursor); \
    row_next(&row##_cursor, &(row));

static inline int64_t row_overlap_ns(struct row_key key, int64_t from_ns, int64_t to_ns)
{
    return most_of(0, least_of(key.end_ns, to_ns) - most_of(key.ns, from_ns));
}

/* A store of bare keys can stand for a set of moments per group. This sorts such a store, and joins
 * the keys that overlap. */
void row_store_unite(struct row_store *store);
/* How much of the time between two moments a united store holds for the group. */
int64_t rows_time_within(struct row_store *store, uint64_t group, int64_t from_ns, int64_t to_ns);

#endif
