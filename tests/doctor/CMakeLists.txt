add_library(doctor_fault MODULE fault.c)
target_compile_options(doctor_fault PRIVATE -fno-sanitize=all)
target_link_options(doctor_fault PRIVATE -fno-sanitize=all)

if(NOT (TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer AND TARGET gpuzone_opencl_layer))
    return()
endif()

gpuzone_add_test(doctor SOURCES drivers.c installation.c main.c surroundings.c visit.c
                 LIBRARIES test_hostile)
target_compile_definitions(test_doctor PRIVATE FAULT_LIBRARY="$<TARGET_FILE:doctor_fault>"
    SAMPLE_PROGRAM="$<TARGET_FILE:sample_program_without_gpuzone>")
add_dependencies(test_doctor doctor_fault test_opencl_mock_runtime sample_program_without_gpuzone)
