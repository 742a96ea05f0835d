pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
find_package(Threads REQUIRED)
target_link_libraries(gpuzone_cli PRIVATE PkgConfig::LIBDW PkgConfig::LIBELF Threads::Threads)
