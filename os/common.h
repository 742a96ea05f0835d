/* What the recorder's headers in os/ have in common. Each os/x.h is implemented by os/linux/x.c.
 * None of their functions changes errno or can be cancelled: both belong to the traced program. */
#ifndef GPUZONE_OS_COMMON_H
#define GPUZONE_OS_COMMON_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OS_PATH_SIZE 4096
#define NS_PER_MS ((int64_t)1000000)
#define NS_PER_S (1000 * NS_PER_MS)

/* Any function, to be cast to its real type. */
typedef void (*os_function)(void);

#endif
