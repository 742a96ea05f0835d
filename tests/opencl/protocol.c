/* The layer's side of the loader's protocol, with loaders older and newer than its headers. */
#include "gpu/opencl/api.h"
#include "tests/support/command.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *layer_path(void)
{
    return path_in_build("lib/libgpuzone-opencl.so");
}

static void *layer_function(const char *name)
{
    void *library = dlopen(layer_path(), RTLD_NOW);
    assert_non_null(library);
    void *function = dlsym(library, name);
    assert_non_null(function);
    return function;
}

static void only_the_entry_points_are_exported(void **state)
{
    (void)state;
    const char *symbols = run_program("nm", "--dynamic", "--defined-only", layer_path()).out;
    assert_int_equal(count_occurrences(symbols, " T "), 4);
    assert_contains(symbols, " T clGetLayerInfo");
    assert_contains(symbols, " T clInitLayer\n");
    assert_contains(symbols, " T clInitLayerWithProperties");
    assert_contains(symbols, " T clDeinitLayer");
}

static void questions_are_answered_within_their_size(void **state)
{
    (void)state;
    pfn_clGetLayerInfo ask = layer_function("clGetLayerInfo");
    cl_layer_api_version version = 0;
    char name[8];
    size_t size = 0;
    assert_int_equal(ask(CL_LAYER_API_VERSION, sizeof version, &version, NULL), CL_SUCCESS);
    assert_int_equal(version, CL_LAYER_API_VERSION_100);
    assert_int_equal(ask(CL_LAYER_NAME, 0, NULL, &size), CL_SUCCESS);
    assert_int_equal(size, sizeof name);
    assert_int_equal(ask(CL_LAYER_NAME, size - 1, name, NULL), CL_INVALID_VALUE);
    assert_int_equal(ask(CL_LAYER_NAME, size, name, NULL), CL_SUCCESS);
    assert_string_equal(name, "gpuzone");
    assert_int_equal(ask(1, size, name, NULL), CL_INVALID_VALUE);
}

/* The loader's table ends at a page that cannot be read. Its entries are never called. */
static const cl_icd_dispatch *init_with(cl_uint offered, cl_uint expected)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    memset(pages, 0x10, page);
    const cl_icd_dispatch *table = NULL;
    cl_uint count = 0;
    pfn_clInitLayer init = layer_function("clInitLayer");
    assert_int_equal(
        init(offered, (void *)(pages + page - offered * sizeof(void *)), &count, &table),
        CL_SUCCESS);
    assert_int_equal(count, expected);
    assert_int_equal(init(offered, NULL, &count, &table), CL_INVALID_VALUE);
    munmap(pages, 2 * page);
    return table;
}

static void tables_of_any_length_are_respected(void **state)
{
    (void)state;
    const cl_uint version_1_2 =
        offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties) / sizeof(void *);
    const cl_icd_dispatch *table = init_with(3, 3);
    assert_null(table->clEnqueueNDRangeKernel);

    table = init_with(version_1_2, version_1_2);
    assert_ptr_not_equal(table->clEnqueueNDRangeKernel, table->clGetPlatformIDs);
    assert_ptr_equal(table->clSetKernelArg, table->clGetPlatformIDs);
    assert_null(table->clEnqueueSVMMemcpy);

    table = init_with(DISPATCH_ENTRIES + 50, DISPATCH_ENTRIES);
    assert_ptr_not_equal(table->clEnqueueNDRangeKernel, table->clGetPlatformIDs);
}

static void unknown_properties_are_refused(void **state)
{
    (void)state;
    static const cl_icd_dispatch target;
    const cl_icd_dispatch *table = NULL;
    cl_uint count = 0;
    __typeof__(&clInitLayerWithProperties) init = layer_function("clInitLayerWithProperties");
    assert_int_equal(init(3, &target, &count, &table, (cl_properties[]){1, 1, 0}),
                     CL_INVALID_PROPERTY);
    assert_null(table);
    assert_int_equal(init(3, &target, &count, &table, (cl_properties[]){0}), CL_SUCCESS);
    assert_int_equal(count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_entry_points_are_exported),
        cmocka_unit_test(questions_are_answered_within_their_size),
        cmocka_unit_test(tables_of_any_length_are_respected),
        cmocka_unit_test(unknown_properties_are_refused),
    };
    unsetenv("GPUZONE_DISABLE");
    unsetenv("GPUZONE_API");
    setenv("GPUZONE", "1", true);
    setenv("GPUZONE_OUTPUT", scratch_path("trace.gpuz"), true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
