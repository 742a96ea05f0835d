/* What the GPU-time benchmark needs from one graphics API: frames of a few shapes, whose weight can
 * be set. A program is main.c and one implementation of this. Any failure ends the process. */
#ifndef BENCH_HARDWARE_WORKLOAD_H
#define BENCH_HARDWARE_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FRAMES_IN_FLIGHT = 3,
    STAGES = 12, /* passes, or groups of dispatches */
    DRAWS_PER_STAGE = 32,
    DISPATCHES_PER_STAGE = 16,
    LABELS_IN_STAGE = 4,
    MAX_SIDE = 768, /* its square is twice as many threads as the largest GPUs hold at once */
    MAX_OWN_ZONES = STAGES * DISPATCHES_PER_STAGE,
};

#define STAGE_LABEL "stage"
#define SECONDARY_NAME "secondary"

/* Each draw or dispatch runs a loop of `iterations` for each item of a square. */
struct load {
    uint32_t side;
    uint32_t iterations;
};

enum zone_kind {
    ZONE_SUBMIT,
    ZONE_KERNEL,
    ZONE_PRIMARY,
    ZONE_PASS,
    ZONE_LABEL,
    ZONE_SECONDARY,
    ZONE_DRAW,
    ZONE_DISPATCH,
    ZONE_TRANSFER,
    ZONE_KINDS
};

struct shape {
    const char *name;
    const char *description;
    uint32_t zones[ZONE_KINDS]; /* of one frame, at draw detail */
    unsigned flags;             /* the workload's own */
};

struct workload {
    const char *api;
    const struct shape *shapes;
    size_t shape_count;
    /* Its self-timed zones are its kernels, or lie just inside its labels named STAGE_LABEL. */
    const struct shape *compared_shape;
    bool can_resubmit;
};

extern const struct workload workload;

struct device_facts {
    char missing[128]; /* if not empty, why the shape cannot run here */
    char text[512];    /* the device and its driver */
    bool is_software;
    double period_ns;
    uint32_t timestamp_bits;
};

/* A self-timed program writes and reads timestamps at the edges that gpuzone times by default. */
void workload_open(const struct shape *shape, bool self_timed, struct device_facts *facts);
void workload_close(void);

/* Hands a frame to the GPU. `slot` is below FRAMES_IN_FLIGHT, and its last frame has been waited
 * for. With `resubmit`, what the slot has recorded for the same load is used again. */
void workload_submit(unsigned slot, struct load load, bool resubmit);

struct own_zone {
    uint64_t start_ticks;
    uint64_t end_ticks;
};

/* Returns the number of zones that the program has timed itself. */
size_t workload_wait(unsigned slot, struct own_zone zones[MAX_OWN_ZONES]);

/* The clock of those zones showed `ticks` between two readings of wall_time_ns(). */
struct clock_reading {
    double before_ns;
    uint64_t ticks;
    double after_ns;
};

/* False if the device's clock cannot be read. */
bool workload_read_clock(struct clock_reading *reading);

#endif
