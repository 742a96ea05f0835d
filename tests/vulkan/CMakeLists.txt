include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
find_package(Vulkan REQUIRED)

add_library(test_vulkan_prototypes MODULE rig/prototypes.c)
target_link_libraries(test_vulkan_prototypes PRIVATE gpuzone::vulkan Vulkan::Vulkan)

add_library(test_vulkan_rig STATIC
    rig/case.c rig/commands.c rig/device.c rig/expect.c rig/machine.c rig/objects.c rig/own_stamps.c)
gpuzone_add_shaders(test_vulkan_rig rig/idle.comp rig/other.frag rig/ramp.frag rig/triangle.vert)
target_link_libraries(test_vulkan_rig
    PUBLIC test_hostile test_support gpuzone::gpuzone Vulkan::Headers Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(test_vulkan_rig test_vulkan_prototypes)

foreach(suite IN ITEMS aliases compute contents detail explicit frames hitches labels lifetime
                       passes programs reuse secondaries)
    gpuzone_add_test(vulkan_${suite} SOURCES ${suite}.c LIBRARIES test_vulkan_rig)
endforeach()
gpuzone_add_test(vulkan_static_copy SOURCES static_copy.c
    LIBRARIES test_support gpuzone::vulkan_static Vulkan::Vulkan)

find_file(VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)
target_compile_definitions(test_vulkan_aliases PRIVATE VULKAN_REGISTRY="${VULKAN_REGISTRY}")
