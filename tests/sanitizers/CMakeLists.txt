# These put an ordinary build into programs that the machine's own compilers build with sanitizers.
if(GPUZONE_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT (TARGET stars AND TARGET ripples AND TARGET heat))
    return()
endif()

gpuzone_add_test(sanitizers SOURCES test_sanitizers.c LIBRARIES test_support)
add_dependencies(test_sanitizers gpuzone_product)

# For the linter. The test builds them itself.
add_library(sanitizers_programs OBJECT EXCLUDE_FROM_ALL linked.c unmodified.c)
