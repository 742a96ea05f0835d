add_executable(capture_subject subject.c)
target_link_libraries(capture_subject PRIVATE gpuzone Threads::Threads)

gpuzone_add_test(capture_recording SOURCES recording.c checks.c LIBRARIES test_support)
add_dependencies(test_capture_recording capture_subject)
gpuzone_add_test(capture_figures SOURCES figures.c checks.c LIBRARIES test_support)
if(TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer)
    gpuzone_add_test(capture_programs SOURCES programs.c checks.c ../programs/x_server.c
                     LIBRARIES test_support)
endif()
