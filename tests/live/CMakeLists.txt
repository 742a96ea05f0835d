if(CMAKE_CROSSCOMPILING)
    return()
endif()

add_executable(live_puppet puppet.c)
target_link_libraries(live_puppet PRIVATE gpuzone::gpuzone)

add_library(test_live_support STATIC following.c)
target_link_libraries(test_live_support PUBLIC test_window_support gpuzone_cli_objects)
target_compile_definitions(test_live_support PUBLIC
    PUPPET="$<TARGET_FILE:live_puppet>" AGED="$<TARGET_FILE:live_aged>")
add_dependencies(test_live_support live_puppet live_aged)

foreach(name IN ITEMS growing names running)
    gpuzone_add_test(live_${name} SOURCES test_${name}.c LIBRARIES test_live_support)
endforeach()
