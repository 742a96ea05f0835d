/* Kernels as the trace's shaders: their ids, builds, code and statistics. */
#include "tests/opencl/rig.h"

#include <stdlib.h>
#include <string.h>

#define TWO_KERNELS                                                                 \
    "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void one(global int *n)" \
    "{ local volatile int tile[N]; tile[*n & 1] = 1; *n = tile[0]; }"               \
    "kernel void two(global int *n) { *n = N; }"
#define HEADER "int part(void);"
#define CALLER "#include \"part.h\"\nkernel void whole(global int *n) { *n = part(); }"
#define PART "int part(void) { return N; }"

static struct cl_rig rig;

static cl_program from_source(const char *source)
{
    const char *pieces[] = {source, source + 5};
    cl_program program = clCreateProgramWithSource(rig.context, 2, pieces, (size_t[]){5, 0}, NULL);
    REQUIRE(program);
    return program;
}

static cl_program built(cl_program program, const char *options)
{
    CL_OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static void run_and_release(cl_kernel kernel)
{
    clSetKernelArg(kernel, 0, sizeof rig.buffer, &rig.buffer);
    CL_OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseKernel(kernel));
}

static void run_last(cl_program program, const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CL_OK(clReleaseProgram(program));
    run_and_release(kernel);
}

static yajl_val shader_at(const struct run *run, size_t index)
{
    yajl_val zone = timeline_nth(&run->timeline, index, .type = "gpu_zone", .kind = "kernel");
    timeline_each (shader, &run->timeline, .type = "shader", .name = event_string(zone, "name")) {
        if (strcmp(event_string(shader, "shader"), event_string(zone, "args.shader")) == 0)
            return shader;
    }
    test_fail("kernel %zu has no shader", index);
}

static void assert_code(const struct run *run, size_t index, const char *format, size_t size)
{
    yajl_val code = timeline_nth(&run->timeline, index, .type = "shader_code");
    assert_string_equal(event_string(code, "format"), format);
    assert_int_equal(event_integer(code, "size"), size);
}

static int64_t statistic(const struct run *run, const char *name)
{
    return event_integer(timeline_only(&run->timeline, .type = "shader_statistic", .name = name),
                         "value");
}

static void identities(void)
{
    rig = cl_rig_open(0);
    cl_program program = built(from_source(TWO_KERNELS), " -D  N=2");
    run_and_release(clCreateKernel(program, "one", NULL));
    run_and_release(clCreateKernel(program, "two", NULL));
    cl_kernel both[2];
    CL_OK(clCreateKernelsInProgram(program, 2, both, NULL));
    REQUIRE(clBuildProgram(program, 0, NULL, "-DN=9", NULL, NULL) == CL_INVALID_OPERATION);
    CL_OK(clRetainKernel(both[0]));
    CL_OK(clReleaseKernel(both[0]));
    run_and_release(both[0]);
    run_and_release(both[1]);
    CL_OK(clRetainProgram(program));
    run_last(program, "two");
    CL_OK(clReleaseProgram(program));
    /* The driver is free to give out the same handles again. */
    run_last(built(from_source(TWO_KERNELS), "-DN=3"), "two");
    run_last(built(built(from_source(TWO_KERNELS), "-DN=3"), " -D  N=2"), "two");
    cl_rig_close(&rig);
}

static void check_identities(const struct run *run)
{
    yajl_val one = shader_at(run, 0), two = shader_at(run, 1);
    /* Traces of other runs and other builds are compared by it. */
    assert_string_equal(event_string(one, "shader"), "695e173bec97");
    assert_string_equal(event_string(one, "api"), "opencl");
    assert_string_equal(event_string(one, "kind"), "kernel");
    assert_string_equal(event_string(one, "specialization"), "-D N=2");
    assert_string_equal(event_string(one, "workgroup_size"), "1x1x1");
    assert_string_equal(event_string(two, "workgroup_size"), "");
    assert_true((shader_at(run, 2) == one && shader_at(run, 3) == two) ||
                (shader_at(run, 2) == two && shader_at(run, 3) == one));
    assert_ptr_equal(shader_at(run, 4), two);
    assert_string_equal(event_string(shader_at(run, 5), "specialization"), "-DN=3");
    assert_string_equal(event_string(shader_at(run, 5), "stage_hashes"),
                        event_string(two, "stage_hashes"));
    assert_string_not_equal(event_string(one, "stage_hashes"), event_string(two, "stage_hashes"));
    assert_ptr_equal(shader_at(run, 6), two);
    assert_int_equal(event_integer(one, "creation_count"), 1);
    assert_int_equal(event_integer(two, "creation_count"), 2);
    assert_int_equal(event_integer(one, "created_ns"), event_integer(two, "created_ns"));
    assert_int_equal(timeline_count(&run->timeline, .type = "shader"), 3);
    assert_int_equal(timeline_count(&run->timeline, .type = "shader_code"), 0);
    assert_int_equal(timeline_count(&run->timeline, .type = "shader_statistic"), 0);
}

