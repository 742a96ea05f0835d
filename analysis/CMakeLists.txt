file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_analysis STATIC ${sources})
target_link_libraries(gpuzone_analysis PUBLIC gpuzone_trace gpuzone_os_command m)
