if(NOT TARGET gpuzone_cli OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_library(test_nvml SHARED nvml.c)
set_target_properties(test_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nvml)

add_library(test_gpu_machine STATIC machine.c)
target_link_libraries(test_gpu_machine PUBLIC test_support m)
add_dependencies(test_gpu_machine test_nvml)

foreach(name IN ITEMS sensors shares)
    gpuzone_add_test(gpu_state_${name} SOURCES test_${name}.c rounds.c
                     LIBRARIES test_gpu_machine gpuzone_os_command ${CMAKE_DL_LIBS})
endforeach()

add_executable(gpu_state_program program.c)
target_link_libraries(gpu_state_program PRIVATE gpuzone::gpuzone)
gpuzone_add_test(gpu_state_record SOURCES test_record.c LIBRARIES test_gpu_machine test_cli_support)
target_compile_definitions(test_gpu_state_record PRIVATE PROGRAM="$<TARGET_FILE:gpu_state_program>")
add_dependencies(test_gpu_state_record gpu_state_program)

gpuzone_add_test(gpu_state_summary SOURCES test_summary.c LIBRARIES test_support gpuzone_analysis)

if(TARGET gpuzone_vulkan_layer)
    find_package(Vulkan REQUIRED)
    gpuzone_add_test(gpu_state_vulkan SOURCES test_vulkan.c LIBRARIES test_support Vulkan::Vulkan)
endif()
