# hardware_check, and the list of what scripts/bundle packs with it. The target `hardware` builds all
# of that.

# The tests that say something of a driver, and need no other program. The longest come first.
# Of the aliases, only the cases that start with "a" use the driver.
set(vulkan_tests vulkan_lifetime vulkan_detail contract_vulkan vulkan_labels vulkan_passes
    vulkan_programs vulkan_explicit vulkan_secondaries vulkan_hitches vulkan_reuse vulkan_aliases:a*)
set(vulkan_libraries hostile_layer test_vulkan_prototypes)
set(opengl_tests contract_opengl opengl_contexts opengl_harmless opengl_zones)
set(opencl_tests contract_opencl opencl_commands opencl_completion opencl_hiding opencl_zones)
set(opencl_libraries test_opencl_mock)

set(apis "")
set(tests "")
set(targets gpuzone_cli hardware_check)
foreach(api IN ITEMS vulkan opengl opencl)
    if(TARGET gpu_time_${api})
        string(APPEND apis "\"${api}\",")
        list(APPEND tests ${${api}_tests})
        list(APPEND targets gpu_time_${api} gpuzone_${api}_layer ${${api}_libraries})
    endif()
endforeach()
list(TRANSFORM tests REPLACE "^([^:]+).*" "test_\\1" OUTPUT_VARIABLE programs)
list(APPEND targets ${programs})
list(JOIN tests " " tests)

add_executable(hardware_check base.c main.c report.c results.c steps.c surroundings.c)
target_compile_definitions(hardware_check PRIVATE "HARDWARE_APIS=${apis}" HARDWARE_TESTS="${tests}")
target_link_libraries(hardware_check PRIVATE ${CMAKE_DL_LIBS})
# It frees nothing, and a sanitizer's runtime is more than libc.
target_compile_options(hardware_check PRIVATE -fno-sanitize=all)
target_link_options(hardware_check PRIVATE -fno-sanitize=all)

add_custom_target(hardware)
add_dependencies(hardware ${targets})
list(TRANSFORM targets REPLACE "(.+)" "$<TARGET_FILE:\\1>\n" OUTPUT_VARIABLE files)
string(JOIN "" files ${files} "$<TARGET_SONAME_FILE:gpuzone>\n")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/hardware/files.txt CONTENT "${files}")

if(NOT GPUZONE_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND TARGET gpu_time_vulkan)
    gpuzone_add_test(hardware_bundle SOURCES test_bundle.c LIBRARIES test_hostile)
    add_dependencies(test_hardware_bundle hardware)
    set_tests_properties(hardware_bundle PROPERTIES TIMEOUT 1800)
endif()
