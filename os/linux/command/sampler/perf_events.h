/* The perf events that a started program inherits, called probes here, and the kernel's rings that
 * they fill with records. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_PERF_EVENTS_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_PERF_EVENTS_H

#include "os/command/sampler.h"

#include <linux/perf_event.h>

enum probe {
    PROBE_STACKS,
    PROBE_TASKS, /* threads, names and mappings: the only one that goes on in a pause */
    PROBE_SWITCHES,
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

/* The kernel's numbers of the registers to sample, and where some are among those. */
#if defined(__x86_64__)
#define USER_REGISTER_MASK UINT64_C(0xff01ff)
enum { USER_REGISTER_COUNT = 17, USER_SP = 7, USER_PC = 8 };
#elif defined(__aarch64__)
#define USER_REGISTER_MASK UINT64_C(0x1ffffffff)
enum { USER_REGISTER_COUNT = 33, USER_SP = 31, USER_PC = 32 };
#else
#error "the sampler does not know this processor's registers"
#endif

/* A sampled thread's registers and stack, as the kernel lays them out. */
struct user_state {
    uint64_t abi;
    uint64_t registers[USER_REGISTER_COUNT];
    uint64_t reserved_size;
    uint8_t stack[];
};

struct probes {
    struct perf_event_attr requests[PROBE_COUNT]; /* a size of 0: not to be had */
    size_t woken_offset; /* of the woken thread's id among the tracepoint's fields */
};

/* Tries each probe, and adds a refusal for each thing that the kernel does not allow. */
void probes_choose(struct probes *probes, unsigned hz, struct text_list *refusals);

/* The body of a PERF_RECORD_FORK. */
struct fork_body {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t tid;
    uint32_t parent_tid;
};

/* Types of record that the collector puts among the kernel's. */
enum {
    RECORD_OF_PAUSE = 1 << 16,
    RECORD_OF_RESUMING,
    /* As a sample of PROBE_STACKS, with only two registers. It was copied between the time in its
     * head and its own. */
    RECORD_OF_SLEEPER,
};

/* A record of the kernel's, out of its ring. One allocation. */
struct kernel_record {
    struct os_moment at; /* of the thread that was running */
    uint64_t serial;     /* orders those of one time */
    enum probe probe;
    struct perf_event_header header;
    size_t size;     /* of the body, which ends with the last byte of stack that was there */
    uint64_t body[]; /* what followed the header */
};

/* Of a PERF_RECORD_SWITCH. */
static inline enum os_switch switch_kind(const struct kernel_record *record)
{
    return !(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? OS_SWITCH_IN
           : record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? OS_SWITCH_PREEMPTED
                                                                       : OS_SWITCH_SLEEPING;
}

/* To be called before the program is started: the events wake when a child of this thread calls
 * exec, and never in this process. `probes` must last until the close. */
void rings_open(const struct probes *probes, struct text_list *refusals);

/* Until a ring is filling up, or that time has passed. */
void rings_wait(int timeout_ms);

/* `take` gets each record to keep. */
void rings_drain(void (*take)(struct kernel_record *record));

/* Turns all but PROBE_TASKS off or on. An exec turns them on again in its process, and a thread
 * that is being born may miss the change. On, they report on this process's threads too. */
void rings_pause(bool is_paused);

void rings_stop(void);

/* How many records found their ring full: those of PROBE_STACKS, or all the others. Only the last
 * call is sure to count the latest. */
uint64_t rings_dropped(bool of_stacks, bool is_last);

void rings_close(void);

#endif
