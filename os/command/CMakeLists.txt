# What the command asks of the system, beyond what the recorder does.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../linux/command/*.c)
add_library(gpuzone_os_command STATIC ${sources})
target_link_libraries(gpuzone_os_command PUBLIC gpuzone_base gpuzone_os
    PRIVATE PkgConfig::LIBDW PkgConfig::LIBELF PkgConfig::YAJL Threads::Threads ${CMAKE_DL_LIBS})
