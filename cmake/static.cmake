# The static library is the shared one's objects as one, with every internal name made local so
# that none can clash with the program's.

separate_arguments(compiler_flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
if(CMAKE_C_COMPILER_TARGET)
    list(APPEND compiler_flags ${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET})
endif()

set(one_object ${PROJECT_BINARY_DIR}/gpuzone_whole_$<CONFIG>.o)
add_custom_command(OUTPUT ${one_object}
    COMMAND ${CMAKE_C_COMPILER} ${compiler_flags} -fno-sanitize=all -fno-lto -fuse-ld=bfd -nostdlib
            -r -Wl,--force-group-allocation,--build-id=none -o ${one_object}
            $<TARGET_PROPERTY:gpuzone,WRAP_OPTION>
            $<TARGET_OBJECTS:gpuzone> $<TARGET_OBJECTS:gpuzone_format>
            $<$<TARGET_EXISTS:gpuzone_glad>:$<TARGET_OBJECTS:gpuzone_glad>>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${one_object}
    DEPENDS gpuzone
    COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(${one_object} PROPERTIES EXTERNAL_OBJECT ON)

add_library(gpuzone_static STATIC ${one_object})
add_library(gpuzone::static ALIAS gpuzone_static)
set_target_properties(gpuzone_static PROPERTIES
                      OUTPUT_NAME gpuzone EXPORT_NAME static LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_include_directories(gpuzone_static INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Exported, its variables would take the place of those in a layer's libgpuzone.so.
target_link_options(gpuzone_static INTERFACE LINKER:--exclude-libs,libgpuzone.a LINKER:-z,nodelete)
