/* Hooks for extension functions, which bypass the loader's table: the program looks them up, and
 * each platform has its own. */
#include "gpu/opencl/extensions.h"

#include "cpu/losses.h"
#include "cpu/session.h"
#include "gpu/handle_map.h"
#include "gpu/opencl/event_sources.h"
#include "gpu/opencl/profiling.h"
#include "gpu/opencl/work_hooks.h"
#include "gpu/unknown_command.h"
#include "os/libraries.h"

/* cl_khr_command_buffer is provisional, so its declarations differ between versions of the headers.
 * Each of its hooks takes the platform's own function first. They keep the errors that our
 * profiling flag would hide: a driver may refuse a queue whose properties differ from those of the
 * buffer's own queue, or lack one that the device requires. Versions of the extension disagree on
 * that, so the driver is asked, with a stand-in for the queue that has no profiling. */
#define CREATE_BUFFER_PARAMETERS \
    cl_uint queue_count, const cl_command_queue *queues, const void *properties, cl_int *error
#define REMAP_BUFFER_PARAMETERS                                                           \
    void *buffer, cl_bool automatic, cl_uint queue_count, const cl_command_queue *queues, \
        cl_uint handle_count, const void *handles, void *new_handles, cl_int *error
#define ENQUEUE_BUFFER_PARAMETERS \
    cl_uint queue_count, cl_command_queue *queues, void *buffer, WAITS_AND_EVENT

typedef void *(CL_API_CALL *buffer_creator)(CREATE_BUFFER_PARAMETERS);
typedef void *(CL_API_CALL *buffer_remapper)(REMAP_BUFFER_PARAMETERS);
typedef cl_int(CL_API_CALL *buffer_enqueuer)(ENQUEUE_BUFFER_PARAMETERS);

#define DEVICE_REQUIRED_QUEUE_PROPERTIES 0x12AA
#define INCOMPATIBLE_COMMAND_QUEUE (-1140)

/* A command buffer's queues, kept since PoCL 3.1 gives garbage when asked for them. This lasts
 * until the buffer's handle is reused. */
struct buffer_queues {
    atomic_bool accepts_other_profiling;
    cl_uint count;
    struct buffer_queue {
        cl_command_queue handle;
        bool hides_profiling;
        bool requires_profiling; /* its device does, for command buffers */
    } items[];
};

static struct handle_node *_Atomic buckets[256];
static struct handle_map buffers = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&buffers.lock)

static bool requires_profiling(cl_command_queue queue)
{
    cl_command_queue_properties required;
    return !driver.clGetDeviceInfo(queue_device(queue), DEVICE_REQUIRED_QUEUE_PROPERTIES,
                                   sizeof required, &required, NULL) &&
           required & CL_QUEUE_PROFILING_ENABLE;
}

static void *remember_queues(void *buffer, cl_uint count, const cl_command_queue *queues)
{
    if (!buffer)
        return NULL;
    free(handle_map_remove(&buffers, 0, (uintptr_t)buffer));
    struct buffer_queues *own = calloc(1, sizeof *own + count * sizeof *own->items);
    if (!own)
        return buffer;
    own->count = count;
    for (cl_uint i = 0; i < count; i++)
        own->items[i] = (struct buffer_queue){queues[i], profiling_is_hidden(queues[i]),
                                              requires_profiling(queues[i])};
    if (!handle_map_add(&buffers, 0, (uintptr_t)buffer, own))
        free(own);
    return buffer;
}

/* A copy of the list in which the queue at `index` is a new one, alike but for having no profiling.
 * NULL if that cannot be made. */
static cl_command_queue *unprofiled_open(cl_uint count, const cl_command_queue *queues,
                                         cl_uint index)
{
    cl_context context;
    cl_command_queue_properties flags;
    cl_command_queue queue = queues[index], *copy = calloc(count, sizeof *copy);
    if (copy &&
        !driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) &&
        !driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL)) {
        memcpy(copy, queues, count * sizeof *copy);
        flags &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        copy[index] = driver.clCreateCommandQueue(context, queue_device(queue), flags, NULL);
        if (copy[index])
            return copy;
    }
    free(copy);
    return NULL;
}

static void unprofiled_close(cl_command_queue *copy, cl_uint index)
{
    driver.clReleaseCommandQueue(copy[index]);
    free(copy);
}

static bool is_creation_refused(buffer_creator create, cl_uint count,
                                const cl_command_queue *queues, cl_uint index,
                                const void *properties)
{
    cl_int(CL_API_CALL * release)(void *buffer) = driver.clGetExtensionFunctionAddressForPlatform(
        device_platform(queue_device(queues[index])), "clReleaseCommandBufferKHR");
    cl_command_queue *copy = release ? unprofiled_open(count, queues, index) : NULL;
    if (!copy)
        return false;
    cl_int error = CL_SUCCESS;
    void *buffer = create(count, copy, properties, &error);
    if (buffer)
        release(buffer);
    unprofiled_close(copy, index);
    return error == INCOMPATIBLE_COMMAND_QUEUE;
}

