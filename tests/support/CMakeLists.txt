pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

set(asan_runtime "")
if(GPUZONE_SANITIZE MATCHES "address")
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

add_library(test_keep_loaded MODULE keep_loaded.c)
target_link_libraries(test_keep_loaded PRIVATE ${CMAKE_DL_LIBS})

add_library(test_await STATIC await.c build_folder.c)
target_compile_definitions(test_await PRIVATE TEST_BUILD_DIR="${PROJECT_BINARY_DIR}")

add_library(test_support STATIC command.c hardware_driver.c test.c polling.c timeline.c vulkan_stack.c)
target_link_libraries(test_support PUBLIC test_await PkgConfig::CMOCKA PkgConfig::YAJL)
target_compile_definitions(test_support PRIVATE
    TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    TEST_ASAN_RUNTIME="${asan_runtime}"
    TEST_KEEP_LOADED="$<TARGET_FILE:test_keep_loaded>")
add_dependencies(test_support test_keep_loaded)
configure_file(vk_layer_settings.txt ${PROJECT_BINARY_DIR}/tests/share/vk_layer_settings.txt COPYONLY)
set(uses gpuzone_vulkan_layer)
if(NOT CMAKE_CROSSCOMPILING)
    list(APPEND uses gpuzone_cli)
endif()
foreach(used IN LISTS uses)
    if(TARGET ${used})
        add_dependencies(test_support ${used})
    endif()
endforeach()
