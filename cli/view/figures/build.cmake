pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
target_link_libraries(gpuzone_cli PRIVATE PkgConfig::UTF8PROC)
