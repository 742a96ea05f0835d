# A job for each API that is built. Each needs that API's headers, and none links its loader.
set(jobs "")
foreach(api IN ITEMS vulkan opengl opencl)
    if(TARGET gpuzone_${api}_layer)
        string(APPEND jobs "job_${api},")
    else()
        string(APPEND jobs "NULL,")
        set_property(SOURCE doctor/job_${api}.c PROPERTY HEADER_FILE_ONLY ON)
    endif()
endforeach()
set_property(SOURCE doctor/job.c APPEND PROPERTY COMPILE_DEFINITIONS "CLI_API_JOBS=${jobs}")
set_property(SOURCE doctor/api.c APPEND PROPERTY COMPILE_DEFINITIONS
    CLI_SONAME="$<TARGET_SONAME_FILE_NAME:gpuzone>")

if(TARGET gpuzone_vulkan_layer)
    target_include_directories(gpuzone_cli SYSTEM PRIVATE ${GPUZONE_VULKAN_INCLUDE_DIR})
endif()
if(TARGET gpuzone_opengl_layer)
    target_include_directories(gpuzone_cli SYSTEM PRIVATE
        $<TARGET_PROPERTY:gpuzone_glad,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
if(TARGET gpuzone_opencl_layer)
    target_link_libraries(gpuzone_cli PRIVATE gpuzone_opencl_headers)
endif()
