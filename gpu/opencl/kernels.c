/* The hooks that create and release kernels. */
#include "gpu/opencl/kernels.h"

#include "cpu/losses.h"
#include "cpu/settings.h"
#include "gpu/handle_map.h"
#include "gpu/opencl/kernel_facts.h"
#include "gpu/opencl/programs.h"
#include "os/clocks.h"

#include <stdio.h>

struct opencl_kernel {
    struct kernel_identity identity;
    struct opencl_program *program;
    atomic_uint references;
};

static struct handle_node *_Atomic buckets[512];
static struct handle_map kernels = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&kernels.lock)

static struct opencl_kernel *find(cl_kernel handle)
{
    return handle_map_find(&kernels, 0, (uintptr_t)handle);
}

static const struct name_entry *name_ask(cl_kernel handle)
{
    size_t size = 0;
    driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    const struct name_entry *name = NULL;
    if (text && !driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, text, NULL))
        name = name_find(text);
    free(text);
    return name;
}

struct kernel_identity kernel_identify(cl_kernel handle)
{
    const struct opencl_kernel *kernel = find(handle);
    if (kernel)
        return kernel->identity;
    const struct name_entry *name = name_ask(handle);
    return (struct kernel_identity){name ? name->id : 0, NULL};
}

static void kernel_free(struct opencl_kernel *kernel)
{
    if (!kernel)
        return;
    programs_lock();
    kernel->program->kernel_count--;
    programs_unlock();
    program_release(kernel->program);
    free(kernel);
}

/* The caller holds the program. */
static void kernel_add(cl_kernel handle, struct opencl_program *program,
                       struct kernel_identity identity)
{
    struct opencl_kernel *kernel = malloc(sizeof *kernel);
    kernel_free(handle_map_remove(&kernels, 0, (uintptr_t)handle));
    if (kernel) {
        *kernel = (struct opencl_kernel){identity, program, 1};
        programs_lock();
        program->references++;
        program->kernel_count++;
        programs_unlock();
    }
    if (!kernel || !handle_map_add(&kernels, 0, (uintptr_t)handle, kernel)) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        kernel_free(kernel);
    }
}

/* With the lock. Some programs create a kernel for each enqueue, which compiles nothing. */
static bool is_first_of_build(struct opencl_program *program, struct shader *shader)
{
    for (size_t i = 0; i < program->described.count; i++) {
        if (program->described.items[i] == shader)
            return false;
    }
    return shader && array_push(&program->described, shader);
}

/* With the lock. */
static void add_code(const struct opencl_program *program, const struct shader *shader)
{
    for (size_t i = 0; i < program->code.count; i++) {
        char part[32];
        snprintf(part, sizeof part, "kernel %zu", i + 1);
        shader_add_code(shader, i ? part : "kernel", program->code.items[i].format,
                        program->code.items[i].kept);
    }
}

/* A driver may leave some of the compiling to the call that creates a kernel, which took `call_ns`.
 */
static void kernel_describe(cl_kernel handle, cl_program program_handle, int64_t start_ns,
                            int64_t call_ns)
{
    const struct name_entry *name = name_ask(handle);
    struct opencl_program *program = name ? program_hold(program_handle) : NULL;
    if (!program)
        return;
    programs_lock();
    struct shader *shader = program_define_kernel(program, name);
    const bool is_first = is_first_of_build(program, shader);
    if (is_first) {
        /* The program may have seen the status of a build whose callback is yet to come. */
        if (program->start_ns && !program->end_ns)
            program->end_ns = start_ns;
        shader_note_name(shader, name->id);
        shader_note_creation(shader, program->start_ns ? program->start_ns : start_ns,
                             program_build_ns(program) + call_ns, SHADER_CACHE_UNKNOWN);
        add_code(program, shader);
    }
    programs_unlock();
    if (is_first)
        kernel_facts_note(handle, program_handle, program, shader);
    kernel_add(handle, program, (struct kernel_identity){name->id, shader});
    program_release(program);
}

static cl_kernel hook_clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    const int64_t start_ns = os_monotonic_ns();
    cl_kernel kernel = driver.clCreateKernel(program, name, error);
    if (kernel)
        kernel_describe(kernel, program, start_ns, os_monotonic_ns() - start_ns);
    return kernel;
}

static cl_int hook_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *made,
                                            cl_uint *count_out)
{
    cl_uint own_count = 0, *count = count_out ? count_out : &own_count;
    const int64_t start_ns = os_monotonic_ns();
    const cl_int error = driver.clCreateKernelsInProgram(program, room, made, count);
    const int64_t call_ns = os_monotonic_ns() - start_ns;
    for (cl_uint i = 0; !error && made && i < *count && i < room; i++)
        kernel_describe(made[i], program, start_ns, call_ns);
    return error;
}

static cl_kernel hook_clCloneKernel(cl_kernel source, cl_int *error)
{
    cl_kernel clone = driver.clCloneKernel(source, error);
    const struct opencl_kernel *kernel = clone ? find(source) : NULL;
    if (kernel)
        kernel_add(clone, kernel->program, kernel->identity);
    return clone;
}

static cl_int hook_clRetainKernel(cl_kernel handle)
{
    struct opencl_kernel *kernel = find(handle);
    if (kernel)
        kernel->references++;
    return driver.clRetainKernel(handle);
}

static cl_int hook_clReleaseKernel(cl_kernel handle)
{
    struct opencl_kernel *kernel = find(handle);
    if (kernel && --kernel->references == 0)
        kernel_free(handle_map_remove(&kernels, 0, (uintptr_t)handle));
    return driver.clReleaseKernel(handle);
}

void hook_kernels(cl_icd_dispatch *table)
{
    HOOK(table, clCreateKernel);
    HOOK(table, clCreateKernelsInProgram);
    HOOK(table, clCloneKernel);
    HOOK(table, clRetainKernel);
    HOOK(table, clReleaseKernel);
}
