# gpu_time_API, which scripts/hardware runs. Their figures say nothing on a software driver, so they
# are not among those of scripts/bench.
add_library(gpu_time STATIC contender.c main.c overhead.c own_clock.c state.c timestamps.c
            turn.c)
target_link_libraries(gpu_time PUBLIC bench_support gpuzone_os_command m)

function(gpu_time_add api)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(gpu_time_${api} ${api}.c ${arg_SOURCES})
    target_link_libraries(gpu_time_${api} PRIVATE gpu_time ${arg_LIBRARIES})
    add_dependencies(gpu_time_${api} gpuzone_${api}_layer gpuzone_cli)
    if(NOT GPUZONE_SANITIZE)
        add_test(NAME gpu_time_${api} COMMAND gpu_time_${api} --quick)
    endif()
endfunction()

find_package(Vulkan QUIET)
if(TARGET gpuzone_vulkan_layer AND Vulkan_FOUND)
    include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
    gpu_time_add(vulkan SOURCES vulkan_device.c vulkan_objects.c LIBRARIES Vulkan::Vulkan)
    gpuzone_add_shaders(gpu_time_vulkan churn.comp churn.frag square.vert)
endif()
if(TARGET gpuzone_opengl_layer)
    find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
    gpu_time_add(opengl SOURCES ${PROJECT_SOURCE_DIR}/samples/opengl/headless.c
                 LIBRARIES OpenGL::OpenGL OpenGL::EGL)
endif()
if(TARGET gpuzone_opencl_layer)
    find_library(OPENCL_LOADER OpenCL REQUIRED)
    gpu_time_add(opencl LIBRARIES gpuzone_opencl_headers ${OPENCL_LOADER})
endif()
