# What the command asks of the system: the headers here, and os/os.h.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

file(GLOB shared_sources CONFIGURE_DEPENDS ../*.c ../linux/*.c)
list(FILTER shared_sources EXCLUDE REGEX "/stacks\\.c$")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../linux/command/*.c)
add_library(gpuzone_os STATIC ${shared_sources} ${sources} ../../base/allocate.c ../../base/text.c)
target_link_libraries(gpuzone_os PUBLIC gpuzone_base
    PRIVATE PkgConfig::LIBDW PkgConfig::LIBELF PkgConfig::YAJL Threads::Threads ${CMAKE_DL_LIBS})
