find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

add_library(gpuzone_base STATIC map.c)
target_include_directories(gpuzone_base SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR})
