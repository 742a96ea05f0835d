# What the library and the command's writer processes both need.
set(os ${PROJECT_SOURCE_DIR}/os)
file(GLOB writer_sources CONFIGURE_DEPENDS
     clock.c notice.c settings.c writer/*.c flight/*.c ${os}/linux/*.c)
list(REMOVE_ITEM writer_sources ${os}/linux/stacks.c)
add_library(gpuzone_writer STATIC EXCLUDE_FROM_ALL ${writer_sources} ${os}/local.c)
target_include_directories(gpuzone_writer PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The library. The engines in gpu/ add their sources to it.
file(GLOB sources CONFIGURE_DEPENDS *.c writer/*.c flight/*.c ${os}/linux/*.c)
add_library(gpuzone SHARED ${sources} $<TARGET_OBJECTS:gpuzone_format>)
add_library(gpuzone::gpuzone ALIAS gpuzone)
target_include_directories(gpuzone PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpuzone PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(gpuzone PRIVATE -ftls-model=initial-exec -fno-exceptions)
# The unwinder is linked in: the C library would load it for the first call stack, with malloc().
target_link_options(gpuzone PRIVATE -static-libgcc)

# The calls that the linker sends to stacks.c and sanitizers.c of os/linux/.
set(wrapped _Unwind_Find_FDE)
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    file(STRINGS ${os}/linux/libc_calls.inc calls REGEX "^[A-Z]")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${os}/linux/libc_calls.inc)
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
