/* What is known of each program: its code, and how it was built. Any thread. */
#ifndef GPUZONE_GPU_OPENCL_PROGRAMS_H
#define GPUZONE_GPU_OPENCL_PROGRAMS_H

#include "base/array.h"
#include "cpu/losses.h"
#include "gpu/opencl/driver.h"
#include "gpu/shaders.h"
#include "gpu/spirv.h"

struct program_code {
    uint32_t kept; /* from code_keep() */
    const char *format;
};

/* Under programs_lock(). */
struct opencl_program {
    cl_program handle;
    unsigned references; /* the program's own, and one for each kernel and each build under way */
    unsigned kernel_count;

    uint64_t code_hash;
    ARRAY(struct program_code) code; /* only with settings.shaders */
    size_t own_code_count;           /* the rest is that of the headers of its last compile */
    struct spirv_module *module;
    ARRAY(struct spirv_value) values;
    char *input_options; /* of the compiles, if it was linked */
    int64_t input_ns;

    /* The last build. */
    uint64_t hash;                    /* of the code, the headers, the options and the values */
    char *options;                    /* with the values */
    int64_t start_ns, end_ns;         /* 0: not yet */
    ARRAY(struct shader *) described; /* its kernels so far */
    struct program_code binary;       /* if that is text */
    bool has_read_binary;
};

/* Counts a loss for NULL. */
static inline void *checked(void *memory)
{
    if (!memory)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    return memory;
}

void programs_lock(void);
void programs_unlock(void);

/* These four must not have the lock. The first two give a reference, or NULL if out of memory. */
struct opencl_program *program_create(void);
struct opencl_program *program_hold(cl_program handle);
void program_release(struct opencl_program *program);

/* The answer to a clGetProgramInfo(), and a zero, to be freed. NULL if there is none. */
void *program_ask(cl_program handle, cl_program_info question, size_t *size);

/* The rest need the lock. */

struct opencl_program *program_find(cl_program handle);
void program_drop(struct opencl_program *program); /* as program_release() */

/* Gives it the handle, unless it has one, and with that the reference of OpenCL's caller. */
void program_enlist(struct opencl_program *program, cl_program handle);
void program_add_code(struct opencl_program *program, const struct program_code *code,
                      size_t count);

/* The shader of one of its kernels. */
struct shader *program_define_kernel(const struct opencl_program *program,
                                     const struct name_entry *name);

static inline int64_t program_build_ns(const struct opencl_program *program)
{
    return program->input_ns + (program->end_ns ? program->end_ns - program->start_ns : 0);
}

void hook_programs(cl_icd_dispatch *table);

#endif
