find_package(ZLIB REQUIRED)
target_link_libraries(gpuzone_cli PRIVATE ZLIB::ZLIB)
