add_library(test_shader_scene STATIC scene.c)
target_link_libraries(test_shader_scene PUBLIC test_support test_builder)

foreach(name IN ITEMS listing figures dump diff)
    gpuzone_add_test(shaders_${name} SOURCES test_${name}.c LIBRARIES test_shader_scene)
endforeach()

if(NOT TARGET gpuzone_vulkan_layer)
    return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
find_package(Vulkan REQUIRED)

add_executable(edited_compute compute.c)
gpuzone_add_shaders(edited_compute light.comp heavy.comp)
target_link_libraries(edited_compute PRIVATE Vulkan::Vulkan)

gpuzone_add_test(shaders_drivers SOURCES test_drivers.c LIBRARIES test_shader_scene)
gpuzone_add_shaders(test_shaders_drivers heavy.comp)
target_compile_definitions(test_shaders_drivers PRIVATE COMPUTE_PROGRAM="$<TARGET_FILE:edited_compute>")
add_dependencies(test_shaders_drivers edited_compute gpuzone_vulkan_layer)
