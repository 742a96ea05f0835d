find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_analysis STATIC ${sources})
target_include_directories(gpuzone_analysis SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
target_link_libraries(gpuzone_analysis PUBLIC gpuzone_trace m)
