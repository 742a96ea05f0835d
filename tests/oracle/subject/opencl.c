/* The OpenCL back end: a kernel for each pass, timed by its events. */
#include "tests/oracle/subject/back_end.h"

#include "tests/opencl/device.h"

#include <gpuzone/gpu.h>

#define CL(call) NEED((call) == CL_SUCCESS)

enum { MAX_LAUNCHES = 12000 };

/* The names are those of pass_names. A kernel is one work item, so it keeps to one core. */
static const char *source = "#define PASS(name) kernel void name(global float *out, uint rounds) {"
                            "    float value = *out;"
                            "    for (ulong i = 0; i < 1000ul * rounds; i++)"
                            "        value = value * 0.37f + 0.11f;"
                            "    *out = value; }\n"
                            "PASS(shadows) PASS(geometry) PASS(lighting) PASS(bloom) PASS(tonemap)"
                            "PASS(bake)";

struct queue {
    cl_command_queue handle;
    cl_mem buffer;
};

static struct {
    cl_device_id device;
    cl_context context;
    cl_program program;
    struct queue main, background;
    cl_kernel kernels[MAX_PASSES], background_kernel;
    struct launch {
        struct pass pass;
        cl_event event;
        int64_t enqueued_ns; /* just after */
    } launches[MAX_LAUNCHES];
    unsigned launch_count;
    cl_event fences[MAX_FRAMES]; /* each is a launch's */
} state;

static cl_program program_build(const unsigned *frame)
{
    cl_program program = clCreateProgramWithSource(state.context, 1, &source, NULL, NULL);
    int64_t start_ns = now_ns();
    CL(clBuildProgram(program, 1, &state.device, NULL, NULL, NULL));
    if (frame)
        ledger_note(PLANTED, *frame, "clBuildProgram", start_ns);
    return program;
}

static struct queue queue_create(void)
{
    float zero = 0;
    return (struct queue){
        clCreateCommandQueue(state.context, state.device, CL_QUEUE_PROFILING_ENABLE, NULL),
        clCreateBuffer(state.context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL)};
}

static void queue_destroy(const struct queue *queue)
{
    CL(clReleaseMemObject(queue->buffer));
    CL(clReleaseCommandQueue(queue->handle));
}

static void launch(const struct queue *queue, cl_kernel kernel, uint32_t rounds, cl_event *event)
{
    const size_t one = 1;
    CL(clSetKernelArg(kernel, 0, sizeof queue->buffer, &queue->buffer));
    CL(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    CL(clEnqueueNDRangeKernel(queue->handle, kernel, 1, NULL, &one, &one, 0, NULL, event));
}

static void background_job(uint32_t rounds)
{
    launch(&state.background, state.background_kernel, rounds, NULL);
    CL(clFinish(state.background.handle));
}

static void open_opencl(void)
{
    NEED(state.device = device_choose().device);
    NEED(state.context = clCreateContext(NULL, 1, &state.device, NULL, NULL, NULL));
    state.program = program_build(NULL);
    state.main = queue_create();
    for (unsigned i = 0; i < plan.passes; i++)
        state.kernels[i] = clCreateKernel(state.program, pass_names[i], NULL);
    if (plan.background_queue) {
        state.background = queue_create();
        state.background_kernel = clCreateKernel(state.program, "bake", NULL);
        background_job(1); /* PoCL compiles a kernel when it first runs */
    }
}

static void close_opencl(void)
{
    if (plan.background_queue) {
        CL(clReleaseKernel(state.background_kernel));
        queue_destroy(&state.background);
    }
    for (unsigned i = 0; i < plan.passes; i++)
        CL(clReleaseKernel(state.kernels[i]));
    queue_destroy(&state.main);
    CL(clReleaseProgram(state.program));
    CL(clReleaseContext(state.context));
}

static void label_begin(const char *name)
{
    gpu_zone_begin(state.main.handle, name);
}

static void label_end(void)
{
    gpu_zone_end(state.main.handle);
}

static void launch_pass(struct pass pass)
{
    for (unsigned i = 0; i < pass.repeats; i++) {
        NEED(state.launch_count < MAX_LAUNCHES);
        struct launch *last = &state.launches[state.launch_count++];
        launch(&state.main, state.kernels[pass.index], pass.rounds, &last->event);
        last->pass = pass;
        last->enqueued_ns = now_ns();
    }
}

static void flush(void)
{
    CL(clFlush(state.main.handle));
}

static void fence(unsigned frame)
{
    state.fences[frame] = state.launches[state.launch_count - 1].event;
    flush();
}

static bool is_done(unsigned frame)
{
    cl_int status;
    CL(clGetEventInfo(state.fences[frame], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                      &status, NULL));
    return status == CL_COMPLETE;
}

static void wait_for_frame(unsigned frame)
{
    CL(clWaitForEvents(1, &state.fences[frame]));
}

static int64_t stall(void)
{
    int64_t call_ns = now_ns();
    float value;
    if (plan.reads_back)
        CL(clEnqueueReadBuffer(state.main.handle, state.main.buffer, CL_TRUE, 0, sizeof value,
                               &value, 0, NULL, NULL));
    else
        CL(clFinish(state.main.handle));
    return call_ns;
}

static int64_t event_time(cl_event event, cl_profiling_info which)
{
    cl_ulong ns;
    CL(clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL));
    return (int64_t)ns;
}

static void finish(void)
{
    CL(clFinish(state.main.handle));
    const struct launch *end = state.launches + state.launch_count;
    /* A launch is queued before its call returns, so the least gap is the nearest to the offset. */
    int64_t offset_ns = INT64_MAX;
    for (const struct launch *each = state.launches; each < end; each++) {
        int64_t gap_ns = each->enqueued_ns - event_time(each->event, CL_PROFILING_COMMAND_QUEUED);
        offset_ns = gap_ns < offset_ns ? gap_ns : offset_ns;
    }
    for (const struct launch *each = state.launches; each < end; each++) {
        ledger_add((struct span){ON_GPU, each->pass.frame, pass_names[each->pass.index],
                                 event_time(each->event, CL_PROFILING_COMMAND_START) + offset_ns,
                                 event_time(each->event, CL_PROFILING_COMMAND_END) + offset_ns});
        CL(clReleaseEvent(each->event));
    }
    state.launch_count = 0;
}

static void compile(const unsigned *frame)
{
    CL(clReleaseProgram(program_build(frame)));
}

const struct back_end opencl_back_end = {.open = open_opencl,
                                         .close = close_opencl,
                                         .label_begin = label_begin,
                                         .label_end = label_end,
                                         .pass = launch_pass,
                                         .flush = flush,
                                         .fence = fence,
                                         .is_done = is_done,
                                         .wait = wait_for_frame,
                                         .stall = stall,
                                         .finish = finish,
                                         .compile = compile,
                                         .background_job = background_job};
