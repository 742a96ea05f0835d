/* Walks rows in the order of their starts, and gives each moment to the one that began last of
 * those open. It is for an ARRAY of open rows, each of which starts with a row_key named `at`:
 *
 *     while (sweep_next(&open, row.at.ns, &piece)) ...;
 *     sweep_open(&open, row);
 *
 * An open row's `at.ns` is the moment from which it has not been given out. */
#ifndef GPUZONE_ANALYSIS_CONTAINERS_SWEEP_H
#define GPUZONE_ANALYSIS_CONTAINERS_SWEEP_H

#include "analysis/containers/row_store.h"

/* Copies the innermost open row to *piece, cut to the next stretch before `ns` that belongs to it.
 * False when no time before `ns` is left. */
#define sweep_next(open, ns, piece) \
    sweep_next_bytes((char *)(open)->items, &(open)->count, sizeof *(open)->items, ns, piece)

static inline bool sweep_next_bytes(char *rows, size_t *count, size_t size, int64_t ns, void *piece)
{
    while (*count) {
        struct row_key *inner = (struct row_key *)(rows + (*count - 1) * size);
        const int64_t end_ns = least_of(inner->end_ns, ns);
        if (inner->ns < end_ns) {
            ((struct row_key *)memcpy(piece, inner, size))->end_ns = end_ns;
            inner->ns = end_ns;
            return true;
        }
        if (inner->end_ns > ns)
            break;
        if (--*count)
            ((struct row_key *)(rows + (*count - 1) * size))->ns = inner->ns;
    }
    return false;
}

/* Rows that end within the new one get no more time. Dropping them keeps an endless run of
 * overlapping rows from piling up. */
#define sweep_open(open, row)                                                                  \
    do {                                                                                       \
        while ((open)->count && (open)->items[(open)->count - 1].at.end_ns <= (row).at.end_ns) \
            (open)->count--;                                                                   \
        ARRAY_APPEND(*(open), row);                                                            \
    } while (0)

#endif
