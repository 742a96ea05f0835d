find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_executable(skipping_cases skipping_cases.c)
target_link_libraries(skipping_cases PRIVATE test_support)

if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME skips COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_skips.py
                                $<TARGET_FILE:skipping_cases>)
endif()
