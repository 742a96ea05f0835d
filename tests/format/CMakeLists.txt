gpuzone_add_test(codec SOURCES codec.c LIBRARIES test_support)
gpuzone_add_test(gpu_arguments SOURCES gpu_arguments.c ${PROJECT_SOURCE_DIR}/gpu/marks.c
                 LIBRARIES test_cli_support)
gpuzone_add_test(results_run SOURCES results_run.c LIBRARIES test_cli_support test_transcript)
