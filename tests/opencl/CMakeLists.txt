if(NOT TARGET gpuzone_opencl_layer)
    return()
endif()

find_library(OPENCL_LOADER OpenCL REQUIRED)

add_library(test_opencl_mock MODULE mock.c mock_layer.c)
target_link_libraries(test_opencl_mock PRIVATE gpuzone_opencl_headers hostile_faults Threads::Threads
    ${CMAKE_DL_LIBS})

add_library(test_opencl_mock_runtime MODULE mock_runtime.c mock_layer.c)
target_link_libraries(test_opencl_mock_runtime PRIVATE gpuzone_opencl_headers)

add_executable(opencl_abilities abilities.c)
target_link_libraries(opencl_abilities PRIVATE gpuzone_opencl_headers ${OPENCL_LOADER} ${CMAKE_DL_LIBS})

add_library(test_opencl_rig STATIC rig.c)
target_link_libraries(test_opencl_rig PUBLIC test_cases gpuzone_opencl_headers ${OPENCL_LOADER})
add_dependencies(test_opencl_rig test_opencl_mock test_opencl_mock_runtime opencl_abilities
    gpuzone_opencl_layer)

foreach(suite IN ITEMS clocks command_buffers commands completion hiding pairs programs record
        runtimes shaders shutdown unseen zones)
    gpuzone_add_test(opencl_${suite} SOURCES ${suite}.c LIBRARIES test_opencl_rig)
endforeach()
target_link_libraries(test_opencl_shutdown PRIVATE ${CMAKE_DL_LIBS})
gpuzone_add_test(opencl_protocol SOURCES protocol.c
    LIBRARIES test_support gpuzone_opencl_headers ${CMAKE_DL_LIBS})
add_dependencies(test_opencl_protocol gpuzone_opencl_layer)

# That it links without gpuzone is the point.
add_executable(heat_compiled_out ${PROJECT_SOURCE_DIR}/samples/opencl/heat.c)
target_compile_definitions(heat_compiled_out PRIVATE GPUZONE_COMPILE_OUT)
target_link_libraries(heat_compiled_out PRIVATE gpuzone_opencl_headers ${OPENCL_LOADER})

foreach(suite IN ITEMS programs record)
    add_dependencies(test_opencl_${suite} heat heat_compiled_out)
endforeach()

add_executable(opencl_unloader unloader.c)
target_link_libraries(opencl_unloader PRIVATE gpuzone_opencl_headers ${CMAKE_DL_LIBS})
add_dependencies(test_opencl_programs opencl_unloader)
