if(CMAKE_CROSSCOMPILING OR NOT (TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer
                                AND TARGET gpuzone_opencl_layer))
    return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/shaders.cmake)
find_package(Vulkan REQUIRED)
pkg_check_modules(XCB REQUIRED IMPORTED_TARGET xcb)

add_library(oracle_plan STATIC plan.c plan_words.c)

file(GLOB subject_sources CONFIGURE_DEPENDS subject/*.c)
add_executable(oracle_subject ${subject_sources})
gpuzone_add_shaders(oracle_subject subject/burn.comp subject/burn.frag subject/cover.vert)
target_link_libraries(oracle_subject PRIVATE oracle_plan gpuzone Threads::Threads PkgConfig::XCB
    Vulkan::Vulkan test_gl_headless gpuzone_opencl_headers ${OPENCL_LOADER})

gpuzone_add_test(oracle SOURCES test_oracle.c run.c score.c score_findings.c ../programs/x_server.c
                 LIBRARIES oracle_plan test_gl_drivers test_gpu_machine)
add_dependencies(test_oracle oracle_subject gpuzone_opencl_layer)
if(GPUZONE_SANITIZE)
    target_compile_definitions(test_oracle PRIVATE TEST_SANITIZED)
endif()
# Other tests would upstage the plants.
set_tests_properties(oracle PROPERTIES RUN_SERIAL ON TIMEOUT 3600)
