if(NOT TARGET gpuzone_vulkan)
    return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(generator ${PROJECT_SOURCE_DIR}/gpu/vulkan/registry)

gpuzone_add_test(vulkan_trampolines SOURCES trampolines.c ${PROJECT_SOURCE_DIR}/gpu/trampolines.c)
target_include_directories(test_vulkan_trampolines SYSTEM PRIVATE ${GPUZONE_VULKAN_INCLUDE_DIR})

gpuzone_add_test(vulkan_future SOURCES future.c LIBRARIES test_vulkan_rig)

set(current ${PROJECT_SOURCE_DIR}/build-conda/current-vulkan) # see scripts/current-vulkan
if(CMAKE_CROSSCOMPILING OR NOT EXISTS ${current}/.packages)
    gpuzone_add_test(vulkan_current SOURCES missing.c LIBRARIES test_support)
    return()
endif()

# The engine is built with the system's headers, and this program with the current ones.
gpuzone_add_test(vulkan_current SOURCES current.c LIBRARIES test_vulkan_rig)
target_include_directories(test_vulkan_current SYSTEM BEFORE PRIVATE ${current}/include)
target_compile_definitions(test_vulkan_current PRIVATE CURRENT_VULKAN="${current}")
gpuzone_add_shaders(test_vulkan_current ../vulkan/rig/idle.comp ../vulkan/rig/triangle.vert
                    blank.frag)
gpuzone_add_shaders(test_vulkan_current idle.rgen TARGET_ENV vulkan1.2)

add_test(NAME vulkan_facts COMMAND Python3::Interpreter -B ${generator}/check_facts.py ${current})
add_test(NAME vulkan_grown_command COMMAND Python3::Interpreter -B
         ${CMAKE_CURRENT_SOURCE_DIR}/grown_command.py ${current}/share/vulkan/registry/vk.xml)
