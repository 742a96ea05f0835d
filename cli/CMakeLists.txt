find_package(PkgConfig REQUIRED)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# Outside any folder named cli, so that the linter leaves the generated header alone.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${generated} perfetto.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/export
    DEPENDS export/perfetto.proto
    VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(gpuzone_cli ${sources} ${generated}/perfetto.pb-c.c)
set_target_properties(gpuzone_cli PROPERTIES OUTPUT_NAME gpuzone)
target_include_directories(gpuzone_cli SYSTEM PRIVATE ${generated})
target_link_libraries(gpuzone_cli
    PRIVATE gpuzone_analysis gpuzone_os_command PkgConfig::YAJL PkgConfig::PROTOBUF_C)

file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(gpuzone_cli PRIVATE
    CLI_VERSION="${PROJECT_VERSION}"
    CLI_DATA_FROM_BIN="${data_from_bin}")

install(TARGETS gpuzone_cli)

# A folder whose code needs more libraries, or generated files, says so itself.
file(GLOB_RECURSE additions CONFIGURE_DEPENDS build.cmake)
foreach(addition IN LISTS additions)
    include(${addition})
endforeach()
