if(TARGET gpuzone_opengl_layer)
    gpuzone_add_test(reliability_opengl SOURCES opengl.c
                     LIBRARIES test_gl_drivers test_gl_headless gpuzone)
endif()

if(NOT TARGET gpuzone_vulkan)
    return()
endif()

find_package(Vulkan REQUIRED)
gpuzone_add_test(reliability_vulkan SOURCES vulkan.c LIBRARIES test_hostile_cases)
gpuzone_add_test(reliability_soak SOURCES soak.c LIBRARIES test_support gpuzone Vulkan::Vulkan)
