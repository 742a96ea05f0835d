cmake_minimum_required(VERSION 3.21)
project(gpuzone VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "CPU and GPU work on one calibrated timeline")

option(GPUZONE_BUILD_TOOL "Build the gpuzone command" ${PROJECT_IS_TOP_LEVEL})
option(GPUZONE_BUILD_SAMPLES "Build the samples" OFF)
option(GPUZONE_BUILD_TESTS "Build the tests and benchmarks, with the command and the samples"
       ${PROJECT_IS_TOP_LEVEL})
option(GPUZONE_INSTALL "Have rules for installing the libraries" ${PROJECT_IS_TOP_LEVEL})
option(GPUZONE_VULKAN "Build the Vulkan engine and layer, if their headers are found" ON)
option(GPUZONE_OPENGL "Build the OpenGL engine and layer, if glad is found" ON)
option(GPUZONE_OPENCL "Build the OpenCL engine and layer, if their headers are found" ON)
option(GPUZONE_WERROR "Treat warnings as errors" OFF)
set(GPUZONE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/layout.cmake)
include(cmake/targets.cmake)

add_subdirectory(format)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(layers)
include(cmake/static.cmake)

if(GPUZONE_BUILD_TOOL OR GPUZONE_BUILD_TESTS)
    add_subdirectory(base)
    add_subdirectory(os/command)
    add_subdirectory(calibrate)
    add_subdirectory(trace)
    add_subdirectory(analysis)
    add_subdirectory(cli)
endif()

if(GPUZONE_BUILD_SAMPLES OR GPUZONE_BUILD_TESTS)
    add_subdirectory(samples)
endif()

if(GPUZONE_INSTALL)
    include(cmake/install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/packages.cmake)
    endif()
endif()

if(GPUZONE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(bench)
    add_subdirectory(tests)
endif()