static void statistics(void)
{
    rig = cl_rig_open(0);
    cl_program program = built(from_source(TWO_KERNELS), "-DN=3");
    cl_kernel kernel = clCreateKernel(program, "one", NULL);
    CL_OK(clReleaseProgram(program));
    cl_ulong bytes;
    size_t items;
#define TELL(question, answer)                                                                    \
    CL_OK(                                                                                        \
        clGetKernelWorkGroupInfo(kernel, rig.device, question, sizeof(answer), &(answer), NULL)); \
    child_tell(#question, (int64_t)(answer))
    TELL(CL_KERNEL_PRIVATE_MEM_SIZE, bytes);
    TELL(CL_KERNEL_LOCAL_MEM_SIZE, bytes);
    TELL(CL_KERNEL_WORK_GROUP_SIZE, items);
    TELL(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, items);
    CL_OK(clReleaseKernel(kernel));
    cl_rig_close(&rig);
}

static void check_statistics(const struct run *run)
{
    static const char *const names[] = {"CL_KERNEL_PRIVATE_MEM_SIZE", "CL_KERNEL_LOCAL_MEM_SIZE",
                                        "CL_KERNEL_WORK_GROUP_SIZE",
                                        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(statistic(run, names[i]), run_told(run, names[i], 0));
    assert_code(run, 0, "opencl_c", strlen(TWO_KERNELS));
}

static void check_vendors_statistics(const struct run *run)
{
    assert_int_equal(statistic(run, "CL_KERNEL_SPILL_MEM_SIZE_INTEL"), 96);
    assert_code(run, 1, "ptx", strlen(".version 8.0\n.target sm_90\n"));
}

static void CL_CALLBACK run_in_callback(cl_program program, void *name)
{
    child_tell("called", child_now_ns());
    run_and_release(clCreateKernel(program, name, NULL));
}

static void late_build(void)
{
    rig = cl_rig_open(0);
    cl_program program = from_source(TWO_KERNELS);
    CL_OK(clBuildProgram(program, 0, NULL, "-DN=3", run_in_callback, "two"));
    const int64_t returned_ns = child_now_ns();
    run_last(built(from_source(TWO_KERNELS), " -D  N=2"), "one");
    child_tell("pending", child_now_ns() - returned_ns);
    CL_OK(clUnloadPlatformCompiler(rig.platform));
    CL_OK(clReleaseProgram(program));
    cl_rig_close(&rig);
}

static void check_late_build(const struct run *run)
{
    yajl_val late = shader_at(run, 1);
    assert_string_equal(event_string(late, "specialization"), "-DN=3");
    assert_true(event_integer(late, "creation_ns") >= run_told(run, "pending", 0));
    assert_int_equal(count_occurrences(run->outcome.out, "called"), 1);
}

static void CL_CALLBACK count_call(cl_program program, void *calls)
{
    (void)program;
    ++*(_Atomic int *)calls;
}

static void compile_and_link(void)
{
    rig = cl_rig_open(0);
    cl_program header = from_source(HEADER), inputs[] = {from_source(CALLER), from_source(PART)};
    _Atomic int calls = 0;
    CL_OK(clCompileProgram(inputs[0], 0, NULL, NULL, 1, &header, (const char *[]){"part.h"},
                           count_call, &calls));
    CL_OK(clReleaseProgram(header));
    for (int i = 0; i < 2; i++) {
        CL_OK(
            clCompileProgram(inputs[1], 0, NULL, i ? "-DN=2" : "-DN=1", 0, NULL, NULL, NULL, NULL));
        run_last(clLinkProgram(rig.context, 0, NULL, NULL, 2, inputs, i ? count_call : NULL,
                               i ? &calls : NULL, NULL),
                 "whole");
    }
    REQUIRE(calls == 2);
    CL_OK(clReleaseProgram(inputs[0]));
    CL_OK(clReleaseProgram(inputs[1]));
    cl_rig_close(&rig);
}

static void check_compile_and_link(const struct run *run)
{
    assert_string_equal(event_string(shader_at(run, 0), "specialization"), "-DN=1");
    assert_string_equal(event_string(shader_at(run, 1), "specialization"), "-DN=2");
    assert_string_equal(
        event_string(timeline_nth(&run->timeline, 0, .name = "clLinkProgram"), "args.shader"),
        event_string(shader_at(run, 0), "shader"));
    assert_code(run, 0, "opencl_c", strlen(CALLER));
    assert_code(run, 1, "opencl_c", strlen(HEADER));
    assert_code(run, 2, "opencl_c", strlen(PART));
}

static void binary_and_clone(void)
{
    rig = cl_rig_open(0);
    cl_program program = built(from_source(TWO_KERNELS), "-DN=3");
    size_t size;
    CL_OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CL_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CL_OK(clReleaseProgram(program));
    program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size,
                                        (const unsigned char *[]){binary}, NULL, NULL);
    free(binary);
    cl_kernel kernel = clCreateKernel(built(program, NULL), "two", NULL);
    cl_kernel clone = clCloneKernel(kernel, NULL);
    CL_OK(clReleaseProgram(program));
    run_and_release(kernel);
    run_and_release(clone);
    cl_rig_close(&rig);
}

static void check_binary_and_clone(const struct run *run)
{
    assert_ptr_equal(shader_at(run, 0), shader_at(run, 1));
    assert_int_equal(event_integer(shader_at(run, 0), "creation_count"), 1);
    assert_int_equal(timeline_count(&run->timeline, .type = "shader_code"), 0);
}

/* A header, then OpDecorate %2 SpecId 7; %1 = OpTypeInt 32 0; %2 = OpSpecConstant %1 0. */
static const uint32_t il[] = {0x07230203, 0x10000,      0, 3,  0, 4 << 16 | 71, 2, 1,
                              7,          4 << 16 | 21, 1, 32, 0, 4 << 16 | 50, 1, 2,
                              0};

static void specialized_il(void)
{
    rig = cl_rig_open(0);
    for (cl_uint value = 10; value < 12; value++) {
        cl_program program = clCreateProgramWithIL(rig.context, il, sizeof il, NULL);
        CL_OK(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
        run_last(built(program, "-w"), "from_il");
    }
    cl_rig_close(&rig);
}

static void check_specialized_il(const struct run *run)
{
    assert_string_equal(event_string(shader_at(run, 0), "specialization"), "-w, 7=10");
    assert_string_equal(event_string(shader_at(run, 1), "specialization"), "-w, 7=11");
    assert_code(run, 1, "spirv", sizeof il);
}

/* The layer does not see this program being made, and must count its references all the same. */
static void retained_il(void)
{
    rig = cl_rig_open(0);
    cl_program (*create)(cl_context, const void *, size_t, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clCreateProgramWithILKHR");
    cl_program program = create(rig.context, il, sizeof il, NULL);
    CL_OK(clRetainProgram(program));
    CL_OK(clRetainProgram(program));
    cl_kernel kernel = clCreateKernel(built(program, "-w"), "from_il", NULL);
    CL_OK(clReleaseProgram(program));
    CL_OK(clReleaseProgram(program));
    run_last(program, "from_il");
    run_and_release(kernel);
    cl_rig_close(&rig);
}

static void check_retained_il(const struct run *run)
{
    assert_string_equal(event_string(shader_at(run, 0), "specialization"), "-w");
    assert_ptr_equal(shader_at(run, 0), shader_at(run, 1));
}

static void CL_CALLBACK do_nothing(cl_program program, void *data)
{
    (void)program, (void)data;
}

/* The count of devices has no list. */
static void refused_builds(void)
{
    rig = cl_rig_open(0);
    cl_program program = built(from_source(TWO_KERNELS), "-DN=2");
    REQUIRE(clBuildProgram(program, 1, NULL, "-DN=8", NULL, NULL) == CL_INVALID_VALUE);
    REQUIRE(clBuildProgram(program, 1, NULL, "-DN=9", do_nothing, NULL) == CL_INVALID_VALUE);
    run_last(program, "two");
    run_last(built(from_source(TWO_KERNELS), "-DN=2"), "two");
    cl_rig_close(&rig);
}

static void check_refused_builds(const struct run *run)
{
    assert_string_equal(event_string(shader_at(run, 0), "specialization"), "-DN=2");
    assert_ptr_equal(shader_at(run, 0), shader_at(run, 1));
}

#define KEEP "GPUZONE_SHADERS=1"

static const struct traced_case cases[] = {
    {"a kernel's id is of its code, options and name", identities, check_identities,
     .layers = WITH_LAYER},
    {"a refused build changes nothing", refused_builds, check_refused_builds, .layers = WITH_LAYER},
    {"the statistics are the driver's", statistics, check_statistics, WITH_LAYER,
     .environment = {KEEP}},
    {"a vendor may tell spills and assembly", statistics, check_vendors_statistics, WITH_LAYER,
     .environment = {KEEP, "MOCK_FAULT=compiler"}},
    {"a build lasts until its callback", late_build, check_late_build, WITH_LAYER,
     .environment = {"MOCK_FAULT=late_builds"}},
    {"a link has the code and options of its inputs", compile_and_link, check_compile_and_link,
     WITH_LAYER, .environment = {KEEP, NEEDS("pocl")}},
    {"a binary has no code, and a clone is its kernel", binary_and_clone, check_binary_and_clone,
     WITH_LAYER, .environment = {KEEP, NEEDS("pocl")}},
    {"IL is told apart by its constants", specialized_il, check_specialized_il, WITH_LAYER,
     .environment = {KEEP, "MOCK_FAULT="}},
    {"a program from an extension may be retained", retained_il, check_retained_il, WITH_LAYER,
     .environment = {"MOCK_FAULT="}},
};

OPENCL_MAIN(cases)
