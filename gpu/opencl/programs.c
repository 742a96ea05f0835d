/* The hooks that create and release programs. References are counted here too, so that a
 * handle is forgotten before the driver can use it again. */
#include "gpu/opencl/programs.h"

#include "cpu/losses.h"
#include "cpu/settings.h"
#include "format/hash.h"
#include "gpu/handle_map.h"

#include <inttypes.h>
#include <stdio.h>

/* Never held across a call of the driver. */
static os_mutex lock = OS_MUTEX_INIT;
static struct handle_node *_Atomic buckets[256];
static struct handle_map programs = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&lock)

void programs_lock(void)
{
    os_lock(&lock);
}

void programs_unlock(void)
{
    os_unlock(&lock);
}

struct opencl_program *program_find(cl_program handle)
{
    return handle_map_find(&programs, 0, (uintptr_t)handle);
}

void program_drop(struct opencl_program *program)
{
    if (!program || --program->references)
        return;
    if (program_find(program->handle) == program)
        handle_map_remove(&programs, 0, (uintptr_t)program->handle);
    spirv_free(program->module);
    free(program->code.items);
    free(program->values.items);
    free(program->input_options);
    free(program->options);
    free(program->described.items);
    free(program);
}

void program_release(struct opencl_program *program)
{
    os_lock(&lock);
    program_drop(program);
    os_unlock(&lock);
}

void program_enlist(struct opencl_program *program, cl_program handle)
{
    if (!program || !handle || program->handle)
        return;
    program->handle = handle;
    handle_map_remove(&programs, 0, (uintptr_t)handle);
    program->references +=
        checked(handle_map_add(&programs, 0, (uintptr_t)handle, program)) != NULL;
}

struct opencl_program *program_create(void)
{
    struct opencl_program *program = checked(calloc(1, sizeof *program));
    if (program)
        program->references = 1;
    return program;
}

void program_add_code(struct opencl_program *program, const struct program_code *code, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (code[i].kept && !array_push(&program->code, code[i]))
            loss_count(LOSS_OUT_OF_MEMORY, 1);
    }
}

/* A NULL format is a driver's binary, which nobody could read. */
static void code_give(struct opencl_program *program, const char *format, const void *bytes,
                      size_t size)
{
    program->hash = program->code_hash = hash_bytes(program->code_hash, bytes, size);
    if (settings.shaders && format)
        program_add_code(program, &(struct program_code){code_keep(bytes, size), format}, 1);
    program->own_code_count = program->code.count;
}

static void il_give(struct opencl_program *program, const void *il, size_t size)
{
    program->module = spirv_read(il, size);
    code_give(program, program->module ? "spirv" : NULL, il, size);
}

void *program_ask(cl_program handle, cl_program_info question, size_t *size)
{
    *size = 0;
    if (driver.clGetProgramInfo(handle, question, 0, NULL, size) || *size <= 1)
        return NULL;
    char *bytes = checked(calloc(*size + 1, 1));
    if (bytes && driver.clGetProgramInfo(handle, question, *size, bytes, NULL)) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

/* Takes the caller's reference. */
static cl_program created(struct opencl_program *program, cl_program handle)
{
    os_lock(&lock);
    program_enlist(program, handle);
    program_drop(program);
    os_unlock(&lock);
    return handle;
}

/* The driver has joined the strings. */
static cl_program hook_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                 const char **strings, const size_t *lengths,
                                                 cl_int *error)
{
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, error);
    struct opencl_program *program = handle ? program_create() : NULL;
    size_t size;
    char *source = program ? program_ask(handle, CL_PROGRAM_SOURCE, &size) : NULL;
    if (source)
        code_give(program, "opencl_c", source, strlen(source));
    free(source);
    return created(program, handle);
}

static cl_program hook_clCreateProgramWithIL(cl_context context, const void *il, size_t size,
                                             cl_int *error)
{
    cl_program handle = driver.clCreateProgramWithIL(context, il, size, error);
    struct opencl_program *program = handle ? program_create() : NULL;
    if (program)
        il_give(program, il, size);
    return created(program, handle);
}

static cl_program hook_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *error)
{
    cl_program handle =
        driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
    struct opencl_program *program = handle ? program_create() : NULL;
    for (cl_uint i = 0; program && i < count; i++)
        code_give(program, NULL, binaries[i], sizes[i]);
    return created(program, handle);
}

static cl_program hook_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                         const cl_device_id *devices,
                                                         const char *names, cl_int *error)
{
    cl_program handle =
        driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, error);
    return created(handle ? program_create() : NULL, handle);
}

static struct opencl_program *hold_if_known(cl_program handle)
{
    os_lock(&lock);
    struct opencl_program *program = program_find(handle);
    if (program)
        program->references++;
    os_unlock(&lock);
    return program;
}

/* One that is unknown is from clCreateProgramWithILKHR(), which has no hook. */
struct opencl_program *program_hold(cl_program handle)
{
    struct opencl_program *program = hold_if_known(handle);
    if (program || !handle || !(program = program_create()))
        return program;
    size_t size;
    char *il = program_ask(handle, CL_PROGRAM_IL, &size);
    if (il)
        il_give(program, il, size);
    os_lock(&lock);
    program_enlist(program, il && !program_find(handle) ? handle : NULL);
    os_unlock(&lock);
    free(il);
    return program;
}

/* An unknown program is listed first, or the release of this reference would take one of ours. */
static cl_int hook_clRetainProgram(cl_program handle)
{
    program_release(program_hold(handle));
    hold_if_known(handle);
    return driver.clRetainProgram(handle);
}

static cl_int hook_clReleaseProgram(cl_program handle)
{
    os_lock(&lock);
    program_drop(program_find(handle));
    os_unlock(&lock);
    return driver.clReleaseProgram(handle);
}

static cl_int hook_clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size,
                                                      const void *bytes)
{
    const cl_int error = driver.clSetProgramSpecializationConstant(handle, id, size, bytes);
    struct opencl_program *program = error ? NULL : program_hold(handle);
    if (!program)
        return error;
    struct spirv_value value = {id, 0};
    memcpy(&value.bits, bytes, size < sizeof value.bits ? size : sizeof value.bits);
    os_lock(&lock);
    if (!array_push(&program->values, value))
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    program_drop(program);
    os_unlock(&lock);
    return error;
}

struct shader *program_define_kernel(const struct opencl_program *program,
                                     const struct name_entry *name)
{
    char code_hash[16];
    snprintf(code_hash, sizeof code_hash, "%08" PRIx64,
             hash_bytes(program->code_hash, name->bytes, name->size) >> 32);
    return shader_define(&(struct shader_description){
        .hash = hash_bytes(hash_word(program->hash, GPU_API_OPENCL), name->bytes, name->size),
        .api = GPU_API_OPENCL,
        .kind = "kernel",
        .hint = name->bytes,
        .stages = "kernel",
        .entry_points = name->bytes,
        .stage_hashes = code_hash,
        .specialization = program->options,
    });
}

void hook_programs(cl_icd_dispatch *table)
{
    HOOK(table, clCreateProgramWithSource);
    HOOK(table, clCreateProgramWithIL);
    HOOK(table, clCreateProgramWithBinary);
    HOOK(table, clCreateProgramWithBuiltInKernels);
    HOOK(table, clRetainProgram);
    HOOK(table, clReleaseProgram);
    HOOK(table, clSetProgramSpecializationConstant);
}
