# The browsers' tests and bench/view run it too.
add_executable(long_run long_run.c)
target_link_libraries(long_run PRIVATE gpuzone::gpuzone Threads::Threads)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME view_timeline
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_timeline.py)
set_tests_properties(view_timeline PROPERTIES TIMEOUT 600 ENVIRONMENT
    "GPUZONE_TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/view_server")
