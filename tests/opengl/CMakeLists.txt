if(NOT TARGET gpuzone_opengl_layer)
    return()
endif()

find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL GLX)
find_package(X11 REQUIRED)

add_library(test_gl_drivers STATIC drivers.c)
target_link_libraries(test_gl_drivers PUBLIC test_support)
if(GPUZONE_SANITIZE MATCHES "address")
    target_compile_definitions(test_gl_drivers PRIVATE TEST_CHECKS_LEAKS)
endif()
add_dependencies(test_gl_drivers gpuzone_opengl_layer)

add_library(test_gl_headless STATIC ${PROJECT_SOURCE_DIR}/samples/opengl/headless.c)
target_link_libraries(test_gl_headless PUBLIC OpenGL::OpenGL OpenGL::EGL)

add_library(test_gl_cases STATIC case.c)
target_link_libraries(test_gl_cases PUBLIC test_gl_drivers test_gl_headless gpuzone Threads::Threads
                      ${CMAKE_DL_LIBS})

foreach(suite IN ITEMS contents contexts flushes harmless shaders zones)
    gpuzone_add_test(opengl_${suite} SOURCES ${suite}.c LIBRARIES test_gl_cases)
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
gpuzone_add_shaders(test_opengl_shaders tiles.comp)

add_library(test_gl_mock SHARED mock.c)
target_link_libraries(test_gl_mock PRIVATE hostile_faults ${CMAKE_DL_LIBS})
gpuzone_add_test(opengl_faults SOURCES faults.c LIBRARIES test_gl_mock test_gl_cases hostile_faults)
gpuzone_add_test(opengl_waits SOURCES waits.c LIBRARIES test_gl_mock test_gl_cases)

# The layer tells implementations apart by their folders.
foreach(name IN ITEMS one two)
    add_library(test_gl_${name} SHARED stand_in.c)
    target_compile_definitions(test_gl_${name} PRIVATE NAME="${name}")
    set_target_properties(test_gl_${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gl_${name})
endforeach()
add_library(test_gl_wrapper MODULE wrapper.c)
foreach(name IN ITEMS plug_in bare_plug_in layered_plug_in)
    add_library(test_gl_${name} MODULE plug_in.c)
endforeach()
target_link_libraries(test_gl_layered_plug_in PRIVATE gpuzone::opengl test_gl_one)
target_link_options(test_gl_layered_plug_in PRIVATE LINKER:--no-as-needed)
target_link_libraries(test_gl_plug_in PRIVATE test_gl_one)
gpuzone_add_test(opengl_loading SOURCES loading.c LIBRARIES test_gl_drivers ${CMAKE_DL_LIBS})
foreach(name IN ITEMS one two wrapper plug_in bare_plug_in layered_plug_in)
    target_link_libraries(test_gl_${name} PRIVATE ${CMAKE_DL_LIBS})
    add_dependencies(test_opengl_loading test_gl_${name})
endforeach()

add_executable(ripples_with_layer ${PROJECT_SOURCE_DIR}/samples/opengl/main.c)
target_link_libraries(ripples_with_layer PRIVATE gpuzone::opengl test_gl_headless)

add_executable(gl_few_frames few_frames.c)
target_link_libraries(gl_few_frames PRIVATE gpuzone::opengl test_gl_headless)

foreach(program IN ITEMS glx_program windows_program)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE gpuzone test_gl_headless OpenGL::GLX X11::X11
                          X11::xcb)
endforeach()

foreach(name IN ITEMS destroy_at_release finish_at_exit)
    add_library(test_gl_${name} MODULE ${name}.c)
    target_link_libraries(test_gl_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

add_library(test_gl_renderer_plug_in MODULE renderer_plug_in.c)
target_link_libraries(test_gl_renderer_plug_in PRIVATE test_gl_headless OpenGL::GLX X11::X11
                      ${CMAKE_DL_LIBS} -Wl,-z,lazy)

gpuzone_add_test(opengl_programs SOURCES programs.c ../programs/x_server.c
                 LIBRARIES test_gl_drivers ${CMAKE_DL_LIBS})
add_dependencies(test_opengl_programs glx_program windows_program ripples ripples_with_layer
                 gl_few_frames test_gl_destroy_at_release test_gl_finish_at_exit
                 test_gl_renderer_plug_in)

# These need the command and the hardware drivers, which are built for the host.
if(NOT CMAKE_CROSSCOMPILING)
    add_executable(gl_vendor_probe vendor_probe.c)
    target_link_libraries(gl_vendor_probe PRIVATE X11::X11 ${CMAKE_DL_LIBS})
    gpuzone_add_test(opengl_vendors SOURCES vendors.c ../programs/x_server.c LIBRARIES test_gl_drivers)
    add_dependencies(test_opengl_vendors gl_vendor_probe)
    foreach(library IN ITEMS GLX_one GLX_two EGL_one EGL_two)
        string(SUBSTRING ${library} 4 -1 name)
        add_library(test_${library} SHARED vendor.c)
        set_target_properties(test_${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION 0 VERSION 0.0.0
            LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gl_vendors)
        target_compile_definitions(test_${library} PRIVATE NAME="${name}")
        target_link_libraries(test_${library} PRIVATE X11::X11)
        add_dependencies(test_opengl_vendors test_${library})
    endforeach()
    foreach(system IN ITEMS GLX EGL)
        string(TOLOWER ${system} prefix)
        add_library(test_${system}_wrapper SHARED vendor_wrapper.c)
        set_target_properties(test_${system}_wrapper PROPERTIES OUTPUT_NAME ${system}_wrapper SOVERSION 0
            LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gl_vendors SKIP_BUILD_RPATH ON)
        target_compile_definitions(test_${system}_wrapper PRIVATE
            MAIN=__${prefix}_Main INNER="lib${system}_one.so.0")
        target_link_libraries(test_${system}_wrapper PRIVATE ${CMAKE_DL_LIBS})
        add_dependencies(test_opengl_vendors test_${system}_wrapper)
    endforeach()
    # One of the two links its inner vendor as well.
    target_link_libraries(test_GLX_wrapper PRIVATE -Wl,--no-as-needed test_GLX_one)
    add_executable(gl_vendor_linked vendor_linked.c)
    set_target_properties(gl_vendor_linked PROPERTIES SKIP_BUILD_RPATH ON)
    target_link_libraries(gl_vendor_linked PRIVATE -Wl,-z,now test_GLX_two)
    add_dependencies(test_opengl_vendors gl_vendor_linked)

    add_executable(gl_metered_program metered_program.c gbm_window.c meters.c)
    target_link_libraries(gl_metered_program PRIVATE gpuzone test_gl_headless ${CMAKE_DL_LIBS})
    target_link_options(gl_metered_program PRIVATE LINKER:--export-dynamic)
    gpuzone_add_test(opengl_undisturbed SOURCES undisturbed.c LIBRARIES test_gl_drivers)
    add_dependencies(test_opengl_undisturbed gl_metered_program)
endif()

if(TARGET test_contract)
    gpuzone_add_test(contract_opengl SOURCES contract_adapter.c
                     LIBRARIES test_contract test_gl_drivers test_gl_headless)
endif()
