bench_add(record SOURCES record.c ../cpu/loops.c LIBRARIES gpuzone::gpuzone)
target_compile_definitions(bench_record PRIVATE GPUZONE_COMMAND="$<TARGET_FILE:gpuzone_cli>"
                           SELF="$<TARGET_FILE:bench_record>")
add_dependencies(bench_record gpuzone_cli)

# Other people's programs cannot load a layer that is built with a sanitizer as they are.
if(GPUZONE_SANITIZE OR
   NOT (TARGET gpuzone_vulkan_layer AND TARGET gpuzone_opengl_layer AND TARGET gpuzone_opencl_layer))
    return()
endif()

add_library(self_timed MODULE self_timed.c)
target_link_libraries(self_timed PRIVATE ${CMAKE_DL_LIBS})

foreach(name programs counts)
    bench_add(${name} SOURCES ${name}.c subjects.c)
    target_compile_definitions(bench_${name} PRIVATE GPUZONE_COMMAND="$<TARGET_FILE:gpuzone_cli>"
                               SELF_TIMED_LIBRARY="$<TARGET_FILE:self_timed>")
    add_dependencies(bench_${name} self_timed
                     gpuzone_cli gpuzone_vulkan_layer gpuzone_opengl_layer gpuzone_opencl_layer)
endforeach()
