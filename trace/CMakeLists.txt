find_package(PkgConfig REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_trace STATIC ${sources} $<TARGET_OBJECTS:gpuzone_format>)
target_include_directories(gpuzone_trace SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
# The C++ library is for its demangler.
target_link_libraries(gpuzone_trace
    PRIVATE gpuzone_calibrate PkgConfig::UTF8PROC PkgConfig::LIBDW PkgConfig::ZSTD stdc++)
