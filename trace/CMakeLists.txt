find_package(PkgConfig REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_trace STATIC ${sources} $<TARGET_OBJECTS:gpuzone_format>)
# The C++ library is for its demangler.
target_link_libraries(gpuzone_trace PUBLIC gpuzone_base
    PRIVATE gpuzone_calibrate gpuzone_os_command PkgConfig::UTF8PROC PkgConfig::LIBDW PkgConfig::ZSTD stdc++)
