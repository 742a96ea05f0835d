/* A question that fails may reach the program's callback for errors. So a device is asked only if
 * the program was built for it, and a vendor's question only where there is its extension. */
#include "gpu/opencl/kernel_facts.h"

#include "cpu/losses.h"
#include "cpu/settings.h"

/* Older headers lack these. */
#define KERNEL_SPILL_MEM_SIZE_INTEL 0x4109
#define KERNEL_MAX_WARP_COUNT_ARM 0x41E9
#define DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM 0x41E4
#define DEVICE_SCHEDULING_WARP_THROTTLING_ARM (1u << 5)

static bool has_extension(cl_device_id device, const char *name)
{
    size_t size = 0;
    driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *list = calloc(size + 1, 1);
    const bool has = list &&
                     !driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, list, NULL) &&
                     strstr(list, name);
    free(list);
    return has;
}

static bool tells_warps(cl_device_id device)
{
    cl_bitfield controls = 0;
    if (has_extension(device, "cl_arm_scheduling_controls"))
        driver.clGetDeviceInfo(device, DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM, sizeof controls,
                               &controls, NULL);
    return controls & DEVICE_SCHEDULING_WARP_THROTTLING_ARM;
}

static void statistics_add(cl_kernel kernel, cl_device_id device, const struct shader *shader,
                           const char *part)
{
    static const struct {
        const char *name;
        cl_kernel_work_group_info question;
        bool is_size; /* a size_t, and otherwise a cl_ulong */
        const char *extension;
    } questions[] = {
        {"CL_KERNEL_PRIVATE_MEM_SIZE", CL_KERNEL_PRIVATE_MEM_SIZE, false, NULL},
        {"CL_KERNEL_LOCAL_MEM_SIZE", CL_KERNEL_LOCAL_MEM_SIZE, false, NULL},
        {"CL_KERNEL_WORK_GROUP_SIZE", CL_KERNEL_WORK_GROUP_SIZE, true, NULL},
        {"CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
         CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, true, NULL},
        {"CL_KERNEL_SPILL_MEM_SIZE_INTEL", KERNEL_SPILL_MEM_SIZE_INTEL, false,
         "cl_intel_required_subgroup_size"},
    };
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        union {
            size_t size;
            cl_ulong number;
        } answer = {0};
        const bool is_size = questions[i].is_size;
        if ((questions[i].extension && !has_extension(device, questions[i].extension)) ||
            driver.clGetKernelWorkGroupInfo(kernel, device, questions[i].question,
                                            is_size ? sizeof answer.size : sizeof answer.number,
                                            &answer, NULL))
            continue;
        shader_add_statistic(
            shader, part, questions[i].name,
            (struct typed_value){VALUE_UINT, .natural = is_size ? answer.size : answer.number});
    }
    cl_uint warps;
    if (tells_warps(device) &&
        !driver.clGetKernelInfo(kernel, KERNEL_MAX_WARP_COUNT_ARM, sizeof warps, &warps, NULL))
        shader_add_statistic(shader, part, "CL_KERNEL_MAX_WARP_COUNT_ARM",
                             (struct typed_value){VALUE_UINT, .natural = warps});
}

static bool is_text(const char *bytes, size_t size)
{
    const size_t length = strlen(bytes);
    for (size_t i = 0; i < length; i++) {
        if ((uint8_t)bytes[i] < ' ' && !strchr("\t\r\n", bytes[i]))
            return false;
    }
    return length && length + 1 >= size;
}

/* That of one of the program's `count` devices. Each gets room, as not all drivers accept NULL. */
static struct program_code binary_read(cl_program handle, size_t count, size_t index)
{
    struct program_code code = {0};
    size_t *sizes = calloc(count, sizeof *sizes);
    char **binaries = calloc(count, sizeof *binaries);
    bool has_room = sizes && binaries;
    const bool has_sizes = has_room && !driver.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES,
                                                                count * sizeof *sizes, sizes, NULL);
    for (size_t i = 0; has_sizes && has_room && i < count; i++)
        has_room = (binaries[i] = calloc(sizes[i] + 1, 1)) != NULL;
    if (!has_room)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    else if (has_sizes &&
             !driver.clGetProgramInfo(handle, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                      binaries, NULL) &&
             is_text(binaries[index], sizes[index]))
        code = (struct program_code){code_keep(binaries[index], strlen(binaries[index])),
                                     strstr(binaries[index], "\n.target ") ? "ptx" : "binary_text"};
    for (size_t i = 0; binaries && i < count; i++)
        free(binaries[i]);
    free(binaries);
    free(sizes);
    return code;
}

static struct program_code binary_of(cl_program handle, struct opencl_program *program,
                                     size_t count, size_t index)
{
    programs_lock();
    struct program_code binary = program->binary;
    const bool is_known = program->has_read_binary;
    programs_unlock();
    if (is_known)
        return binary;
    binary = binary_read(handle, count, index);
    programs_lock();
    program->binary = binary;
    program->has_read_binary = true;
    programs_unlock();
    return binary;
}

static bool is_built_for(cl_program handle, cl_device_id device)
{
    cl_build_status status;
    return !driver.clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                         &status, NULL) &&
           status == CL_BUILD_SUCCESS;
}

static void size_note(cl_kernel kernel, cl_device_id device, struct shader *shader)
{
    size_t size[3];
    if (!driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         sizeof size, size, NULL) &&
        size[0])
        shader_note_workgroup_size(
            shader, (const uint32_t[]){(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]});
}

void kernel_facts_note(cl_kernel kernel, cl_program handle, struct opencl_program *program,
                       struct shader *shader)
{
    size_t size;
    cl_device_id *devices = program_ask(handle, CL_PROGRAM_DEVICES, &size);
    const size_t count = devices ? size / sizeof *devices : 0;
    for (size_t i = 0, built = 0; i < count && (settings.shaders || !built); i++) {
        if (!is_built_for(handle, devices[i]))
            continue;
        const bool is_first = built++ == 0;
        if (is_first)
            size_note(kernel, devices[i], shader);
        if (!settings.shaders)
            break;
        char part[256] = "kernel";
        if (count > 1)
            driver.clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof part - 1, part, NULL);
        statistics_add(kernel, devices[i], shader, part);
        /* PoCL's binary is never text, and asking for it compiles every kernel once more. */
        if (is_first && !device_is_of_platform(devices[i], "Portable Computing Language")) {
            const struct program_code binary = binary_of(handle, program, count, i);
            shader_add_code(shader, part, binary.format, binary.kept);
        }
    }
    free(devices);
}
