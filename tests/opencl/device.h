/* The device that the tests use: the first GPU of any platform, else the first device. */
#ifndef GPUZONE_TESTS_OPENCL_DEVICE_H
#define GPUZONE_TESTS_OPENCL_DEVICE_H

#include "gpu/opencl/api.h"

enum { MOST_LISTED = 16 };

struct chosen_device {
    cl_platform_id platform;
    cl_device_id device; /* NULL: there is none */
    cl_uint platform_index, device_index;
};

static inline struct chosen_device device_choose(void)
{
    struct chosen_device first = {0};
    cl_platform_id platforms[MOST_LISTED];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_LISTED, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_LISTED; i++) {
        cl_device_id devices[MOST_LISTED];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_LISTED, devices, &count);
        for (cl_uint j = 0; j < count && j < MOST_LISTED; j++) {
            const struct chosen_device each = {platforms[i], devices[j], i, j};
            cl_device_type type = 0;
            clGetDeviceInfo(each.device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
            if (type & CL_DEVICE_TYPE_GPU)
                return each;
            if (!first.device)
                first = each;
        }
    }
    return first;
}

#endif
