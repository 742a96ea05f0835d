if(NOT TARGET gpuzone_vulkan OR NOT GPUZONE_SPIRV_INCLUDE_DIR)
    return()
endif()
find_program(GPUZONE_GLSLANG glslangValidator REQUIRED)

# compile(ARRAY FILE OPTION...): one more array in the library of test code. Options matter here,
# since they decide what SPIR-V says of itself.
add_library(test_vulkan_code STATIC code.c)
target_include_directories(test_vulkan_code SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
function(compile array file)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${array}.h)
    add_custom_command(OUTPUT ${header}
        COMMAND ${GPUZONE_GLSLANG} --quiet -V ${ARGN} --vn ${array}_words -o ${header}
                ${CMAKE_CURRENT_SOURCE_DIR}/${file}
        DEPENDS ${file}
        VERBATIM)
    target_sources(test_vulkan_code PRIVATE ${header})
endfunction()

set(entry_point -e blur_rows --source-entrypoint main)
compile(plain tagged.comp)
compile(with_entry_point tagged.comp ${entry_point})
compile(with_source tagged.comp ${entry_point} -g)
compile(with_debug_info tagged.comp -gV)
compile(exported tagged.comp -DWIDTH=5)
compile(exported_again tagged.comp -DWIDTH=5)
compile(in_namespace tagged.comp -DWIDTH=6)
compile(sized_by_built_in constants.comp)
compile(sized_by_ids constants.comp --target-env vulkan1.3)
compile(heavy heavy.comp)
compile(vertex ../vulkan/rig/triangle.vert)
compile(vertex_with_source ../vulkan/rig/triangle.vert -g)
compile(fragment tagged.frag)
compile(fragment_with_source tagged.frag -g)
compile(mesh empty.mesh --target-env vulkan1.2)
compile(ray_generation tagged.rgen --target-env vulkan1.2)
compile(miss empty.rmiss --target-env vulkan1.2)

set(gpu ${PROJECT_SOURCE_DIR}/gpu)
gpuzone_add_test(vulkan_shaders_spirv
    SOURCES spirv.c ${gpu}/spirv.c ${gpu}/specialization.c ${gpu}/short_text.c
    LIBRARIES test_vulkan_code test_support)
target_include_directories(test_vulkan_shaders_spirv SYSTEM PRIVATE ${GPUZONE_SPIRV_INCLUDE_DIR})

set(current ${PROJECT_SOURCE_DIR}/build-conda/current-vulkan) # see scripts/current-vulkan
add_library(test_vulkan_kit STATIC kit.c)
target_link_libraries(test_vulkan_kit PUBLIC test_vulkan_rig test_vulkan_code)
target_compile_definitions(test_vulkan_kit PRIVATE CURRENT_VULKAN="${current}")

foreach(suite IN ITEMS names creation scale)
    gpuzone_add_test(vulkan_shaders_${suite} SOURCES ${suite}.c LIBRARIES test_vulkan_kit)
endforeach()
target_link_options(test_vulkan_shaders_names PRIVATE
    LINKER:--export-dynamic-symbol=exported_*,--export-dynamic-symbol=_ZN7shaders4blurE)

foreach(suite IN ITEMS forms deferred drivers)
    set(source ${suite}.c)
    if(CMAKE_CROSSCOMPILING OR NOT EXISTS ${current}/.packages)
        set(source ../vulkan_current/missing.c)
    endif()
    gpuzone_add_test(vulkan_shaders_${suite} SOURCES ${source} LIBRARIES test_vulkan_kit)
    target_include_directories(test_vulkan_shaders_${suite} SYSTEM BEFORE PRIVATE ${current}/include)
endforeach()
