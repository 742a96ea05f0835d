if(NOT TARGET gpuzone_vulkan OR NOT TARGET gpuzone_cli OR CMAKE_CROSSCOMPILING)
    return()
endif()
find_package(Vulkan REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(WAYLAND REQUIRED IMPORTED_TARGET wayland-client)
pkg_get_variable(protocols wayland-protocols pkgdatadir)
pkg_get_variable(scanner wayland-scanner wayland_scanner)

add_library(display_objects OBJECT subject/main.c subject/presenter.c subject/window.c)
foreach(name IN ITEMS presentation-time xdg-shell)
    set(xml ${protocols}/stable/${name}/${name}.xml)
    add_custom_command(OUTPUT ${name}.h ${name}.c DEPENDS ${xml}
        COMMAND ${scanner} client-header ${xml} ${name}.h
        COMMAND ${scanner} private-code ${xml} ${name}.c)
    target_sources(display_objects PRIVATE ${name}.c ${name}.h)
    set_source_files_properties(${name}.c PROPERTIES COMPILE_OPTIONS -w)
endforeach()
target_include_directories(display_objects SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(display_objects PUBLIC PkgConfig::WAYLAND Vulkan::Headers Threads::Threads)

add_executable(display_subject)
add_executable(display_subject_linked)
target_link_libraries(display_subject PRIVATE display_objects Vulkan::Vulkan)
target_link_libraries(display_subject_linked PRIVATE display_objects gpuzone::vulkan Vulkan::Vulkan)
set_target_properties(display_subject display_subject_linked PROPERTIES ENABLE_EXPORTS ON)

add_library(display_altered_driver MODULE altered_driver.c)
target_link_libraries(display_altered_driver PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})

add_library(test_compositor STATIC compositor.c)
target_link_libraries(test_compositor PUBLIC test_support)
add_dependencies(test_compositor display_subject display_subject_linked display_altered_driver)

foreach(suite IN ITEMS commands manners times)
    gpuzone_add_test(display_${suite} SOURCES ${suite}.c LIBRARIES test_compositor)
endforeach()
target_link_libraries(test_display_commands PRIVATE test_cli_support)
add_test(NAME display_declarations COMMAND Python3::Interpreter -B
         ${CMAKE_CURRENT_SOURCE_DIR}/declarations.py ${CMAKE_C_COMPILER})
