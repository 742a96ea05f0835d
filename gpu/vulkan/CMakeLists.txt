find_path(GPUZONE_VULKAN_INCLUDE_DIR vulkan/vk_layer.h HINTS $ENV{VULKAN_SDK}/include)
find_file(GPUZONE_VULKAN_REGISTRY vk.xml
    HINTS ${GPUZONE_VULKAN_INCLUDE_DIR}/../share/vulkan/registry NO_CMAKE_FIND_ROOT_PATH)
find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT (GPUZONE_VULKAN AND GPUZONE_VULKAN_INCLUDE_DIR AND GPUZONE_VULKAN_REGISTRY AND Python3_FOUND))
    message(STATUS "gpuzone: Vulkan is left out; it needs GPUZONE_VULKAN=ON, the Vulkan headers with vk.xml, and Python 3")
    target_sources(gpuzone PRIVATE left_out.c)
    return()
endif()

set(registry_h ${CMAKE_CURRENT_BINARY_DIR}/vulkan_registry.h)
set(functions_h ${CMAKE_CURRENT_SOURCE_DIR}/device/functions.h)
file(GLOB generator CONFIGURE_DEPENDS registry/*.py registry/*.txt)
add_custom_command(OUTPUT ${registry_h}
    COMMAND Python3::Interpreter -B generate.py ${GPUZONE_VULKAN_REGISTRY} facts.txt ${functions_h}
            ${registry_h}
    DEPENDS ${generator} ${functions_h} ${GPUZONE_VULKAN_REGISTRY}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/registry
    VERBATIM)
add_custom_target(gpuzone_vulkan_registry DEPENDS ${registry_h})
file(GLOB sources CONFIGURE_DEPENDS */*.c)
target_sources(gpuzone PRIVATE hooks.c in_process.c lifetime.c ${sources})

# The stand-ins for the loader's prototypes, over the shared library and over the static one.
add_library(gpuzone_vulkan STATIC prototypes.c)
add_library(gpuzone::vulkan ALIAS gpuzone_vulkan)
set_target_properties(gpuzone_vulkan PROPERTIES OUTPUT_NAME gpuzone-vulkan EXPORT_NAME vulkan)
target_link_libraries(gpuzone_vulkan PUBLIC gpuzone)

add_library(gpuzone_vulkan_static STATIC $<TARGET_OBJECTS:gpuzone_vulkan>)
add_library(gpuzone::vulkan_static ALIAS gpuzone_vulkan_static)
set_target_properties(gpuzone_vulkan_static PROPERTIES
                      OUTPUT_NAME gpuzone-vulkan-static EXPORT_NAME vulkan_static LINKER_LANGUAGE C)
target_link_libraries(gpuzone_vulkan_static PUBLIC gpuzone_static)
add_dependencies(gpuzone_vulkan_static gpuzone_vulkan)

foreach(target gpuzone_vulkan gpuzone_vulkan_static)
    target_link_options(${target} INTERFACE LINKER:-u,gpuzone_vulkan_prototypes)
    set_target_properties(${target} PROPERTIES
                          ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endforeach()

foreach(target gpuzone gpuzone_vulkan)
    add_dependencies(${target} gpuzone_vulkan_registry)
    target_include_directories(${target} SYSTEM PRIVATE
        ${CMAKE_CURRENT_BINARY_DIR} ${GPUZONE_VULKAN_INCLUDE_DIR})
endforeach()
