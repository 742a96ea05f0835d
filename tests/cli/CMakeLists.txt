gpuzone_add_test(cli_usage SOURCES test_usage.c LIBRARIES test_support)
target_compile_definitions(test_cli_usage PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")

set(cli ${PROJECT_SOURCE_DIR}/cli)
gpuzone_add_test(cli_lanes
    SOURCES test_lanes.c ${cli}/common/messages.c ${cli}/export/gpu_order.c ${cli}/export/lanes.c
            ${cli}/export/tracks.c ${cli}/export/timeline_plain.c ${cli}/common/texts.c
    LIBRARIES gpuzone_analysis gpuzone_os_command)

add_library(test_cli_support STATIC scene.c view.c)
target_link_libraries(test_cli_support PUBLIC test_support test_builder)
gpuzone_add_test(cli_convert SOURCES test_convert.c LIBRARIES test_cli_support)
gpuzone_add_test(cli_cpu_side SOURCES test_cpu_side.c LIBRARIES test_cli_support)
gpuzone_add_test(cli_timeline SOURCES test_timeline.c LIBRARIES test_cli_support)
gpuzone_add_test(cli_large SOURCES test_large.c LIBRARIES test_cli_support)
target_compile_definitions(test_cli_large PRIVATE WORKLOAD="$<TARGET_FILE:commands_workload>")
add_dependencies(test_cli_large commands_workload)

add_executable(cli_program program.c)
target_link_libraries(cli_program PRIVATE gpuzone::gpuzone)
foreach(name IN ITEMS record places)
    gpuzone_add_test(cli_${name} SOURCES test_${name}.c LIBRARIES test_support test_builder)
    target_compile_definitions(test_cli_${name} PRIVATE TEST_PROGRAM="$<TARGET_FILE:cli_program>")
    add_dependencies(test_cli_${name} cli_program)
endforeach()

gpuzone_add_test(cli_habits SOURCES test_habits.c LIBRARIES test_support)
target_compile_definitions(test_cli_habits PRIVATE TEST_PROGRAM="$<TARGET_FILE:cli_program>"
    HAS_MANUAL=$<TARGET_EXISTS:gpuzone_manual>)
add_dependencies(test_cli_habits cli_program)
if(TARGET gpuzone_manual)
    add_dependencies(test_cli_habits gpuzone_manual)
endif()

if(TARGET gpuzone_vulkan_layer)
    gpuzone_add_test(cli_vulkan SOURCES test_vulkan.c ../programs/x_server.c
                     LIBRARIES test_cli_support)
endif()

if(TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer AND TARGET gpuzone_opencl_layer)
    add_executable(gpu_user gpu_user.c)
    target_include_directories(gpu_user SYSTEM PRIVATE ${GPUZONE_VULKAN_INCLUDE_DIR})
    target_link_libraries(gpu_user PRIVATE gpuzone_opencl_headers ${CMAKE_DL_LIBS})
    add_executable(static_gpu_user gpu_user.c)
    target_compile_definitions(static_gpu_user PRIVATE IS_STATIC)
    target_compile_options(static_gpu_user PRIVATE -fno-sanitize=all)
    target_link_options(static_gpu_user PRIVATE -static -fno-sanitize=all)

    gpuzone_add_test(cli_reasons SOURCES test_reasons.c LIBRARIES test_support)
    target_compile_definitions(test_cli_reasons PRIVATE
        GPU_USER="$<TARGET_FILE:gpu_user>" STATIC_GPU_USER="$<TARGET_FILE:static_gpu_user>")
    add_dependencies(test_cli_reasons gpu_user static_gpu_user)
endif()
