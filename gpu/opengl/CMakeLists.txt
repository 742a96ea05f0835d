# glad is a Python module, and the Python that has it need not be the first on PATH.
if(GPUZONE_OPENGL AND NOT GPUZONE_GLAD_PYTHON)
    cmake_path(CONVERT "$ENV{PATH}" TO_CMAKE_PATH_LIST folders)
    foreach(folder IN LISTS folders)
        execute_process(COMMAND ${folder}/python3 -c "import glad.generator.c"
                        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
        if(status EQUAL 0)
            set(GPUZONE_GLAD_PYTHON ${folder}/python3 CACHE FILEPATH "A Python that has glad 2" FORCE)
            break()
        endif()
    endforeach()
endif()
if(NOT (GPUZONE_OPENGL AND GPUZONE_GLAD_PYTHON))
    message(STATUS "gpuzone: OpenGL is left out; it needs GPUZONE_OPENGL=ON and Python 3 with glad 2")
    target_sources(gpuzone PRIVATE left_out.c)
    return()
endif()

set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
set(extensions GL_AMD_query_buffer_object GL_ARB_compatibility GL_ARB_query_buffer_object
               GL_ARB_sync GL_ARB_timer_query GL_EXT_disjoint_timer_query GL_KHR_debug
               GL_KHR_context_flush_control)
list(JOIN extensions , extensions)
add_custom_command(OUTPUT ${glad}/src/gl.c ${glad}/include/glad/gl.h
    COMMAND ${GPUZONE_GLAD_PYTHON} -m glad --quiet --reproducible --merge
            --api gl:compatibility=3.3,gles2=3.0 --extensions ${extensions} --out-path ${glad} c --mx
    VERBATIM)
add_library(gpuzone_glad OBJECT ${glad}/src/gl.c)
target_include_directories(gpuzone_glad SYSTEM PUBLIC ${glad}/include)
target_compile_options(gpuzone_glad PRIVATE -w)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/left_out\\.c$")
target_sources(gpuzone PRIVATE ${sources} $<TARGET_OBJECTS:gpuzone_glad>)
target_include_directories(gpuzone SYSTEM PRIVATE ${glad}/include)
add_dependencies(gpuzone gpuzone_glad)
target_compile_definitions(gpuzone PRIVATE GPUZONE_OPENGL_VERSION="${PROJECT_VERSION}")
