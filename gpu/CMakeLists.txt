target_sources(gpuzone PRIVATE
    engine.c handle_map.c marks.c poller.c track.c trampolines.c unknown_command.c)
add_subdirectory(vulkan)
add_subdirectory(opengl)
add_subdirectory(opencl)
add_subdirectory(custom)