static void *command_buffer_create(buffer_creator create, CREATE_BUFFER_PARAMETERS)
{
    for (cl_uint i = 0; queues && i < queue_count; i++) {
        if (queue_find(queues[i]) && profiling_is_hidden(queues[i]) &&
            requires_profiling(queues[i]) &&
            is_creation_refused(create, queue_count, queues, i, properties)) {
            if (error)
                *error = INCOMPATIBLE_COMMAND_QUEUE;
            return NULL;
        }
    }
    return remember_queues(create(queue_count, queues, properties, error), queue_count, queues);
}

static void *command_buffer_remap(buffer_remapper remap, REMAP_BUFFER_PARAMETERS)
{
    return remember_queues(
        remap(buffer, automatic, queue_count, queues, handle_count, handles, new_handles, error),
        queue_count, queues);
}

/* Whether the driver might refuse the queue, had we not added profiling. */
static bool is_in_doubt(const struct buffer_queue *own, cl_command_queue queue)
{
    const bool hides = profiling_is_hidden(queue);
    return own->requires_profiling ? hides : hides != own->hides_profiling;
}

/* Tries the enqueue on a queue without profiling. The wait list is invalid, so that nothing
 * runs. */
static bool is_enqueue_refused(buffer_enqueuer enqueue, struct buffer_queues *own,
                               const cl_command_queue *queues, cl_uint index, void *buffer)
{
    cl_command_queue *copy = unprofiled_open(own->count, queues, index);
    if (!copy)
        return false;
    const cl_int error = enqueue(own->count, copy, buffer, 1, NULL, NULL);
    unprofiled_close(copy, index);
    if (error == CL_INVALID_EVENT_WAIT_LIST)
        own->accepts_other_profiling = true;
    return error == INCOMPATIBLE_COMMAND_QUEUE;
}

static bool are_queues_refused(buffer_enqueuer enqueue, cl_uint count,
                               const cl_command_queue *queues, void *buffer)
{
    struct buffer_queues *own = handle_map_find(&buffers, 0, (uintptr_t)buffer);
    if (own && own->count == 1 && !count && !queues) {
        count = 1;
        queues = &own->items[0].handle;
    }
    if (!own || !queues || count != own->count)
        return false;
    for (cl_uint i = 0; i < count && !own->accepts_other_profiling; i++) {
        if (is_in_doubt(&own->items[i], queues[i]) && queue_find(queues[i]) &&
            is_enqueue_refused(enqueue, own, queues, i, buffer))
            return true;
    }
    return false;
}

static cl_int command_buffer_enqueue(buffer_enqueuer enqueue, ENQUEUE_BUFFER_PARAMETERS)
{
    ENQUEUE_BEGIN(call, "clEnqueueCommandBufferKHR", NULL);
    const cl_int error = are_queues_refused(enqueue, queue_count, queues, buffer)
                             ? INCOMPATIBLE_COMMAND_QUEUE
                             : enqueue(queue_count, queues, buffer, PASS_WAITS_AND_EVENT(call));
    if (enqueue_returned(&call, error))
        call.enqueued.zone.scope = SCOPE_COMMAND_BUFFER;
    /* A driver may enqueue its commands one by one, and give the event of the last. */
    call.enqueued.command.call_window.latest_ns = 0;
    return enqueue_end(&call);
}

/* A hook cannot always tell the platform from its arguments, so there is a copy for each. */
#define COPIES 4

/* Every enqueue of the registry that Linux can have, in plain types, since the headers may lack
 * the extension. */
/* clang-format off */
#define TRANSFERS(X) \
    MEMCPY(X, clEnqueueMemcpyINTEL) \
    MEMCPY(X, clEnqueueSVMMemcpyARM) \
    FILL(X, clEnqueueMemFillINTEL) \
    FILL(X, clEnqueueSVMMemFillARM) \
    X(clEnqueueMemsetINTEL, false, size, (void *to, cl_int value, size_t size), (to, value, size)) \
    X(clEnqueueMigrateMemINTEL, false, size, \
      (const void *pointer, size_t size, cl_bitfield flags), (pointer, size, flags)) \
    X(clEnqueueMemAdviseINTEL, false, UNKNOWN_SIZE, \
      (const void *pointer, size_t size, cl_uint advice), (pointer, size, advice)) \
    PIPE(X, clEnqueueReadHostPipeINTEL) \
    PIPE(X, clEnqueueWriteHostPipeINTEL) \
    SVM_MAP(X, clEnqueueSVMMapARM) \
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
    if (!session_is_recording() || session_is_paused() || !frame_is_detailed(0))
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
