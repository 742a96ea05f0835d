find_package(Vulkan QUIET)
if(NOT TARGET gpuzone_vulkan_layer OR NOT Vulkan_FOUND)
    return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)

bench_add(vulkan_zone SOURCES zone.c gpu.c LIBRARIES gpuzone::gpuzone Vulkan::Vulkan)
bench_add_tracy_module(tracy_vulkan SOURCES tracy.cpp LIBRARIES Vulkan::Headers)

add_executable(vulkan_frames frames.c gpu.c)
target_link_libraries(vulkan_frames PRIVATE bench_support Vulkan::Vulkan)
gpuzone_add_shaders(vulkan_frames idle.comp triangle.vert)

bench_add(vulkan_layer SOURCES layer.c)
target_compile_definitions(bench_vulkan_layer PRIVATE
    FRAMES_PROGRAM="$<TARGET_FILE:vulkan_frames>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(bench_vulkan_layer gpuzone_vulkan_layer vulkan_frames)

bench_add(vulkan_memory SOURCES memory.c gpu.c LIBRARIES Vulkan::Vulkan)
add_dependencies(bench_vulkan_memory gpuzone_vulkan_layer)
