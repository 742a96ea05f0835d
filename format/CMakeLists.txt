add_library(gpuzone_format OBJECT busy.c pack.c)
