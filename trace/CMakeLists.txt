find_package(PkgConfig REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

add_library(gpuzone_trace STATIC
    array.c attributes.c blocks.c compression.c counters.c cuts.c definitions.c fibers.c flows.c
    endless_labels.c gpu_busy.c gpu_pairing.c gpu_zones.c snapshots.c
    hosts.c join.c locks.c losses.c map.c memory.c names.c processes.c
    queue_records.c queue_stream.c queue_survey.c reader.c reading.c recovery.c report.c scan.c
    shared_stream.c slices.c stacks.c streams.c survey.c symbols.c system.c thread_stream.c
    tracks.c turns.c writing.c zones.c
    $<TARGET_OBJECTS:gpuzone_format>)
target_include_directories(gpuzone_trace SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
# The C++ library is for its demangler.
target_link_libraries(gpuzone_trace
    PRIVATE gpuzone_calibrate PkgConfig::UTF8PROC PkgConfig::LIBDW PkgConfig::ZSTD stdc++)
