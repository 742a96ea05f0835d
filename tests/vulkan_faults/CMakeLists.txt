if(NOT TARGET gpuzone_vulkan)
    return()
endif()

foreach(suite IN ITEMS clocks extensions failures families random_frames routes)
    gpuzone_add_test(vulkan_faults_${suite} SOURCES ${suite}.c LIBRARIES test_hostile_cases)
endforeach()
gpuzone_add_test(vulkan_faults_allocations SOURCES allocations.c host_memory.c
                 LIBRARIES test_hostile_cases)
