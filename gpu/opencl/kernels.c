/* The hooks that build programs and run kernels. */
#include "gpu/opencl/kernels.h"

#include "cpu/definitions.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/enqueue.h"
#include "gpu/opencl/profiling.h"

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *data);

static cl_int hook_clBuildProgram(cl_program program, cl_uint device_count,
                                  const cl_device_id *devices, const char *options,
                                  build_callback notify, void *data)
{
    cl_int error;
    API_ZONE("clBuildProgram",
             error = driver.clBuildProgram(program, device_count, devices, options, notify, data));
    collector_watch_process();
    return error;
}

static cl_int hook_clCompileProgram(cl_program program, cl_uint device_count,
                                    const cl_device_id *devices, const char *options,
                                    cl_uint header_count, const cl_program *headers,
                                    const char **header_names, build_callback notify, void *data)
{
    cl_int error;
    API_ZONE("clCompileProgram",
             error = driver.clCompileProgram(program, device_count, devices, options, header_count,
                                             headers, header_names, notify, data));
    return error;
}

static cl_program hook_clLinkProgram(cl_context context, cl_uint device_count,
                                     const cl_device_id *devices, const char *options,
                                     cl_uint input_count, const cl_program *inputs,
                                     build_callback notify, void *data, cl_int *error)
{
    cl_program program;
    API_ZONE("clLinkProgram",
             program = driver.clLinkProgram(context, device_count, devices, options, input_count,
                                            inputs, notify, data, error));
    collector_watch_process();
    return program;
}

/* The driver is asked every time: that costs no more than a look-up, and handles are reused. */
static uint32_t kernel_name(cl_kernel kernel)
{
    char text[256];
    if (!driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof text, text, NULL))
        return name_id(text);
    size_t size = 0;
    driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *long_text = calloc(size + 1, 1);
    uint32_t name = 0;
    if (long_text &&
        !driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, long_text, NULL))
        name = name_id(long_text);
    free(long_text);
    return name;
}

static void describe_kernel(struct enqueue *call, cl_kernel kernel, cl_uint dimensions,
                            const size_t *global, const size_t *local)
{
    static struct fixed_name global_keys[] = {{"global_x", 0}, {"global_y", 0}, {"global_z", 0}};
    static struct fixed_name local_keys[] = {{"local_x", 0}, {"local_y", 0}, {"local_z", 0}};
    call->enqueued.zone.scope = SCOPE_KERNEL;
    call->enqueued.zone.name = kernel_name(kernel);
    call->enqueued.command.may_have_children = has_queue_on_device();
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

void hook_kernels(cl_icd_dispatch *table)
{
    HOOK(table, clBuildProgram);
    HOOK(table, clCompileProgram);
    HOOK(table, clLinkProgram);
    HOOK(table, clEnqueueNDRangeKernel);
    HOOK(table, clEnqueueTask);
    HOOK(table, clEnqueueNativeKernel);
}
