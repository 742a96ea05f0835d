find_package(ZLIB REQUIRED)
target_link_libraries(gpuzone_cli PRIVATE ZLIB::ZLIB)

# The command's objects, for tests and benchmarks that call into them.
add_library(gpuzone_cli_objects STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:gpuzone_cli>)
set_target_properties(gpuzone_cli_objects PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(gpuzone_cli_objects PUBLIC $<TARGET_PROPERTY:gpuzone_cli,LINK_LIBRARIES>)
