/* Hooks for extension functions, which bypass the loader's table: the program looks them up, and
 * each platform has its own. */
#include "gpu/opencl/extensions.h"

#include "cpu/losses.h"
#include "cpu/session.h"
#include "gpu/opencl/command_buffers.h"
#include "gpu/opencl/event_sources.h"
#include "gpu/opencl/profiling.h"
#include "gpu/opencl/transfers.h"
#include "gpu/unknown_command.h"

/* A hook cannot always tell the platform from its arguments, so there is a copy for each. */
#define COPIES 4

/* Every enqueue of the registry that Linux can have, in plain types, since the headers may lack
 * the extension. */
/* clang-format off */
#define TRANSFERS(X) \
    X(clEnqueueMemcpyINTEL, blocking, size, \
      (cl_bool blocking, void *to, const void *from, size_t size), (blocking, to, from, size)) \
    X(clEnqueueSVMMemcpyARM, blocking, size, \
      (cl_bool blocking, void *to, const void *from, size_t size), (blocking, to, from, size)) \
    FILL(X, clEnqueueMemFillINTEL) \
    FILL(X, clEnqueueSVMMemFillARM) \
    X(clEnqueueMemsetINTEL, false, size, (void *to, cl_int value, size_t size), (to, value, size)) \
    X(clEnqueueMigrateMemINTEL, false, size, \
      (const void *pointer, size_t size, cl_bitfield flags), (pointer, size, flags)) \
    X(clEnqueueMemAdviseINTEL, false, UNKNOWN_SIZE, \
      (const void *pointer, size_t size, cl_uint advice), (pointer, size, advice)) \
    PIPE(X, clEnqueueReadHostPipeINTEL) \
    PIPE(X, clEnqueueWriteHostPipeINTEL) \
    X(clEnqueueSVMMapARM, blocking, size, \
      (cl_bool blocking, cl_bitfield flags, void *pointer, size_t size), \
      (blocking, flags, pointer, size)) \
    X(clEnqueueSVMUnmapARM, false, UNKNOWN_SIZE, (void *pointer), (pointer)) \
    X(clEnqueueSVMFreeARM, false, UNKNOWN_SIZE, \
      (cl_uint count, void **pointers, os_function release, void *data), \
      (count, pointers, release, data)) \
    X(clEnqueueMigrateMemObjectEXT, false, UNKNOWN_SIZE, \
      (cl_uint count, const cl_mem *objects, cl_bitfield flags), (count, objects, flags)) \
    X(clEnqueueGenerateMipmapIMG, false, UNKNOWN_SIZE, \
      (cl_mem from, cl_mem to, cl_uint filter, const size_t *layers, const size_t *levels), \
      (from, to, filter, layers, levels)) \
    SHARING(X, clEnqueueAcquireExternalMemObjectsKHR) \
    SHARING(X, clEnqueueReleaseExternalMemObjectsKHR) \
    SHARING(X, clEnqueueAcquireGrallocObjectsIMG) \
    SHARING(X, clEnqueueReleaseGrallocObjectsIMG) \
    SHARING(X, clEnqueueAcquireVA_APIMediaSurfacesINTEL) \
    SHARING(X, clEnqueueReleaseVA_APIMediaSurfacesINTEL) \
    SHARING_IN_TABLE(X)

#define FILL(X, name) \
    X(name, false, size, (void *to, const void *pattern, size_t pattern_size, size_t size), \
      (to, pattern, pattern_size, size))
#define PIPE(X, name) \
    X(name, blocking, size, \
      (cl_program program, const char *pipe, cl_bool blocking, void *host, size_t size), \
      (program, pipe, blocking, host, size))

/* X(function, its result, what stands in for it, (its parameters), (their names)) */
#define OTHERS(X) \
    X(clCreateCommandQueueWithPropertiesKHR, cl_command_queue, profiling_create_queue, \
      (cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *error), \
      (context, device, list, error)) \
    X(clCreateCommandBufferKHR, void *, command_buffer_create, (CREATE_BUFFER_PARAMETERS), \
      (queue_count, queues, properties, error)) \
    X(clRemapCommandBufferKHR, void *, command_buffer_remap, (REMAP_BUFFER_PARAMETERS), \
      (buffer, automatic, queue_count, queues, handle_count, handles, new_handles, error)) \
    X(clEnqueueCommandBufferKHR, cl_int, command_buffer_enqueue, (ENQUEUE_BUFFER_PARAMETERS), \
      (queue_count, queues, buffer, wait_count, waits, event)) \
    X(clEnqueueWaitSemaphoresKHR, cl_int, semaphores_enqueue, (SEMAPHORE_PARAMETERS), \
      (queue, count, semaphores, values, wait_count, waits, event)) \
    X(clEnqueueSignalSemaphoresKHR, cl_int, semaphores_enqueue, (SEMAPHORE_PARAMETERS), \
      (queue, count, semaphores, values, wait_count, waits, event))
/* clang-format on */

#define SEMAPHORE_PARAMETERS                                                           \
    cl_command_queue queue, cl_uint count, const void *semaphores, const void *values, \
        WAITS_AND_EVENT

