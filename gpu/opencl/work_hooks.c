/* The hooks that run kernels, and read, write, copy, fill, map or move memory. */
#include "gpu/opencl/work_hooks.h"

#include "cpu/definitions.h"
#include "gpu/opencl/kernels.h"
#include "gpu/opencl/profiling.h"

static void describe_kernel(struct enqueue *call, cl_kernel kernel, cl_uint dimensions,
                            const size_t *global, const size_t *local)
{
    static struct fixed_name global_keys[] = {{"global_x", 0}, {"global_y", 0}, {"global_z", 0}};
    static struct fixed_name local_keys[] = {{"local_x", 0}, {"local_y", 0}, {"local_z", 0}};
    const struct kernel_identity identity = kernel_identify(kernel);
    call->enqueued.zone.scope = SCOPE_KERNEL;
    call->enqueued.zone.name = identity.name;
    /* First, so that the arguments are written with their types from the start. */
    if (identity.shader)
        call->arguments[call->enqueued.zone.argument_count++] =
            zone_argument_shader(identity.shader);
    call->enqueued.command.may_have_children = has_queue_on_device;
    for (cl_uint i = 0; i < dimensions && i < 3; i++)
        enqueue_add_argument(call, fixed_name_id(&global_keys[i]), global ? global[i] : 0);
    for (cl_uint i = 0; local && i < dimensions && i < 3; i++)
        enqueue_add_argument(call, fixed_name_id(&local_keys[i]), local[i]);
}

static cl_int hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                          cl_uint dimensions, const size_t *offset,
                                          const size_t *global, const size_t *local,
                                          WAITS_AND_EVENT)
{
    ENQUEUE_BEGIN(call, "clEnqueueNDRangeKernel", queue);
    cl_int error = driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 PASS_WAITS_AND_EVENT(call));
    if (enqueue_returned(&call, error))
        describe_kernel(&call, kernel, dimensions, global, local);
    return enqueue_end(&call);
}

static cl_int hook_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAITS_AND_EVENT)
{
    static const size_t one = 1;
    ENQUEUE_BEGIN(call, "clEnqueueTask", queue);
    if (enqueue_returned(&call, driver.clEnqueueTask(queue, kernel, PASS_WAITS_AND_EVENT(call))))
        describe_kernel(&call, kernel, 1, &one, &one);
    return enqueue_end(&call);
}

static cl_int hook_clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK *run)(void *),
                                         void *arguments, size_t size, cl_uint object_count,
                                         const cl_mem *objects, const void **places,
                                         WAITS_AND_EVENT)
{
    ENQUEUE_BEGIN(call, "clEnqueueNativeKernel", queue);
    cl_int error = driver.clEnqueueNativeKernel(queue, run, arguments, size, object_count, objects,
                                                places, PASS_WAITS_AND_EVENT(call));
    if (enqueue_returned(&call, error))
        call.enqueued.zone.scope = SCOPE_KERNEL;
    return enqueue_end(&call);
}

static uint64_t box_bytes(const size_t *region)
{
    return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel_size;
    if (driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, NULL))
        return UNKNOWN_SIZE;
    return box_bytes(region) * pixel_size;
}

void transfer_add_bytes(struct enqueue *call, uint64_t bytes)
{
    if (bytes != UNKNOWN_SIZE)
        enqueue_add_argument(call, FIXED_NAME("bytes"), bytes);
}

