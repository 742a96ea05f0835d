if(NOT TARGET gpuzone_glad)
    return()
endif()

set(commands_h ${CMAKE_CURRENT_BINARY_DIR}/opengl_commands.h)
add_custom_command(OUTPUT ${commands_h}
    COMMAND ${GPUZONE_GLAD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${commands_h}
    DEPENDS generate.py
    VERBATIM)

# These are loaded into programs that have no sanitizer, and one that has calls dlsym() before it is
# ready to run instrumented code.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

include_directories(SYSTEM ${CMAKE_CURRENT_BINARY_DIR}
    $<TARGET_PROPERTY:gpuzone_glad,INTERFACE_INCLUDE_DIRECTORIES>)

# The hooks load libgpuzone themselves, if ever.
add_library(gpuzone_opengl_hooks OBJECT commands.c egl.c engine.c glx.c hooks.c sharing.c
    ${commands_h})
target_compile_definitions(gpuzone_opengl_hooks PRIVATE
    GPUZONE_OPENGL_VERSION="${PROJECT_VERSION}" GPUZONE_SONAME="$<TARGET_SONAME_FILE_NAME:gpuzone>")
add_dependencies(gpuzone_opengl_hooks gpuzone_glad)

# For `record`: behind libglvnd.
add_library(gpuzone_opengl_vendor MODULE resolve_vendor.c vendor.c)
set_target_properties(gpuzone_opengl_vendor PROPERTIES OUTPUT_NAME gpuzone-opengl-vendor)
set(vendor_exports ${CMAKE_CURRENT_BINARY_DIR}/vendor.map)
file(CONFIGURE OUTPUT ${vendor_exports} CONTENT "{ global: gpuzone_private_vendor_*; local: *; };")
target_link_options(gpuzone_opengl_vendor PRIVATE -Wl,--version-script=${vendor_exports})

# Preloaded, or linked ahead of the OpenGL libraries.
add_library(gpuzone_opengl_layer SHARED libraries.c preload.c
    ${PROJECT_SOURCE_DIR}/os/linux/layer/layer.c)
add_library(gpuzone::opengl ALIAS gpuzone_opengl_layer)
set_target_properties(gpuzone_opengl_layer PROPERTIES OUTPUT_NAME gpuzone-opengl EXPORT_NAME opengl)
target_link_libraries(gpuzone_opengl_layer INTERFACE gpuzone)
# A hook's address must be ours even if the program defines a function of that name.
target_link_options(gpuzone_opengl_layer PRIVATE LINKER:-Bsymbolic-functions)

foreach(library IN ITEMS gpuzone_opengl_vendor gpuzone_opengl_layer)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:gpuzone_opengl_hooks>)
    target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(${library} PRIVATE LINKER:-z,nodelete)
    add_dependencies(${library} gpuzone)
endforeach()

# The places of format/relay.h. The name has no "lib", so that ldconfig leaves the file alone.
add_library(gpuzone_opengl_relay MODULE relay.c)
add_dependencies(gpuzone_opengl_relay gpuzone_opengl_hooks) # for its generated headers
set_target_properties(gpuzone_opengl_relay PROPERTIES PREFIX "" OUTPUT_NAME gpuzone-opengl-relay)
string(REPEAT "." 1023 padding)
string(SUBSTRING "@soname@${padding}" 0 1023 soname)
string(SUBSTRING "@dependency@${padding}" 0 1023 dependency)
string(SUBSTRING "@run_path@${padding}" 0 1023 run_path)
target_link_options(gpuzone_opengl_relay PRIVATE
    LINKER:-soname=${soname} LINKER:--auxiliary=${run_path} LINKER:--auxiliary=${dependency}
    LINKER:--strip-all)
target_link_libraries(gpuzone_opengl_relay PRIVATE ${CMAKE_DL_LIBS})

# So that whatever needs the layer has both ways in.
add_dependencies(gpuzone_opengl_layer gpuzone_opengl_vendor gpuzone_opengl_relay)
