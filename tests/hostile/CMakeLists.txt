# A mock of bad drivers. Its clock and settings know no graphics API.
add_library(hostile_faults STATIC clock.c settings.c)

add_library(hostile_layer MODULE calibration.c checker.c commands.c completion.c device.c layer.c
            objects.c physical.c queues.c report.c resources.c results.c)
target_link_libraries(hostile_layer PRIVATE hostile_faults Threads::Threads)
target_link_options(hostile_layer PRIVATE LINKER:-z,nodelete)

set(data_dir ${PROJECT_BINARY_DIR}/tests/share)
file(GENERATE OUTPUT ${data_dir}/vulkan/explicit_layer.d/hostile.json INPUT manifest.json.in)

add_library(test_hostile STATIC use.c)
target_link_libraries(test_hostile PUBLIC test_support)
add_dependencies(test_hostile hostile_layer)

gpuzone_add_test(hostile_clock SOURCES test_clock.c LIBRARIES hostile_faults test_support)

if(NOT TARGET gpuzone_vulkan)
    return()
endif()

add_library(test_hostile_cases STATIC cases.c)
target_link_libraries(test_hostile_cases PUBLIC test_vulkan_rig test_hostile)

foreach(suite IN ITEMS checks faults)
    gpuzone_add_test(hostile_${suite} SOURCES test_${suite}.c LIBRARIES test_hostile_cases)
endforeach()
