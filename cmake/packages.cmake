# What `cpack` makes: a tarball of the whole prefix, and a .deb file for each component.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gpuzone project")
set(CPACK_PACKAGE_DESCRIPTION
    "Traces Vulkan, OpenGL and OpenCL programs, with or without source changes.")
list(GET platforms 0 platform)
set(CPACK_SYSTEM_NAME linux-${platform})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libgpuzone0)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libgpuzone-dev)
set(CPACK_DEBIAN_TOOL_PACKAGE_NAME gpuzone)
set(CPACK_COMPONENT_LIBRARY_DESCRIPTION "The recorder, and the layers for each API.")
set(CPACK_COMPONENT_DEVELOPMENT_DESCRIPTION "Headers, static libraries, CMake and pkg-config files.")
set(CPACK_COMPONENT_TOOL_DESCRIPTION "The command that records, converts and explains traces.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libgpuzone0 (= ${PROJECT_VERSION})")
# The command loads libmicrohttpd by name, which dpkg cannot see.
set(CPACK_DEBIAN_TOOL_PACKAGE_DEPENDS
    "libgpuzone0 (= ${PROJECT_VERSION}), libmicrohttpd12t64 | libmicrohttpd12")
set(control ${PROJECT_BINARY_DIR}/package/control)
file(WRITE ${control}/shlibs "libgpuzone 0 libgpuzone0 (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

# CPack has no variable for Multi-Arch before 3.31, so the field rides on the one before it.
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION "libs\nMulti-Arch: same")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION "libdevel\nMulti-Arch: same")

if(platform STREQUAL i686)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE i386)
elseif(platform STREQUAL aarch64)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()

# dpkg can work out what a program needs only from libraries that are installed.
if(CMAKE_CROSSCOMPILING OR GPUZONE_IS_I386)
    set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libc6 (>= 2.34)")
else()
    set(CPACK_DEBIAN_LIBRARY_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_TOOL_PACKAGE_SHLIBDEPS ON)
endif()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
