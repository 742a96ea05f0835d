/* Maps the host's tick counter, whose rate is unknown, to CLOCK_MONOTONIC. One thread at a time. */
#ifndef GPUZONE_CALIBRATE_TICK_MAP_H
#define GPUZONE_CALIBRATE_TICK_MAP_H

#include "calibrate/clock_sample.h"

#include <stdbool.h>

struct tick_map;

/* NULL if out of memory. */
struct tick_map *tick_map_create(void);
void tick_map_destroy(struct tick_map *map);

/* Samples come in the order taken, and may hold anything. False if out of memory. */
bool tick_map_add(struct tick_map *map, struct clock_sample sample);

/* Fits the map to the samples so far; more may follow, and another call. False if they give no
 * rate; the map then takes a tick for a nanosecond. */
bool tick_map_finish(struct tick_map *map);

/* A copy of the map as it is fitted now, which takes no samples. It costs little, and may be used
 * and destroyed by another thread. NULL if out of memory. */
struct tick_map *tick_map_share(const struct tick_map *map);

/* The first member of a tick_map: the straight piece last used. `length` is 0 if there is none. */
struct tick_piece {
    uint64_t from;
    uint64_t length;
    int64_t from_ns;
    double rise_ns;
    double ns_per_tick;
};

static inline int64_t tick_piece_follow(const struct tick_piece *piece, uint64_t offset)
{
    const double ns = (double)(int64_t)offset * piece->ns_per_tick;
    return piece->from_ns + (int64_t)(ns < piece->rise_ns ? ns : piece->rise_ns);
}

static inline const struct tick_piece *tick_map_piece(const struct tick_map *map)
{
    return (const struct tick_piece *)map;
}

/* A piece that gives what tick_map_apply() does, from `ticks` on. It changes nothing, and reads
 * nothing that tick_map_apply() changes, so any thread may call it after tick_map_finish(). */
struct tick_piece tick_map_piece_at(const struct tick_map *map, uint64_t ticks);

/* The slow path of tick_map_apply(), for ticks outside the piece last used. */
int64_t tick_map_apply_elsewhere(struct tick_map *map, uint64_t ticks);

/* Never decreases as ticks rise. Quickest for ticks near those of the call before. */
static inline int64_t tick_map_apply(struct tick_map *map, uint64_t ticks)
{
    const struct tick_piece *piece = tick_map_piece(map);
    const uint64_t offset = ticks - piece->from;
    return __builtin_expect(offset < piece->length, true) ? tick_piece_follow(piece, offset)
                                                          : tick_map_apply_elsewhere(map, ticks);
}

/* How far tick_map_apply() may be off at `ticks`. */
int64_t tick_map_error_ns(struct tick_map *map, uint64_t ticks);

#endif
