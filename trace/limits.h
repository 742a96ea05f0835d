/* What the reader holds at most. docs/format.md says what happens past each limit. */
#ifndef GPUZONE_TRACE_LIMITS_H
#define GPUZONE_TRACE_LIMITS_H

#define MAX_SOURCES (1u << 16)
#define MAX_STREAMS (1u << 22)
#define MAX_QUEUES (1u << 16)
#define MAX_DEPTH (1u << 18)           /* on one thread, or in one scope of a queue */
#define MAX_OPEN_CPU_ZONES (1u << 19)  /* on all threads together */
#define MAX_PENDING_SUBMITS (1u << 20) /* on all queues together */
#define MAX_PENDING_GPU_ZONES (1u << 23)
#define MAX_GPU_ARGUMENTS 64u
#define MAX_CPU_ARGUMENTS 1024u
#define MAX_RENAMED_BYTES (16u << 20) /* of the sites for names that were given at run time */
#define MAX_OPEN_FLOWS (1u << 18)
#define MAX_LOCK_HOLDERS 64u   /* listed for one wait */
#define MAX_LOCK_WAITERS 1024u /* that one release is noted for */
#define MAX_MODULES (1u << 16) /* of one source */
#define MAX_SYMBOL_FILES 512u
#define MAX_CONSUMERS 1024u /* queues that wait for one queue */
#define MAX_POOL_CHUNKS (1u << 18)
#define MAX_PART_SIZE (((uint64_t)1 << 47) - 1)
#define MAX_WARNINGS 32u

/* Times and errors are kept within [0, MAX_NS], so that a sum of three cannot overflow. */
#define MAX_NS ((int64_t)1 << 61)

#endif