/* A semaphore command is no work, but its event may have the handle of one that was. */
static cl_int semaphores_enqueue(cl_int(CL_API_CALL *next)(SEMAPHORE_PARAMETERS),
                                 SEMAPHORE_PARAMETERS)
{
    const cl_int error = next(queue, count, semaphores, values, wait_count, waits, event);
    if (!error && event)
        event_source_set(*event, (struct event_source){0});
    return error;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define DEFINE_COPY(n, name, type, stand_in, parameters, arguments) \
    static type name##_##n parameters                               \
    {                                                               \
        return stand_in(name##_originals[n], UNPACK arguments);     \
    }

#define DEFINE_COPIES(name, ...)                   \
    static void *_Atomic name##_originals[COPIES]; \
    DEFINE_COPY(0, name, __VA_ARGS__)              \
    DEFINE_COPY(1, name, __VA_ARGS__)              \
    DEFINE_COPY(2, name, __VA_ARGS__)              \
    DEFINE_COPY(3, name, __VA_ARGS__)

#define DEFINE_TRANSFER(name, is_blocking, bytes, parameters, arguments)                 \
    static __attribute__((noinline)) cl_int name##_timed(                                \
        cl_int(CL_API_CALL *next)(cl_command_queue, UNPACK parameters, WAITS_AND_EVENT), \
        cl_command_queue queue, UNPACK parameters, WAITS_AND_EVENT)                      \
    {                                                                                    \
        TRANSFER_BODY(#name, next, is_blocking, bytes, UNPACK arguments);                \
    }                                                                                    \
    DEFINE_COPIES(name, cl_int, name##_timed,                                            \
                  (cl_command_queue queue, UNPACK parameters, WAITS_AND_EVENT),          \
                  (queue, UNPACK arguments, wait_count, waits, event))
/* NOLINTEND(bugprone-macro-parentheses) */

TRANSFERS(DEFINE_TRANSFER)
OTHERS(DEFINE_COPIES)

static const struct extension_hook {
    const char *name;
    void *_Atomic *originals;
    void *hooks[COPIES];
} extensions[] = {
#define ROW(name, ...) {#name, name##_originals, {name##_0, name##_1, name##_2, name##_3}},
    TRANSFERS(ROW) OTHERS(ROW)};

/* NULL if the function is unknown, or if other platforms have taken all copies of its hook. */
static void *hook_for(const char *name, void *original)
{
    const struct extension_hook *const end = extensions + sizeof extensions / sizeof *extensions;
    const struct extension_hook *extension = extensions;
    while (extension < end && strcmp(name, extension->name) != 0)
        extension++;
    for (size_t copy = 0; extension < end && copy < COPIES; copy++) {
        void *taken = NULL;
        if (atomic_compare_exchange_strong(&extension->originals[copy], &taken, original) ||
            taken == original)
            return extension->hooks[copy];
    }
    return NULL;
}

/* For these a loader may answer with its own function, which leads to the table's hook. */
static struct {
    const char *name;
    void *function; /* NULL: unknown, as the loader has an unusual name */
} loader_functions[] = {
#define NAME(name, ...) {#name, NULL},
    SHARING_IN_TABLE(NAME)};

#define LOADER_FUNCTION_COUNT (sizeof loader_functions / sizeof *loader_functions)

static bool leads_to_table(const char *name, const void *function)
{
    for (size_t i = 0; i < LOADER_FUNCTION_COUNT; i++) {
        if (strcmp(name, loader_functions[i].name) == 0)
            return !loader_functions[i].function || function == loader_functions[i].function;
    }
    return false;
}

static bool unknown_enqueue_count(void *queue, const char *name)
{
    (void)queue, (void)name;
    if (!session_is_recording() || !frame_is_detailed(0))
        return false;
    loss_count(LOSS_UNKNOWN_COMMAND, 1);
    return true;
}

static void *hooked(const char *name, void *original)
{
    if (!original || leads_to_table(name, original))
        return original;
    void *hook = hook_for(name, original);
    const bool is_unknown_enqueue = !hook && strstr(name, "clEnqueue") == name;
    /* A command buffer's event may be that of its last command alone. A program that looks each
     * function up as it needs it may be in a zone by the enqueue. */
    if (is_unknown_enqueue || strcmp(name, "clCreateCommandBufferKHR") == 0 ||
        strcmp(name, "clEnqueueCommandBufferKHR") == 0)
        some_work_is_untimed = true;
    if (is_unknown_enqueue)
        return (void *)unknown_command_watch(name, (os_function)original, unknown_enqueue_count);
    return hook ? hook : original;
}

static void *hook_clGetExtensionFunctionAddress(const char *name)
{
    return hooked(name, driver.clGetExtensionFunctionAddress(name));
}

static void *hook_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                           const char *name)
{
    return hooked(name, driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void hook_extensions(cl_icd_dispatch *table)
{
    for (size_t i = 0; i < LOADER_FUNCTION_COUNT; i++)
        loader_functions[i].function =
            (void *)os_loaded_function("libOpenCL.so.1", loader_functions[i].name);
    HOOK(table, clGetExtensionFunctionAddress);
    HOOK(table, clGetExtensionFunctionAddressForPlatform);
}
