add_library(gpuzone_calibrate STATIC clock_fit.c curve.c epochs.c stale.c tick_map.c unwrap.c)
target_link_libraries(gpuzone_calibrate PRIVATE m)
