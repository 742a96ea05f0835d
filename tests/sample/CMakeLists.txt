find_package(Threads REQUIRED)
add_library(sample_plugin MODULE plugin.c)
add_executable(sample_program_without_gpuzone program.c)
target_link_libraries(sample_program_without_gpuzone PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# At a fixed address, unlike the others.
add_executable(sample_zones zones.c)
target_link_libraries(sample_zones PRIVATE gpuzone::gpuzone)
target_link_options(sample_zones PRIVATE -no-pie)

# Static, so that another user can run a copy.
foreach(target IN ITEMS sample_game sample_game_with_frame_pointers)
    add_executable(${target} game.c)
    target_compile_options(${target} PRIVATE -fno-sanitize=all) # which would reshape its frames
    target_link_libraries(${target} PRIVATE gpuzone::static Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Optimised and without frame pointers, as programs are shipped.
foreach(target IN ITEMS sample_plugin sample_program_without_gpuzone sample_zones sample_game
        sample_game_with_frame_pointers)
    target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer
        -fno-optimize-sibling-calls $<$<C_COMPILER_ID:Clang>:-gdwarf-aranges>)
endforeach()
target_compile_options(sample_game_with_frame_pointers PRIVATE -fno-omit-frame-pointer
    -fstack-clash-protection)

foreach(name IN ITEMS stacks system waits flight)
    gpuzone_add_test(sample_${name} SOURCES test_${name}.c sampled.c LIBRARIES test_support)
    add_dependencies(test_sample_${name} sample_plugin sample_program_without_gpuzone sample_zones
        sample_game sample_game_with_frame_pointers)
endforeach()
