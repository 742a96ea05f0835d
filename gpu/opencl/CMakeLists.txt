find_path(GPUZONE_OPENCL_INCLUDE_DIR CL/cl_layer.h)
if(NOT (GPUZONE_OPENCL AND GPUZONE_OPENCL_INCLUDE_DIR))
    message(STATUS "gpuzone: OpenCL is left out; it needs GPUZONE_OPENCL=ON and the OpenCL headers with cl_layer.h")
    target_sources(gpuzone PRIVATE left_out.c)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/left_out\\.c$")
target_sources(gpuzone PRIVATE ${sources})

# For everything that is built against OpenCL, with or without linking its loader.
add_library(gpuzone_opencl_headers INTERFACE)
target_include_directories(gpuzone_opencl_headers SYSTEM INTERFACE ${GPUZONE_OPENCL_INCLUDE_DIR})
target_include_directories(gpuzone SYSTEM PRIVATE ${GPUZONE_OPENCL_INCLUDE_DIR})
