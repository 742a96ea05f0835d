add_library(test_builder STATIC builder.c builder_events.c builder_gpu.c)
target_link_libraries(test_builder PRIVATE gpuzone_trace)

add_library(test_transcript STATIC transcript.c transcript_cpu.c)
target_link_libraries(test_transcript PUBLIC gpuzone_trace test_builder test_support)

foreach(suite IN ITEMS busy cpu forests gpu open_ends damage compression frozen events locks map sources)
    gpuzone_add_test(trace_${suite} SOURCES ${suite}_test.c LIBRARIES test_transcript)
endforeach()
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
target_link_libraries(test_trace_compression PRIVATE PkgConfig::ZSTD)
# It looks up addresses in itself.
target_compile_options(test_trace_events PRIVATE -g)

pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)

# The exporters without the command around them, which has a schema's code of its own.
set(cli ${PROJECT_SOURCE_DIR}/cli)
set(generated ${PROJECT_BINARY_DIR}/generated/fuzz)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${generated} perfetto.proto
    WORKING_DIRECTORY ${cli}/export
    DEPENDS ${cli}/export/perfetto.proto
    VERBATIM)
file(GLOB exporters CONFIGURE_DEPENDS ${cli}/export/*.c)
add_library(test_fuzz_input STATIC
    fuzz_export.c fuzz_input.c ${exporters} ${cli}/common/messages.c ${cli}/common/json.c
    ${cli}/common/texts.c ${generated}/perfetto.pb-c.c)
target_include_directories(test_fuzz_input SYSTEM PRIVATE ${generated})
target_link_libraries(test_fuzz_input
    PRIVATE gpuzone_analysis PkgConfig::YAJL PkgConfig::PROTOBUF_C PkgConfig::UTF8PROC)
gpuzone_add_test(trace_fuzz SOURCES fuzz_test.c fuzz_reader.c
                 LIBRARIES test_fuzz_input test_transcript PkgConfig::UTF8PROC)

# With clang, and GPUZONE_SANITIZE=address,undefined,fuzzer-no-link.
if(GPUZONE_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzz_reader fuzz_reader.c)
    target_link_libraries(fuzz_reader PRIVATE test_fuzz_input gpuzone_trace PkgConfig::UTF8PROC)
    target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
endif()
