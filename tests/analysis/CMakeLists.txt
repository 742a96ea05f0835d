set(cli ${PROJECT_SOURCE_DIR}/cli)
gpuzone_add_test(analysis_sums
    SOURCES test_sums.c ${cli}/base.c LIBRARIES gpuzone_analysis)
gpuzone_add_test(analysis_stats SOURCES test_stats.c LIBRARIES test_support test_builder)
gpuzone_add_test(analysis_explain SOURCES test_explain.c LIBRARIES test_support test_builder)

if(TARGET hitches_sample)
    gpuzone_add_test(analysis_hitches SOURCES test_hitches.c ../programs/x_server.c
                     LIBRARIES test_support)
    target_compile_definitions(test_analysis_hitches PRIVATE
        HITCHES="$<TARGET_FILE:hitches_sample>")
    add_dependencies(test_analysis_hitches hitches_sample)
endif()
