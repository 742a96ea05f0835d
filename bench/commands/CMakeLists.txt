add_executable(commands_workload workload.c)
target_link_libraries(commands_workload PRIVATE gpuzone::gpuzone Threads::Threads)
add_executable(commands_short_frames short_frames.c)
target_link_libraries(commands_short_frames PRIVATE gpuzone::gpuzone Threads::Threads)

add_library(commands_runs STATIC runs.c)
target_compile_definitions(commands_runs PRIVATE
    COMMAND_PATH="$<TARGET_FILE:gpuzone_cli>" WORKLOAD_PATH="$<TARGET_FILE:commands_workload>")
target_link_libraries(commands_runs PRIVATE bench_support)
add_dependencies(commands_runs gpuzone_cli commands_workload)

foreach(name speed scale window)
    bench_add(commands_${name} SOURCES ${name}.c LIBRARIES commands_runs)
endforeach()
target_compile_definitions(bench_commands_window PRIVATE
    SHORT_FRAMES_PATH="$<TARGET_FILE:commands_short_frames>")
add_dependencies(bench_commands_window commands_short_frames)
