add_library(test_window_support STATIC event_list.c)
target_link_libraries(test_window_support PUBLIC test_support gpuzone_trace)
target_compile_definitions(test_window_support PUBLIC
    SHORT_FRAMES="$<TARGET_FILE:commands_short_frames>")
add_dependencies(test_window_support commands_short_frames gpuzone_cli)

if(NOT CMAKE_CROSSCOMPILING)
    gpuzone_add_test(window_seek SOURCES test_seek.c LIBRARIES test_window_support test_properties)
    set_tests_properties(window_seek PROPERTIES COST 30) # it is long, so it starts early
endif()
