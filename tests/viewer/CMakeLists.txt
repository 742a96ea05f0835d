add_executable(viewer_trace write_trace.c ../report/traces.c ../report/shaded_game.c)
target_link_libraries(viewer_trace PRIVATE PkgConfig::CMOCKA test_support test_builder m)

add_executable(viewer_game game.c)
target_link_libraries(viewer_game PRIVATE gpuzone::gpuzone Threads::Threads)

find_program(NODE NAMES node nodejs)
# These test the page. The tests view_* put the server under sanitizers.
if(NODE AND NOT GPUZONE_SANITIZE)
    file(GLOB scripts CONFIGURE_DEPENDS *.test.mjs)
    foreach(script IN LISTS scripts)
        get_filename_component(name ${script} NAME_WE)
        add_test(NAME viewer_${name} COMMAND ${NODE} ${script})
        set_tests_properties(viewer_${name} PROPERTIES TIMEOUT 600
                             ENVIRONMENT GPUZONE_TEST_BUILD=${PROJECT_BINARY_DIR})
    endforeach()
endif()
