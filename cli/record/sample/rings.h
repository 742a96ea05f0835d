/* The kernel's side: perf events that a started program inherits, and the rings that they fill. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_RINGS_H
#define GPUZONE_CLI_RECORD_SAMPLE_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum probe {
    PROBE_STACKS,
    PROBE_TASKS, /* threads, names, mappings and context switches */
    PROBE_WAKEUPS,
    PROBE_PAGE_FAULTS, /* from here on: counters */
    PROBE_CYCLES,
    PROBE_INSTRUCTIONS,
    PROBE_CACHE_MISSES,
    PROBE_BRANCH_MISSES,
    PROBE_COUNT,
};

/* The kind of its samples. */
const char *probe_name(enum probe probe);

enum { STACK_COPY_SIZE = 32 * 1024 };

/* Faults come in bursts, at whose start a period that follows their rate would leap to tens of
 * thousands. A prime keeps out of step with the program's loops. */
enum { PAGE_FAULTS_PER_SAMPLE = 251 };

/* How the body of every PERF_RECORD_SAMPLE starts. With PROBE_STACKS, a struct user_state follows;
 * with PROBE_WAKEUPS, a 32-bit size and the tracepoint's fields. */
struct sample_head {
    uint64_t id;
    uint64_t address;
    uint32_t pid;
    uint32_t tid;
    uint64_t ns;
    uint64_t period; /* not there with PROBE_PAGE_FAULTS */
};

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

struct rings;

/* To be called before the program is started: the events wake when a child of this thread calls
 * exec, and never in this process. Says what the kernel does not allow, and opens the rest. */
struct rings *rings_open(unsigned hz);

/* Where the woken thread's id is among the tracepoint's fields. */
size_t rings_woken_offset(const struct rings *rings);

/* Until a ring is filling up, or that time has passed. */
void rings_wait(struct rings *rings, int timeout_ms);

/* `take` gets each record to keep. */
void rings_drain(struct rings *rings, void (*take)(void *context, struct kernel_record *record),
                 void *context);

void rings_stop(struct rings *rings);

/* How many records found their ring full: those of PROBE_STACKS, or all the others. */
uint64_t rings_dropped(const struct rings *rings, bool of_stacks);

void rings_close(struct rings *rings);

#endif
