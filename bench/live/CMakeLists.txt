add_executable(live_aged aged.c $<TARGET_OBJECTS:gpuzone_format>)

bench_add(live_age SOURCES age.c LIBRARIES gpuzone_cli_objects)
target_compile_definitions(bench_live_age PRIVATE AGED_PROGRAM="$<TARGET_FILE:live_aged>")
add_dependencies(bench_live_age live_aged)

find_package(Vulkan QUIET)
if(NOT Vulkan_FOUND OR NOT TARGET gpuzone_vulkan_layer OR NOT TARGET gpuzone_opengl_layer
   OR NOT TARGET gpuzone_opencl_layer)
    return()
endif()
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
find_library(OPENCL_LOADER OpenCL REQUIRED)

add_executable(live_subject subject.c ../vulkan/gpu.c ../opencl/work.c
               ${PROJECT_SOURCE_DIR}/samples/opengl/headless.c)
target_link_libraries(live_subject PRIVATE bench_support gpuzone::gpuzone Vulkan::Vulkan OpenGL::OpenGL
                      OpenGL::EGL gpuzone_opencl_headers ${OPENCL_LOADER})

bench_add(live_latency SOURCES latency.c LIBRARIES gpuzone_cli_objects)
target_compile_definitions(bench_live_latency PRIVATE
    COMMAND_PATH="$<TARGET_FILE:gpuzone_cli>" SUBJECT_PROGRAM="$<TARGET_FILE:live_subject>")
add_dependencies(bench_live_latency live_subject gpuzone_cli gpuzone_vulkan_layer gpuzone_opengl_layer
                 gpuzone_opencl_layer)
# The drivers' leaks are not this program's concern.
set_property(TEST bench_live_latency APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
