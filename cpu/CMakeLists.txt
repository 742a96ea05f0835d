# What the library and the command's writer processes both need.
file(GLOB writer_sources CONFIGURE_DEPENDS clock.c notice.c settings.c writer/*.c flight/*.c)
add_library(gpuzone_writer STATIC EXCLUDE_FROM_ALL ${writer_sources})
target_link_libraries(gpuzone_writer PUBLIC gpuzone_os)

# The library. os/ and the engines in gpu/ add their sources to it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS OS_IN_RECORDER)
add_library(gpuzone SHARED ${sources} $<TARGET_OBJECTS:gpuzone_format>)
add_library(gpuzone::gpuzone ALIAS gpuzone)
target_include_directories(gpuzone PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(gpuzone PRIVATE -ftls-model=initial-exec -fno-exceptions)
# Our threads and exit handlers outlive a dlclose() of whatever loaded us.
target_link_options(gpuzone PRIVATE LINKER:-z,nodelete)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in exports.map @ONLY)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
target_link_options(gpuzone PRIVATE -Wl,--version-script=${exports})
set_target_properties(gpuzone PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

add_subdirectory(${PROJECT_SOURCE_DIR}/os ${PROJECT_BINARY_DIR}/os)
