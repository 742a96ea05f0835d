pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd)
target_include_directories(gpuzone_cli SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
