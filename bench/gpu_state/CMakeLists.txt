if(TARGET gpuzone_cli AND NOT CMAKE_CROSSCOMPILING)
    bench_add(gpu_state SOURCES cost.c LIBRARIES test_gpu_machine gpuzone_os_command)
endif()
