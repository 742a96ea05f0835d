# What the library and the command's writer processes both need.
set(writer_sources
    clock.c notice.c os_linux.c os_linux_files.c os_linux_shared.c settings.c
    writer/block_maker.c writer/outlet.c writer/paths.c writer/trace_file.c writer/writer.c
    flight/bytes.c flight/checkpoint.c flight/excerpt.c flight/gpu_time.c flight/hitch.c
    flight/past.c flight/record_list.c flight/rotation.c flight/snapshot.c)
add_library(gpuzone_writer STATIC EXCLUDE_FROM_ALL ${writer_sources})
target_include_directories(gpuzone_writer PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The library. The engines in gpu/ add their sources to it.
add_library(gpuzone SHARED ${writer_sources}
    capture.c definitions.c hooks.c identity.c losses.c mailbox.c os_linux_pool_file.c
    os_linux_stacks.c permanent.c polling.c pool.c recording.c remote.c sandbox.c session.c
    shared_events.c stream.c target.c thread.c thread_area.c writer_thread.c
    $<TARGET_OBJECTS:gpuzone_format>)
add_library(gpuzone::gpuzone ALIAS gpuzone)
target_include_directories(gpuzone PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpuzone PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(gpuzone PRIVATE -ftls-model=initial-exec)
# Our threads and exit handlers outlive a dlclose() of whatever loaded us.
target_link_options(gpuzone PRIVATE LINKER:-z,nodelete)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in exports.map @ONLY)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
target_link_options(gpuzone PRIVATE -Wl,--version-script=${exports})
set_target_properties(gpuzone PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

add_subdirectory(api)
