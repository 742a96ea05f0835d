gpuzone_add_test(cli_usage SOURCES test_usage.c LIBRARIES test_support)
target_compile_definitions(test_cli_usage PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")

set(cli ${PROJECT_SOURCE_DIR}/cli)
gpuzone_add_test(cli_lanes
    SOURCES test_lanes.c ${cli}/base.c ${cli}/export/flames.c ${cli}/export/lanes.c
    LIBRARIES gpuzone_analysis)

add_library(test_cli_support STATIC scene.c view.c)
target_link_libraries(test_cli_support PUBLIC test_support test_builder)
gpuzone_add_test(cli_convert SOURCES test_convert.c LIBRARIES test_cli_support)
gpuzone_add_test(cli_cpu_side SOURCES test_cpu_side.c LIBRARIES test_cli_support)
gpuzone_add_test(cli_timeline SOURCES test_timeline.c LIBRARIES test_cli_support)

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
