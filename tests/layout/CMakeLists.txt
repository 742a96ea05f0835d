find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME layout COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py
                             ${PROJECT_BINARY_DIR} ${CMAKE_NM} ${CMAKE_C_COMPILER})
