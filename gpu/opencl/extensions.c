/* Hooks for extension functions, which bypass the loader's table: the program looks them up, and
 * each platform has its own. */
#include "cpu/notice.h"
#include "gpu/opencl/command_buffers.h"
#include "gpu/opencl/hooks.h"
#include "gpu/opencl/profiling.h"

/* A hook cannot always tell the platform from its arguments, so there is a copy for each. */
#define EACH_COPY(X) X(0) X(1) X(2) X(3)
#define COPIES 4

/* Some versions of the headers lack these. */
typedef cl_int(CL_API_CALL *memory_copier)(cl_command_queue queue, cl_bool blocking, void *to,
                                           const void *from, size_t size, WAITS_AND_EVENT);
typedef cl_int(CL_API_CALL *memory_filler)(cl_command_queue queue, void *to, const void *pattern,
                                           size_t pattern_size, size_t size, WAITS_AND_EVENT);

enum extension {
    CREATE_QUEUE,
    CREATE_BUFFER,
    REMAP_BUFFER,
    ENQUEUE_BUFFER,
    COPY_MEMORY,
    FILL_MEMORY,
    EXTENSION_COUNT
};

static void *_Atomic originals[EXTENSION_COUNT][COPIES];

static cl_int copy_memory(memory_copier copy, cl_command_queue queue, cl_bool blocking, void *to,
                          const void *from, size_t size, WAITS_AND_EVENT)
{
    ENQUEUE_BEGIN(call, "clEnqueueMemcpyINTEL", queue);
    call.blocks = blocking;
    if (enqueue_returned(&call, copy(queue, blocking, to, from, size, PASS_WAITS_AND_EVENT(call))))
        enqueue_add_argument(&call, FIXED_NAME("bytes"), size);
    return enqueue_end(&call);
}

static cl_int fill_memory(memory_filler fill, cl_command_queue queue, void *to, const void *pattern,
                          size_t pattern_size, size_t size, WAITS_AND_EVENT)
{
    ENQUEUE_BEGIN(call, "clEnqueueMemFillINTEL", queue);
    cl_int error = fill(queue, to, pattern, pattern_size, size, PASS_WAITS_AND_EVENT(call));
    if (enqueue_returned(&call, error))
        enqueue_add_argument(&call, FIXED_NAME("bytes"), size);
    return enqueue_end(&call);
}

#define DEFINE_COPY(n)                                                                             \
    static cl_command_queue create_queue_##n(cl_context context, cl_device_id device,              \
                                             const cl_queue_properties *list, cl_int *error)       \
    {                                                                                              \
        return profiling_create_queue(originals[CREATE_QUEUE][n], context, device, list, error);   \
    }                                                                                              \
    static void *create_buffer_##n(CREATE_BUFFER_PARAMETERS)                                       \
    {                                                                                              \
        return command_buffer_create(originals[CREATE_BUFFER][n], queue_count, queues, properties, \
                                     error);                                                       \
    }                                                                                              \
    static void *remap_buffer_##n(REMAP_BUFFER_PARAMETERS)                                         \
    {                                                                                              \
        return command_buffer_remap(originals[REMAP_BUFFER][n], buffer, automatic, queue_count,    \
                                    queues, handle_count, handles, new_handles, error);            \
    }                                                                                              \
    static cl_int enqueue_buffer_##n(ENQUEUE_BUFFER_PARAMETERS)                                    \
    {                                                                                              \
        return command_buffer_enqueue(originals[ENQUEUE_BUFFER][n], queue_count, queues, buffer,   \
                                      wait_count, waits, event);                                   \
    }                                                                                              \
    static cl_int copy_memory_##n(cl_command_queue queue, cl_bool blocking, void *to,              \
                                  const void *from, size_t size, WAITS_AND_EVENT)                  \
    {                                                                                              \
        return copy_memory(originals[COPY_MEMORY][n], queue, blocking, to, from, size, wait_count, \
                           waits, event);                                                          \
    }                                                                                              \
    static cl_int fill_memory_##n(cl_command_queue queue, void *to, const void *pattern,           \
                                  size_t pattern_size, size_t size, WAITS_AND_EVENT)               \
    {                                                                                              \
        return fill_memory(originals[FILL_MEMORY][n], queue, to, pattern, pattern_size, size,      \
                           wait_count, waits, event);                                              \
    }
EACH_COPY(DEFINE_COPY)

#define LIST_COPY(n)                                          \
    {create_queue_##n,   create_buffer_##n, remap_buffer_##n, \
     enqueue_buffer_##n, copy_memory_##n,   fill_memory_##n},
static void *const hooks[COPIES][EXTENSION_COUNT] = {EACH_COPY(LIST_COPY)};

static const char *const names[EXTENSION_COUNT] = {"clCreateCommandQueueWithPropertiesKHR",
                                                   "clCreateCommandBufferKHR",
                                                   "clRemapCommandBufferKHR",
                                                   "clEnqueueCommandBufferKHR",
                                                   "clEnqueueMemcpyINTEL",
                                                   "clEnqueueMemFillINTEL"};

static void *hook_for(enum extension extension, void *original)
{
    static atomic_bool told;
    for (size_t copy = 0; copy < COPIES; copy++) {
        void *taken = NULL;
        if (atomic_compare_exchange_strong(&originals[extension][copy], &taken, original) ||
            taken == original)
            return hooks[copy][extension];
    }
    if (!atomic_exchange(&told, true))
        notice("%s is traced on the first %d platforms only", names[extension], COPIES);
    return original;
}

static atomic_bool hides_work;

bool extensions_hide_work(void)
{
    return hides_work;
}

static void *hooked(const char *name, void *original)
{
    if (!original)
        return NULL;
    enum extension found = 0;
    while (found < EXTENSION_COUNT && strcmp(name, names[found]) != 0)
        found++;
    void *function = found < EXTENSION_COUNT ? hook_for(found, original) : original;
    /* A command buffer's event may be that of its last command alone. A program that looks each
     * function up as it needs it may be in a zone by the enqueue. */
    if (found == CREATE_BUFFER || found == ENQUEUE_BUFFER ||
        (function == original && strstr(name, "clEnqueue") == name))
        hides_work = true;
    return function;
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
    HOOK(table, clGetExtensionFunctionAddress);
    HOOK(table, clGetExtensionFunctionAddressForPlatform);
}
