/* Memory that the recorder keeps for good. It does not come from malloc(), because the program may
 * be calling from inside that, with its lock held. */
#ifndef GPUZONE_CPU_PERMANENT_H
#define GPUZONE_CPU_PERMANENT_H

#include <stddef.h>

/* Gives zeroed memory, or NULL. Over 16 KiB it is page-aligned. Any thread; takes no lock. */
void *permanent_alloc(size_t size);

#endif
