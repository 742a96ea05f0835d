gpuzone_add_test(analysis_sums SOURCES test_sums.c LIBRARIES gpuzone_analysis)
gpuzone_add_test(analysis_stats SOURCES test_stats.c LIBRARIES test_support test_builder)
gpuzone_add_test(analysis_explain SOURCES test_explain.c LIBRARIES test_support test_builder)
gpuzone_add_test(analysis_causes SOURCES test_causes.c LIBRARIES test_support m)
gpuzone_add_test(analysis_findings SOURCES test_findings.c LIBRARIES test_support m)
gpuzone_add_test(analysis_threads SOURCES test_threads.c LIBRARIES test_support m)

if(TARGET hitches_sample)
    gpuzone_add_test(analysis_hitches SOURCES test_hitches.c ../programs/x_server.c
                     LIBRARIES test_support)
    target_compile_definitions(test_analysis_hitches PRIVATE
        HITCHES="$<TARGET_FILE:hitches_sample>")
    add_dependencies(test_analysis_hitches hitches_sample)
endif()

if(TARGET gpuzone_opengl_layer AND TARGET gpuzone_opencl_layer AND NOT CMAKE_CROSSCOMPILING)
    find_library(OPENCL_LOADER OpenCL REQUIRED)
    add_executable(analysis_subject subject.c)
    target_link_libraries(analysis_subject
        PRIVATE gpuzone test_gl_headless gpuzone_opencl_headers ${OPENCL_LOADER})
    gpuzone_add_test(analysis_real_runs SOURCES test_real_runs.c LIBRARIES test_gl_drivers)
    target_compile_definitions(test_analysis_real_runs PRIVATE
        SUBJECT="$<TARGET_FILE:analysis_subject>")
    add_dependencies(test_analysis_real_runs analysis_subject gpuzone_opencl_layer)
endif()

if(TARGET gpuzone_vulkan AND TARGET gpuzone_cli AND NOT CMAKE_CROSSCOMPILING)
    gpuzone_add_test(analysis_late_frames SOURCES test_late_frames.c LIBRARIES test_compositor)
endif()
