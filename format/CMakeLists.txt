file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gpuzone_format OBJECT ${sources})
