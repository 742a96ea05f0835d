if(NOT TARGET gpuzone_opengl_layer)
    return()
endif()

find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)

foreach(name IN ITEMS zone draw)
    bench_add(opengl_${name} SOURCES ${name}.c ../contest.c ${PROJECT_SOURCE_DIR}/samples/opengl/headless.c
              LIBRARIES gpuzone::gpuzone OpenGL::OpenGL OpenGL::EGL)
    # It lies beside the library, where the program's run path leads.
    target_compile_definitions(bench_opengl_${name} PRIVATE LAYER_NAME="$<TARGET_FILE_NAME:gpuzone_opengl_layer>")
    add_dependencies(bench_opengl_${name} gpuzone_opengl_layer)
    # The layer is loaded ahead of a sanitizer, and the driver's leaks are not this program's concern.
    set_property(TEST bench_opengl_${name} APPEND PROPERTY ENVIRONMENT
                 ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0)
endforeach()

bench_add_tracy_module(tracy_opengl SOURCES tracy.cpp LIBRARIES OpenGL::OpenGL)