/* clang-format off */
#define TRANSFERS(X) \
    X(clEnqueueReadBuffer, blocking, size, \
      (cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void *host), \
      (buffer, blocking, offset, size, host)) \
    X(clEnqueueWriteBuffer, blocking, size, \
      (cl_mem buffer, cl_bool blocking, size_t offset, size_t size, const void *host), \
      (buffer, blocking, offset, size, host)) \
    X(clEnqueueCopyBuffer, false, size, \
      (cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size), \
      (from, to, from_offset, to_offset, size)) \
    X(clEnqueueFillBuffer, false, size, \
      (cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size), \
      (buffer, pattern, pattern_size, offset, size)) \
    X(clEnqueueReadBufferRect, blocking, box_bytes(region), \
      (cl_mem buffer, cl_bool blocking, const size_t *origin, const size_t *host_origin, \
       const size_t *region, size_t row, size_t slice, size_t host_row, size_t host_slice, \
       void *host), \
      (buffer, blocking, origin, host_origin, region, row, slice, host_row, host_slice, host)) \
    X(clEnqueueWriteBufferRect, blocking, box_bytes(region), \
      (cl_mem buffer, cl_bool blocking, const size_t *origin, const size_t *host_origin, \
       const size_t *region, size_t row, size_t slice, size_t host_row, size_t host_slice, \
       const void *host), \
      (buffer, blocking, origin, host_origin, region, row, slice, host_row, host_slice, host)) \
    X(clEnqueueCopyBufferRect, false, box_bytes(region), \
      (cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin, \
       const size_t *region, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice), \
      (from, to, from_origin, to_origin, region, from_row, from_slice, to_row, to_slice)) \
    X(clEnqueueReadImage, blocking, image_bytes(image, region), \
      (cl_mem image, cl_bool blocking, const size_t *origin, const size_t *region, size_t row, \
       size_t slice, void *host), \
      (image, blocking, origin, region, row, slice, host)) \
    X(clEnqueueWriteImage, blocking, image_bytes(image, region), \
      (cl_mem image, cl_bool blocking, const size_t *origin, const size_t *region, size_t row, \
       size_t slice, const void *host), \
      (image, blocking, origin, region, row, slice, host)) \
    X(clEnqueueCopyImage, false, image_bytes(from, region), \
      (cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin, \
       const size_t *region), \
      (from, to, from_origin, to_origin, region)) \
    X(clEnqueueFillImage, false, image_bytes(image, region), \
      (cl_mem image, const void *color, const size_t *origin, const size_t *region), \
      (image, color, origin, region)) \
    X(clEnqueueCopyImageToBuffer, false, image_bytes(image, region), \
      (cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region, size_t offset), \
      (image, buffer, origin, region, offset)) \
    X(clEnqueueCopyBufferToImage, false, image_bytes(image, region), \
      (cl_mem buffer, cl_mem image, size_t offset, const size_t *origin, const size_t *region), \
      (buffer, image, offset, origin, region)) \
    X(clEnqueueUnmapMemObject, false, UNKNOWN_SIZE, (cl_mem object, void *host), (object, host)) \
    X(clEnqueueMigrateMemObjects, false, UNKNOWN_SIZE, \
      (cl_uint count, const cl_mem *objects, cl_mem_migration_flags flags), \
      (count, objects, flags)) \
    MEMCPY(X, clEnqueueSVMMemcpy) \
    FILL(X, clEnqueueSVMMemFill) \
    SVM_MAP(X, clEnqueueSVMMap) \
    X(clEnqueueSVMUnmap, false, UNKNOWN_SIZE, (void *pointer), (pointer)) \
    X(clEnqueueSVMMigrateMem, false, UNKNOWN_SIZE, \
      (cl_uint count, const void **pointers, const size_t *sizes, cl_mem_migration_flags flags), \
      (count, pointers, sizes, flags)) \
    X(clEnqueueSVMFree, false, UNKNOWN_SIZE, \
      (cl_uint count, void **pointers, \
       void(CL_CALLBACK *release)(cl_command_queue, cl_uint, void **, void *), void *data), \
      (count, pointers, release, data)) \
    SHARING_IN_TABLE(X)
/* clang-format on */

#define DEFINE_HOOK(name, is_blocking, bytes, parameters, arguments)                      \
    static cl_int hook_##name(cl_command_queue queue, UNPACK parameters, WAITS_AND_EVENT) \
    {                                                                                     \
        TRANSFER_BODY(#name, driver.name, is_blocking, bytes, UNPACK arguments);          \
    }

TRANSFERS(DEFINE_HOOK)

static void *end_map(struct enqueue *call, void *mapping, cl_int *error)
{
    cl_int code = enqueue_end(call);
    if (error)
        *error = code;
    return mapping;
}

static void *hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     cl_map_flags flags, size_t offset, size_t size,
                                     WAITS_AND_EVENT, cl_int *error)
{
    ENQUEUE_BEGIN(call, "clEnqueueMapBuffer", queue);
    enqueue_set_blocking(&call, blocking);
    cl_int code = CL_SUCCESS;
    void *mapping = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                              PASS_WAITS_AND_EVENT(call), &code);
    if (enqueue_returned(&call, code))
        transfer_add_bytes(&call, size);
    return end_map(&call, mapping, error);
}

static void *hook_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                    cl_map_flags flags, const size_t *origin, const size_t *region,
                                    size_t *row, size_t *slice, WAITS_AND_EVENT, cl_int *error)
{
    ENQUEUE_BEGIN(call, "clEnqueueMapImage", queue);
    enqueue_set_blocking(&call, blocking);
    cl_int code = CL_SUCCESS;
    void *mapping = driver.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row,
                                             slice, PASS_WAITS_AND_EVENT(call), &code);
    if (enqueue_returned(&call, code))
        transfer_add_bytes(&call, image_bytes(image, region));
    return end_map(&call, mapping, error);
}

void hook_work(cl_icd_dispatch *table)
{
    HOOK(table, clEnqueueNDRangeKernel);
    HOOK(table, clEnqueueTask);
    HOOK(table, clEnqueueNativeKernel);
#define INSTALL_HOOK(name, ...) HOOK(table, name);
    TRANSFERS(INSTALL_HOOK)
    HOOK(table, clEnqueueMapBuffer);
    HOOK(table, clEnqueueMapImage);
}
