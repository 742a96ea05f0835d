bench_add(view SOURCES view.c client.c LIBRARIES commands_runs)
target_compile_definitions(bench_view PRIVATE
    COMMAND_PATH="$<TARGET_FILE:gpuzone_cli>" LONG_RUN_PATH="$<TARGET_FILE:long_run>")
add_dependencies(bench_view long_run)
