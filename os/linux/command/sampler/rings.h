/* Perf events that a started program inherits, and the kernel's rings that they fill. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_RINGS_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_RINGS_H

#include "os/linux/command/sampler/probes.h"

/* A record of the kernel's, out of its ring. One allocation. */
struct kernel_record {
    uint64_t ns;
    uint64_t serial; /* orders those of one time */
    uint32_t pid;    /* of the thread that was running */
    uint32_t tid;
    uint32_t core;
    enum probe probe;
    struct perf_event_header header;
    size_t size;     /* of the body, which ends with the last byte of stack that was there */
    uint64_t body[]; /* what followed the header */
};

/* To be called before the program is started: the events wake when a child of this thread calls
 * exec, and never in this process. Opens what the kernel allows. */
struct perf_rings *rings_open(unsigned hz, struct text_list *refusals);

/* Where the woken thread's id is among the tracepoint's fields. */
size_t rings_woken_offset(const struct perf_rings *rings);

/* Until a ring is filling up, or that time has passed. */
void rings_wait(struct perf_rings *rings, int timeout_ms);

/* `take` gets each record to keep. */
void rings_drain(struct perf_rings *rings,
                 void (*take)(void *context, struct kernel_record *record), void *context);

void rings_stop(struct perf_rings *rings);

/* How many records found their ring full: those of PROBE_STACKS, or all the others. */
uint64_t rings_dropped(const struct perf_rings *rings, bool of_stacks);

void rings_close(struct perf_rings *rings);

#endif
