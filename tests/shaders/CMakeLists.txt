add_library(test_shader_scene STATIC scene.c)
target_link_libraries(test_shader_scene PUBLIC test_support test_builder)

foreach(name IN ITEMS listing figures dump diff)
    gpuzone_add_test(shaders_${name} SOURCES test_${name}.c LIBRARIES test_shader_scene)
endforeach()
