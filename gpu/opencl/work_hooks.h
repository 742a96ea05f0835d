/* The hooks of kernels and transfers. Transfers, whether they are in the loader's table or looked
 * up by name, are listed as
 *
 *     X(function, whether it blocks, its bytes, (the parameters after the queue), (their names))
 */
#ifndef GPUZONE_GPU_OPENCL_WORK_HOOKS_H
#define GPUZONE_GPU_OPENCL_WORK_HOOKS_H

#include "gpu/opencl/enqueue.h"

#define UNKNOWN_SIZE UINT64_MAX
#define UNPACK(...) __VA_ARGS__

/* The shapes that several functions have. */
/* clang-format off */
#define MEMCPY(X, name) \
    X(name, blocking, size, (cl_bool blocking, void *to, const void *from, size_t size), \
      (blocking, to, from, size))
#define FILL(X, name) \
    X(name, false, size, (void *to, const void *pattern, size_t pattern_size, size_t size), \
      (to, pattern, pattern_size, size))
#define SVM_MAP(X, name) \
    X(name, blocking, size, (cl_bool blocking, cl_map_flags flags, void *pointer, size_t size), \
      (blocking, flags, pointer, size))
/* clang-format on */
#define SHARING(X, name) \
    X(name, false, UNKNOWN_SIZE, (cl_uint count, const cl_mem *objects), (count, objects))

/* These are in the loader's table, and can also be looked up by name. */
#define SHARING_IN_TABLE(X)                   \
    SHARING(X, clEnqueueAcquireGLObjects)     \
    SHARING(X, clEnqueueReleaseGLObjects)     \
    SHARING(X, clEnqueueAcquireEGLObjectsKHR) \
    SHARING(X, clEnqueueReleaseEGLObjectsKHR)

void hook_work(cl_icd_dispatch *table);
void transfer_add_bytes(struct enqueue *call, uint64_t bytes);

/* For a function that has `queue` and WAITS_AND_EVENT. The arguments are those in between. */
#define TRANSFER_BODY(name, next, is_blocking, bytes, ...)                             \
    ENQUEUE_BEGIN(call, name, queue);                                                  \
    enqueue_set_blocking(&call, is_blocking);                                          \
    if (enqueue_returned(&call, next(queue, __VA_ARGS__, PASS_WAITS_AND_EVENT(call)))) \
        transfer_add_bytes(&call, bytes);                                              \
    return enqueue_end(&call)

#endif
