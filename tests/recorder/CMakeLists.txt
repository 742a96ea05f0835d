add_executable(recorder_subject subject.c subject_capture.c subject_flight.c subject_interrupted.c subject_life.c
    subject_session.c)
target_link_libraries(recorder_subject PRIVATE gpuzone test_await Threads::Threads ${CMAKE_DL_LIBS})

add_library(recorder_plugin MODULE plugin.c)
target_link_libraries(recorder_plugin PRIVATE gpuzone)

add_executable(recorder_starved starved.c)
target_link_libraries(recorder_starved PRIVATE gpuzone::static)
target_link_options(recorder_starved PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=mmap64,--wrap=open64)

add_library(recorder_tally STATIC tally.c)
target_link_libraries(recorder_tally PUBLIC test_support gpuzone_trace)
add_dependencies(recorder_tally recorder_subject recorder_plugin recorder_starved)

gpuzone_add_test(recorder_pack SOURCES pack.c $<TARGET_OBJECTS:gpuzone_format> LIBRARIES test_support)
gpuzone_add_test(recorder_session SOURCES session.c LIBRARIES recorder_tally)
gpuzone_add_test(recorder_life SOURCES life.c LIBRARIES recorder_tally)
gpuzone_add_test(recorder_flight LIBRARIES recorder_tally gpuzone_os SOURCES flight.c
    ${PROJECT_SOURCE_DIR}/cpu/flight/bytes.c ${PROJECT_SOURCE_DIR}/cpu/flight/record_list.c)

gpuzone_add_test(recorder_drained SOURCES drained.c LIBRARIES recorder_tally)
gpuzone_add_test(recorder_capture SOURCES capture.c LIBRARIES recorder_tally)

add_executable(recorder_shader_subject shader_subject.c $<TARGET_OBJECTS:gpuzone>
    $<TARGET_OBJECTS:gpuzone_format> $<$<TARGET_EXISTS:gpuzone_glad>:$<TARGET_OBJECTS:gpuzone_glad>>)
target_link_options(recorder_shader_subject PRIVATE $<TARGET_PROPERTY:gpuzone,WRAP_OPTION>)
target_include_directories(recorder_shader_subject PRIVATE ${PROJECT_SOURCE_DIR}/include)
gpuzone_add_test(recorder_shaders SOURCES shaders.c LIBRARIES test_support gpuzone_trace)
target_compile_definitions(test_recorder_shaders PRIVATE
    SUBJECT="$<TARGET_FILE:recorder_shader_subject>")
add_dependencies(test_recorder_shaders recorder_shader_subject)

# A sanitizer's runtime and an emulator have threads and system calls of their own.
if(NOT GPUZONE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_executable(recorder_confined confined.c)
    target_link_libraries(recorder_confined PRIVATE gpuzone::static Threads::Threads)
    add_executable(recorder_unforetold confined.c)
    target_compile_definitions(recorder_unforetold PRIVATE UNFORETOLD)
    target_link_libraries(recorder_unforetold PRIVATE gpuzone Threads::Threads)
    gpuzone_add_test(recorder_confinement SOURCES confinement.c LIBRARIES recorder_tally)
    add_dependencies(test_recorder_confinement recorder_confined recorder_unforetold)
endif()

if(TARGET gpuzone_vulkan)
    find_package(Vulkan REQUIRED)
    add_executable(recorder_static_vulkan static_vulkan.c)
    target_link_libraries(recorder_static_vulkan PRIVATE gpuzone::static Vulkan::Vulkan ${CMAKE_DL_LIBS})
    # The worst case: the program offers its symbols to the layer.
    set_target_properties(recorder_static_vulkan PROPERTIES ENABLE_EXPORTS ON)
    add_dependencies(test_recorder_life recorder_static_vulkan)
    target_compile_definitions(test_recorder_life PRIVATE HAS_VULKAN)
endif()
