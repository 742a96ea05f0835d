# The recorder's side of os/: part of the library, and an archive for the command and the layers.
file(GLOB sources CONFIGURE_DEPENDS *.c linux/*.c)
target_sources(gpuzone PRIVATE ${sources})
list(FILTER sources EXCLUDE REGEX "/stacks\\.c$") # it needs the unwinder, wrapped as below
add_library(gpuzone_os STATIC EXCLUDE_FROM_ALL ${sources})

target_link_libraries(gpuzone PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(gpuzone PRIVATE OS_IN_LIBRARY)
# The unwinder is linked in: the C library would load it for the first call stack, with malloc().
target_link_options(gpuzone PRIVATE -static-libgcc)

# The calls that the linker sends to stacks.c and sanitizers.c of linux/.
set(wrapped _Unwind_Find_FDE)
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    file(STRINGS linux/libc_calls.inc calls REGEX "^[A-Z]")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS linux/libc_calls.inc)
    list(TRANSFORM calls REPLACE ".*\\((.*)\\)" "\\1")
    list(APPEND wrapped ${calls})
    target_compile_definitions(gpuzone PRIVATE OS_WRAPS_LIBC)
endif()
list(JOIN wrapped ",--wrap=" wrapped)
set_target_properties(gpuzone PROPERTIES WRAP_OPTION -Wl,--wrap=${wrapped})
target_link_options(gpuzone PRIVATE -Wl,--wrap=${wrapped})
