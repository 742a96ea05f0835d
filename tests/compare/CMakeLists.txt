gpuzone_add_test(diff SOURCES test_diff.c LIBRARIES test_cli_support)
gpuzone_add_test(diff_costs SOURCES test_diff_costs.c LIBRARIES test_cli_support m)
gpuzone_add_test(diff_rates SOURCES test_diff_rates.c LIBRARIES test_support test_builder m)
gpuzone_add_test(merge SOURCES test_merge.c LIBRARIES test_cli_support)
gpuzone_add_test(slice SOURCES test_slice.c LIBRARIES test_cli_support)

if(GPUZONE_SANITIZE) # it only repeats what the test `diff` runs, to count the verdicts
    set_tests_properties(diff_rates PROPERTIES DISABLED ON)
endif()

add_executable(ping_pong ping_pong.c)
target_link_libraries(ping_pong PRIVATE gpuzone::gpuzone)
target_compile_definitions(test_merge PRIVATE PING_PONG="$<TARGET_FILE:ping_pong>")
add_dependencies(test_merge ping_pong)
