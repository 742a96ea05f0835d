# hardware_check, and the list of what scripts/pack-bundle packs with it. The target `hardware` builds all
# of that.

# The tests that say something of a driver, and need no other program. The longest come first.
# Of the aliases, only the cases that start with "a" use the driver.
set(vulkan_tests vulkan_lifetime vulkan_detail contract_vulkan vulkan_labels vulkan_passes
    vulkan_programs vulkan_explicit vulkan_secondaries vulkan_hitches vulkan_reuse vulkan_compute
    vulkan_aliases:a*)
set(opengl_tests contract_opengl opengl_contexts opengl_harmless opengl_zones opengl_flushes)
set(opencl_tests contract_opencl opencl_commands opencl_completion opencl_hiding opencl_zones
    opencl_clocks)

set(apis "")
set(tests "")
set(targets gpuzone_cli hardware_check)
foreach(api IN ITEMS vulkan opengl opencl)
    if(TARGET gpu_time_${api})
        string(APPEND apis "\"${api}\",")
        list(APPEND tests ${${api}_tests})
        list(APPEND targets gpu_time_${api})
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

# Lists the programs and shared libraries that `hardware` depends on, once all targets are known.
function(list_hardware_files)
    set(pending hardware)
    set(seen "")
    set(files "")
    while(pending)
        list(POP_FRONT pending target)
        if(NOT TARGET ${target} OR target IN_LIST seen)
            continue()
        endif()
        list(APPEND seen ${target})
        foreach(property IN ITEMS TYPE IMPORTED ALIASED_TARGET LINK_LIBRARIES MANUALLY_ADDED_DEPENDENCIES)
            get_property(${property} TARGET ${target} PROPERTY ${property})
        endforeach()
        list(APPEND pending ${ALIASED_TARGET} ${LINK_LIBRARIES} ${MANUALLY_ADDED_DEPENDENCIES})
        if(IMPORTED OR ALIASED_TARGET)
            continue()
        elseif(TYPE STREQUAL SHARED_LIBRARY)
            string(APPEND files "$<TARGET_SONAME_FILE:${target}>\n")
        elseif(TYPE MATCHES "EXECUTABLE|MODULE_LIBRARY")
            string(APPEND files "$<TARGET_FILE:${target}>\n")
        endif()
    endwhile()
    file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/hardware/files.txt CONTENT "${files}")
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL list_hardware_files)

if(NOT GPUZONE_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND TARGET gpu_time_vulkan)
    gpuzone_add_test(hardware_bundle SOURCES test_bundle.c LIBRARIES test_hostile test_gpu_machine)
    add_dependencies(test_hardware_bundle hardware)
    set_tests_properties(hardware_bundle PROPERTIES TIMEOUT 1800)
endif()
