add_library(gpuzone_vulkan_layer MODULE layer.c)
set_target_properties(gpuzone_vulkan_layer PROPERTIES OUTPUT_NAME VkLayer_gpuzone INSTALL_RPATH $ORIGIN)
target_include_directories(gpuzone_vulkan_layer SYSTEM PRIVATE ${GPUZONE_VULKAN_INCLUDE_DIR})
target_link_libraries(gpuzone_vulkan_layer PRIVATE gpuzone)
# By this name a static copy of the library finds the layer, wherever that was loaded from.
target_link_options(gpuzone_vulkan_layer PRIVATE LINKER:-soname,libVkLayer_gpuzone.so)

# The manifest finds the library by a relative path, so that a prefix can be moved. The 32-bit layer
# has a name of its own, since older loaders try only one layer of each name, whatever its width.
function(gpuzone_write_manifest output datadir libdir)
    file(RELATIVE_PATH library_folder ${datadir}/${manifests_folder} ${libdir})
    math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
    set(suffix "")
    if(bits EQUAL 32)
        set(suffix _32)
    endif()
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/manifest.json.in
                   ${output}/gpuzone${suffix}.json @ONLY)
endfunction()

gpuzone_write_manifest(${PROJECT_BINARY_DIR}/share/${manifests_folder}
                       ${PROJECT_BINARY_DIR}/share ${PROJECT_BINARY_DIR}/lib)
