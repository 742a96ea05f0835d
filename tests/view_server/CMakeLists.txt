find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
foreach(name IN ITEMS safety serving top)
    add_test(NAME view_${name}
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(view_${name} PROPERTIES TIMEOUT 600
                         ENVIRONMENT GPUZONE_TEST_BUILD=${PROJECT_BINARY_DIR})
endforeach()
