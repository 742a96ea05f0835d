/* Seeded random numbers, the same on every machine. */
#ifndef GPUZONE_TESTS_CALIBRATE_CHANCE_H
#define GPUZONE_TESTS_CALIBRATE_CHANCE_H

#include "calibrate/clock_sample.h"
#include "format/hash.h"

#include <stdbool.h>
#include <stdlib.h>

#define US ((int64_t)1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define HOUR (3600 * SECOND)

static inline uint64_t any_bits(uint64_t *seed)
{
    return hash_word(hash_word(hash_word(++*seed, 1), 2), 3);
}

static inline int64_t between(uint64_t *seed, int64_t low, int64_t high)
{
    return low + (int64_t)(any_bits(seed) % (uint64_t)(high - low + 1));
}

/* Never, if `times` is 0. */
static inline bool one_in(uint64_t *seed, int times)
{
    return times > 0 && between(seed, 1, times) == 1;
}

static inline struct time_window window_around(uint64_t *seed, int64_t ns, int64_t width)
{
    int64_t earliest = ns - between(seed, 0, width);
    return (struct time_window){earliest, earliest + width};
}

/* Of any size, and often next to a power of two or to an end of the signed or unsigned range. */
static inline uint64_t awkward_number(uint64_t *seed)
{
    int shift = (int)between(seed, 0, 63);
    uint64_t number = one_in(seed, 2) ? any_bits(seed) >> shift
                                      : ((uint64_t)1 << shift) + (uint64_t)between(seed, -2, 2);
    return one_in(seed, 4) ? ~number : number;
}

static inline struct time_window awkward_window(uint64_t *seed)
{
    uint64_t earliest = awkward_number(seed);
    uint64_t latest = awkward_number(seed);
    return (struct time_window){(int64_t)earliest,
                                (int64_t)(one_in(seed, 4) ? latest : earliest + latest)};
}

static inline uint64_t seed_count(uint64_t usual)
{
    return getenv("GPUZONE_TEST_LONG") ? 25 * usual : usual;
}

#endif
