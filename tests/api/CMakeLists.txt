add_library(test_round_trip STATIC round_trip.c)
target_link_libraries(test_round_trip PUBLIC test_support gpuzone::gpuzone Threads::Threads)

foreach(topic IN ITEMS zones tracks fibers locks memory system queue lifetime headers programs
                       repeated thread_time untimely)
    gpuzone_add_test(api_${topic} SOURCES test_${topic}.c LIBRARIES test_round_trip ${CMAKE_DL_LIBS})
endforeach()

if(GPUZONE_SANITIZE) # it only runs compilers
    set_tests_properties(api_headers PROPERTIES DISABLED ON)
endif()

target_sources(test_api_zones PRIVATE short_wchar.c)
set_source_files_properties(short_wchar.c PROPERTIES COMPILE_OPTIONS -fshort-wchar)
target_compile_definitions(test_api_headers PRIVATE TEST_VERSION="${PROJECT_VERSION}")

add_library(api_plugin MODULE plugin.c)
# Two copies of it share their category, which AddressSanitizer would take for a mistake.
set_target_properties(api_plugin PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(api_plugin PRIVATE -fno-sanitize=address)
target_link_libraries(api_plugin PRIVATE gpuzone::gpuzone)
target_compile_definitions(test_api_lifetime PRIVATE TEST_PLUGIN="$<TARGET_FILE:api_plugin>")
add_dependencies(test_api_lifetime api_plugin)

add_executable(api_traced_malloc traced_malloc.c)
target_link_libraries(api_traced_malloc PRIVATE gpuzone::gpuzone Threads::Threads)
add_executable(api_locked_heap locked_heap.c)
target_link_libraries(api_locked_heap PRIVATE gpuzone::gpuzone Threads::Threads)
add_dependencies(test_api_programs api_traced_malloc api_locked_heap)
if(GPUZONE_SANITIZE MATCHES "address|thread")
    target_compile_definitions(test_api_programs PRIVATE TEST_SANITIZER_OWNS_MALLOC)
endif()

add_executable(api_untimely untimely.c)
target_link_libraries(api_untimely PRIVATE gpuzone::gpuzone Threads::Threads)
add_dependencies(test_api_untimely api_untimely)

# A sanitizer has buffers and thread-local data of its own.
if(NOT GPUZONE_SANITIZE)
    gpuzone_add_test(api_footprint SOURCES test_footprint.c LIBRARIES test_support)
    add_executable(api_idle idle.c)
    target_link_libraries(api_idle PRIVATE gpuzone::gpuzone Threads::Threads)
    add_executable(api_loader loader.c)
    target_link_libraries(api_loader PRIVATE ${CMAKE_DL_LIBS})
    add_dependencies(test_api_footprint api_idle api_loader)
endif()

add_executable(api_no_writer no_writer.c)
target_link_libraries(api_no_writer PRIVATE gpuzone::static)
target_link_options(api_no_writer PRIVATE LINKER:--wrap=pthread_create)
add_dependencies(test_api_programs api_no_writer)

target_compile_definitions(test_api_programs PRIVATE TEST_JOBS="$<TARGET_FILE:job_system>")
add_dependencies(test_api_programs job_system)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    add_executable(api_cpp_program cpp_program.cpp)
    target_link_libraries(api_cpp_program PRIVATE gpuzone::gpuzone Threads::Threads)
    set_target_properties(api_cpp_program PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
    add_dependencies(test_api_programs api_cpp_program)

    add_library(api_cpp_second_file OBJECT cpp_plugin.cpp)
    target_compile_definitions(api_cpp_second_file PRIVATE SECOND_FILE)
    add_library(api_cpp_plugin MODULE cpp_plugin.cpp)
    target_link_libraries(api_cpp_plugin PRIVATE api_cpp_second_file gpuzone::gpuzone)
    set_target_properties(api_cpp_plugin api_cpp_second_file PROPERTIES CXX_STANDARD 17)
    add_dependencies(test_api_lifetime api_cpp_plugin)
endif()

if(TARGET gpuzone_vulkan)
    find_package(Vulkan REQUIRED)
    add_executable(api_vulkan_program vulkan_program.c)
    target_link_libraries(api_vulkan_program PRIVATE gpuzone::gpuzone Vulkan::Vulkan)
    add_dependencies(test_api_programs api_vulkan_program)
    target_compile_definitions(test_api_headers PRIVATE
        TEST_VULKAN_INCLUDE="${GPUZONE_VULKAN_INCLUDE_DIR}")
endif()

if(TARGET gpuzone_opengl_layer)
    find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
    add_executable(api_exit_in_driver exit_in_driver.c ${PROJECT_SOURCE_DIR}/samples/opengl/headless.c)
    target_link_libraries(api_exit_in_driver PRIVATE gpuzone::gpuzone OpenGL::OpenGL OpenGL::EGL)
    add_dependencies(test_api_untimely api_exit_in_driver)
endif()
