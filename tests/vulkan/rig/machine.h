/* What the rig must know when GPUZONE_TEST_SYSTEM_DRIVERS lets the loader choose the driver. */
#ifndef GPUZONE_TESTS_VULKAN_RIG_MACHINE_H
#define GPUZONE_TESTS_VULKAN_RIG_MACHINE_H

#include "tests/vulkan/rig/case.h"

#define MACHINE_OPTION "--machine" /* has a test program call rig_tell_machine() */

struct machine {
    bool has_validation;
    const char *chatter; /* what its loader and drivers print in any program */
};

/* Asks a child the first time, and sets rig_on_hardware. */
const struct machine *this_machine(void);

/* Skips the case if it cannot run here. Else returns what rig_hardware_queues must be. */
uint32_t machine_admit(const struct rig_case *test);

/* The output from the first line on that is neither a note nor chatter; "" if there is none. */
const char *unexpected_output(const char *output);

/* On hardware, skips the case if the child asked for that, or goes wrong in the same way without
 * gpuzone. */
void machine_excuse(const struct rig_run *run);

#endif
