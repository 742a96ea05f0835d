find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_base STATIC ${sources})
target_include_directories(gpuzone_base SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR})
