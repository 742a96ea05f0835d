/* The thread-local data, and the name under which programs know it. */
#include "os/local.h"

gpuzone_chunk os_no_chunk;
__thread struct os_local os_local = {.chunk = &os_no_chunk};

#ifdef OS_IN_LIBRARY
extern __thread gpuzone_chunk *gpuzone_chunk_v1 __attribute__((alias("os_local")));
#endif

_Static_assert(offsetof(struct os_local, is_guarded) == offsetof(gpuzone_thread, is_busy),
               "as the inline path has it");
