add_library(test_cases STATIC cases.c)
target_link_libraries(test_cases PUBLIC test_support gpuzone::gpuzone Threads::Threads)

add_library(test_requests STATIC requests.c)
target_link_libraries(test_requests PUBLIC test_support gpuzone::gpuzone)

# OpenGL's adapter is with its other tests.
add_library(test_contract STATIC suite.c pauses.c)
target_link_libraries(test_contract PUBLIC test_cases test_requests)

if(TARGET gpuzone_vulkan)
    gpuzone_add_test(contract_vulkan SOURCES vulkan_adapter.c LIBRARIES test_contract test_vulkan_rig)
endif()
if(TARGET gpuzone_opencl_layer)
    gpuzone_add_test(contract_opencl SOURCES opencl_adapter.c LIBRARIES test_contract test_opencl_rig)
endif()
