find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
foreach(name IN ITEMS finished live)
    add_test(NAME view_figures_${name}
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(view_figures_${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
        "GPUZONE_TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/view_server")
endforeach()
