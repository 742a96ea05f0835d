/* Gates: what the program gets for a command that is hooked only from some detail on. It may keep
 * the address for good, while the detail changes. A gate is one jump: to the hook while any command
 * buffer may be recorded at that detail, and else to the driver. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_GATES_H
#define GPUZONE_GPU_VULKAN_COMMANDS_GATES_H

#include "format/settings.h"
#include "os/common.h"

#include <stdatomic.h>

/* The hook itself where no gate can be had, so a hook must mind its command buffer's detail. */
os_function gate_get(os_function next, os_function hook, enum detail least_detail);

/* The gates for this detail and those below it lead to their hooks. */
extern _Atomic enum detail gates_detail __attribute__((visibility("hidden")));
/* The same, but lower for a moment while gates_set() finds out whether they may fall. */
extern _Atomic enum detail gates_assured_detail __attribute__((visibility("hidden")));

/* How many command buffers are being recorded at each detail. A command pool uses one of several
 * such counts, so that threads seldom share one. */
struct gate_holds {
    _Alignas(64) atomic_uint counts[DETAIL_DRAW + 1];
};

struct gate_holds *gate_holds_choose(void);

/* Sets the gates for that detail, or for a higher one that is held. */
void gates_set(enum detail detail);

/* Around the recording of a command buffer. */
static inline void gates_hold(struct gate_holds *holds, enum detail detail)
{
    holds->counts[detail]++;
    if (gates_assured_detail != detail)
        gates_set(detail);
}

static inline void gates_release(struct gate_holds *holds, enum detail detail)
{
    atomic_fetch_sub_explicit(&holds->counts[detail], 1, memory_order_release);
}

#endif
