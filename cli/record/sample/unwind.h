/* From a thread's registers and a copy of its stack to its calls, with or without frame pointers.
 */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_UNWIND_H
#define GPUZONE_CLI_RECORD_SAMPLE_UNWIND_H

#include "cli/record/sample/images.h"
#include "format/records.h"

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

/* As the kernel lays it out. */
struct user_state {
    uint64_t abi;
    uint64_t registers[USER_REGISTER_COUNT];
    uint64_t reserved_size;
    uint8_t stack[];
};

struct call {
    const struct mapping *mapping;
    uint64_t address; /* in the process; within the instruction that was running, or that called */
};

struct calls {
    size_t count;
    bool is_whole; /* the last is where the thread began */
    struct call items[STACK_MAX_DEPTH];
};

struct unwinder;

struct unwinder *unwinder_open(struct images *images);

/* After images_close(). */
void unwinder_close(struct unwinder *unwinder);

/* The innermost comes first. */
void unwind(struct unwinder *unwinder, const struct mappings *mappings,
            const struct user_state *state, size_t stack_size, struct calls *calls);

#endif
