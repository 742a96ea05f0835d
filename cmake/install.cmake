# Installs the libraries (component `library`) and what builds against them (`development`).
# All files name each other by relative paths, so the prefix may be chosen late, or moved.
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/package)

# These build what is installed, without and with the command, and no test.
add_custom_target(gpuzone_libraries)
add_custom_target(gpuzone_product)
add_dependencies(gpuzone_product gpuzone_libraries)

foreach(name IN ITEMS "" _static _vulkan _vulkan_static _opengl_layer)
    if(TARGET gpuzone${name})
        add_dependencies(gpuzone_libraries gpuzone${name})
        install(TARGETS gpuzone${name} EXPORT gpuzoneTargets
                LIBRARY COMPONENT library NAMELINK_COMPONENT development
                ARCHIVE COMPONENT development)
    endif()
endforeach()
foreach(layer IN ITEMS gpuzone_vulkan_layer gpuzone_opencl_layer gpuzone_opengl_vendor
                       gpuzone_opengl_relay)
    if(TARGET ${layer})
        add_dependencies(gpuzone_libraries ${layer})
        install(TARGETS ${layer} DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT library)
    endif()
endforeach()
foreach(part IN ITEMS gpuzone_cli gpuzone_manual)
    if(TARGET ${part})
        add_dependencies(gpuzone_product ${part})
    endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gpuzone TYPE INCLUDE COMPONENT development)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright COMPONENT library
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libgpuzone0)

# How the loaders find the layers.
gpuzone_link_platforms(${generated}/platforms ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
install(DIRECTORY ${generated}/platforms/ DESTINATION ${platforms_folder} COMPONENT library)
if(TARGET gpuzone_vulkan_layer)
    gpuzone_write_manifest(${generated}/manifests ${CMAKE_INSTALL_FULL_DATADIR}
                           ${CMAKE_INSTALL_FULL_LIBDIR})
    install(DIRECTORY ${generated}/manifests/ COMPONENT library
            DESTINATION ${CMAKE_INSTALL_DATADIR}/${manifests_folder})
endif()

# For find_package().
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuzone)
write_basic_package_version_file(${generated}/gpuzoneConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT gpuzoneTargets NAMESPACE gpuzone:: DESTINATION ${package_folder}
        COMPONENT development)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/gpuzoneConfig.cmake ${generated}/gpuzoneConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)

# For pkg-config.
function(install_pkg_config target module description flags)
    if(NOT TARGET ${target})
        return()
    endif()
    file(RELATIVE_PATH libdir_to_includedir
         ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${CMAKE_CURRENT_LIST_DIR}/gpuzone.pc.in ${generated}/${module}.pc @ONLY)
    install(FILES ${generated}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
            COMPONENT development)
endfunction()

set(static "-l:libgpuzone.a -Wl,--exclude-libs,libgpuzone.a,-z,nodelete")
set(prototypes "-Wl,-u,gpuzone_vulkan_prototypes -lgpuzone-vulkan")
install_pkg_config(gpuzone gpuzone "${PROJECT_DESCRIPTION}" -lgpuzone)
install_pkg_config(gpuzone_static gpuzone-static "gpuzone as a static library" "${static}")
install_pkg_config(gpuzone_vulkan gpuzone-vulkan
    "Traces calls to the Vulkan loader's prototypes, without the layer" "${prototypes} -lgpuzone")
install_pkg_config(gpuzone_vulkan gpuzone-vulkan-static
    "gpuzone-vulkan as static libraries" "${prototypes}-static ${static}")
install_pkg_config(gpuzone_opengl_layer gpuzone-opengl
    "The OpenGL layer, to link ahead of the OpenGL libraries" "-lgpuzone-opengl -lgpuzone")
