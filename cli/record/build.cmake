# Which layers `record` has to look for, and where.
set(built_apis 0)
foreach(api IN ITEMS vulkan opengl opencl)
    if(TARGET gpuzone_${api}_layer)
        string(TOUPPER ${api} constant)
        string(APPEND built_apis "|1u<<GPU_API_${constant}")
        add_dependencies(gpuzone_cli gpuzone_${api}_layer)
    endif()
endforeach()
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH platforms_from_bin
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${platforms_folder})
list(GET platforms 0 platform)
set_property(SOURCE record/layers.c APPEND PROPERTY COMPILE_DEFINITIONS
    "CLI_BUILT_APIS=(${built_apis})" CLI_LIB_FROM_BIN="${lib_from_bin}"
    CLI_PLATFORMS_FROM_BIN="${platforms_from_bin}" CLI_PLATFORM="${platform}")
set_property(SOURCE record/watch/watcher.c APPEND PROPERTY COMPILE_DEFINITIONS
    CLI_LIB_FROM_BIN="${lib_from_bin}" CLI_SONAME="$<TARGET_SONAME_FILE_NAME:gpuzone>")

# The writer processes run the recorder's own writer.
target_link_libraries(gpuzone_cli PRIVATE gpuzone_writer)
