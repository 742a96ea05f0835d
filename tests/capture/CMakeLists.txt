add_executable(capture_subject subject.c)
target_link_libraries(capture_subject PRIVATE gpuzone Threads::Threads)

gpuzone_add_test(capture_recording SOURCES recording.c checks.c LIBRARIES test_support)
add_dependencies(test_capture_recording capture_subject)
if(NOT GPUZONE_SANITIZE MATCHES "address|thread") # these replace calloc() themselves
    add_executable(capture_subject_calloc subject.c)
    target_link_libraries(capture_subject_calloc PRIVATE gpuzone Threads::Threads)
    target_compile_definitions(capture_subject_calloc PRIVATE OWN_CALLOC)
    target_compile_definitions(test_capture_recording PRIVATE HAS_SUBJECT_CALLOC)
    add_dependencies(test_capture_recording capture_subject_calloc)
endif()
gpuzone_add_test(capture_figures SOURCES figures.c checks.c LIBRARIES test_support)
if(TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer)
    gpuzone_add_test(capture_programs SOURCES programs.c checks.c ../programs/x_server.c
                     LIBRARIES test_support)
endif()
