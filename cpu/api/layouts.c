/* The layouts that programs carry for good, checked for whichever machine the library is built. */
#include "cpu/api/struct_size.h"

#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/system.h>

#define PIN(value, with_64_bits, with_32_bits)                                \
    _Static_assert(sizeof(void *) != 8 || (value) == (with_64_bits), #value); \
    _Static_assert(sizeof(void *) != 4 || (value) == (with_32_bits), #value)

PIN(sizeof(gpuzone_site), 32, 20);
PIN(sizeof(gpuzone_chunk), 8, 8);
PIN(offsetof(gpuzone_thread, is_busy), 8, 4);
PIN(sizeof(gpuzone_attribute), 32, 24);
PIN(offsetof(gpuzone_attribute, value), 24, 16);
PIN(sizeof(gpuzone_category), 32, 20);
PIN(sizeof(gpuzone_zone), 16, 16);
PIN(sizeof(gpuzone_lock), 24, 16);
PIN(_Alignof(gpuzone_lock), 8, 8);
PIN(sizeof(gpuzone_task), 8, 8);
PIN(sizeof(gpuzone_stack_frame), 40, 24);

/* These grow, so only what the first release had is fixed. */
PIN(SIZE_THROUGH(gpuzone_options, sink_context), 40, 20);
PIN(SIZE_THROUGH(gpuzone_queue_options, driver), 40, 28);
PIN(SIZE_THROUGH(gpuzone_sample, frame_count), 64, 48);
