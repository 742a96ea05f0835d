if(NOT TARGET gpuzone_opencl_headers)
    return()
endif()

add_library(gpuzone_opencl_layer MODULE layer.c ${PROJECT_SOURCE_DIR}/os/linux/layer/layer.c)
set_target_properties(gpuzone_opencl_layer PROPERTIES OUTPUT_NAME gpuzone-opencl INSTALL_RPATH $ORIGIN)
target_link_libraries(gpuzone_opencl_layer PRIVATE gpuzone gpuzone_opencl_headers ${CMAKE_DL_LIBS})
