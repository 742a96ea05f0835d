# What the library and the command's writer processes both need.
set(writer_sources
    clock.c notice.c os_linux.c os_linux_files.c os_linux_forks.c os_linux_pool_file.c
    os_linux_sanitizers.c os_linux_shared.c settings.c
    writer/block_maker.c writer/outlet.c writer/paths.c writer/trace_file.c writer/writer.c
    flight/bytes.c flight/checkpoint.c flight/excerpt.c flight/files.c flight/gpu_time.c
    flight/hitch.c flight/past.c flight/record_list.c flight/rotation.c flight/snapshot.c)
add_library(gpuzone_writer STATIC EXCLUDE_FROM_ALL ${writer_sources} os_local.c)
target_include_directories(gpuzone_writer PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The library. The engines in gpu/ add their sources to it.
add_library(gpuzone SHARED ${writer_sources}
    capture.c definitions.c hooks.c identity.c losses.c mailbox.c
    os_linux_stacks.c permanent.c polling.c pool.c recording.c remote.c sandbox.c session.c
    shared_events.c stream.c target.c thread.c thread_area.c thread_zones.c
    writer_thread.c
    $<TARGET_OBJECTS:gpuzone_format>)
add_library(gpuzone::gpuzone ALIAS gpuzone)
target_include_directories(gpuzone PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpuzone PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(gpuzone PRIVATE -ftls-model=initial-exec -fno-exceptions)
# The unwinder is linked in: the C library would load it for the first call stack, with malloc().
target_link_options(gpuzone PRIVATE -static-libgcc)

# The calls that the linker sends to os_linux_stacks.c and os_linux_sanitizers.c.
set(wrapped _Unwind_Find_FDE)
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    file(STRINGS libc_calls.inc calls REGEX "^[A-Z]")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libc_calls.inc)
    list(TRANSFORM calls REPLACE ".*\\((.*)\\)" "\\1")
    list(APPEND wrapped ${calls})
    target_compile_definitions(gpuzone PRIVATE OS_WRAPS_LIBC)
endif()
list(JOIN wrapped ",--wrap=" wrapped)
set_target_properties(gpuzone PROPERTIES WRAP_OPTION -Wl,--wrap=${wrapped})
target_link_options(gpuzone PRIVATE -Wl,--wrap=${wrapped})

# Our threads and exit handlers outlive a dlclose() of whatever loaded us.
target_link_options(gpuzone PRIVATE LINKER:-z,nodelete)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in exports.map @ONLY)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
target_link_options(gpuzone PRIVATE -Wl,--version-script=${exports})
set_target_properties(gpuzone PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

add_subdirectory(api)

get_target_property(recorder_sources gpuzone SOURCES)
list(FILTER recorder_sources INCLUDE REGEX "\\.c$")
set_source_files_properties(${recorder_sources} PROPERTIES COMPILE_DEFINITIONS OS_IN_RECORDER)
