gpuzone_add_test(hardware_drivers_packets SOURCES packets.c shapes.c LIBRARIES test_vulkan_rig)
