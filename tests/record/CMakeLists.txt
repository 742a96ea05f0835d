gpuzone_add_test(record_threads SOURCES threads.c
                 LIBRARIES test_support gpuzone gpuzone_os_command Threads::Threads)
gpuzone_add_test(record_patterns SOURCES patterns.c LIBRARIES test_support gpuzone_os_command)
