find_path(GPUZONE_OPENCL_INCLUDE_DIR CL/cl_layer.h)
if(NOT (GPUZONE_OPENCL AND GPUZONE_OPENCL_INCLUDE_DIR))
    message(STATUS "gpuzone: OpenCL is left out; it needs GPUZONE_OPENCL=ON and the OpenCL headers with cl_layer.h")
    target_sources(gpuzone PRIVATE left_out.c)
    return()
endif()

target_sources(gpuzone PRIVATE
    calibration.c collector.c command_buffers.c commands.c driver.c edges.c enqueue.c extensions.c hooks.c
    kernels.c origins.c profiling.c queue.c transfers.c waits.c zones.c)

# For everything that is built against OpenCL, with or without linking its loader.
add_library(gpuzone_opencl_headers INTERFACE)
target_include_directories(gpuzone_opencl_headers SYSTEM INTERFACE ${GPUZONE_OPENCL_INCLUDE_DIR})
target_include_directories(gpuzone SYSTEM PRIVATE ${GPUZONE_OPENCL_INCLUDE_DIR})
