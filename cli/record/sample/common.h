/* What all of the sampler uses: its clock, the kernel's small files, and maps that cannot fail. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_COMMON_H
#define GPUZONE_CLI_RECORD_SAMPLE_COMMON_H

#include "cli/common/base.h"
#include "os/os.h"
#include "base/map.h"

#include <time.h>

uint64_t clock_ns(clockid_t clock);

/* The start of the file whose path is formatted, less a final newline. False, with errno set and
 * an empty text, if it cannot be read. */
__attribute__((format(printf, 3, 4))) bool kernel_text(char *text, size_t size, const char *format,
                                                       ...);

/* map_get(), by a number alone. */
__attribute__((returns_nonnull)) void *map_at(struct map *map, uint64_t number, size_t size);

#endif
