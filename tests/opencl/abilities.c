/* Prints a word for each thing that the first device, and its loader, can do. OPENCL_LAYERS must
 * name one layer. */
#include "gpu/opencl/api.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;

/* Narrower answers fill the low bytes. */
static void tell_bit(const char *word, cl_device_info name, cl_bitfield bit)
{
    cl_bitfield bits = 0;
    if (!clGetDeviceInfo(device, name, sizeof bits, &bits, NULL) && bits & bit)
        puts(word);
}

int main(void)
{
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 0;
    puts("device");
    char name[256] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strcmp(name, "Portable Computing Language") == 0)
        puts("pocl");
    if (dlopen(getenv("OPENCL_LAYERS"), RTLD_LAZY | RTLD_NOLOAD))
        puts("layers");
    tell_bit("native_kernels", CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL);
    tell_bit("out_of_order", CL_DEVICE_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    tell_bit("images", CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    return 0;
}
