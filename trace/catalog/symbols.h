/* Looks up addresses in the files that a process had loaded, by libdw. */
#ifndef GPUZONE_TRACE_CATALOG_SYMBOLS_H
#define GPUZONE_TRACE_CATALOG_SYMBOLS_H

#include "trace/error_log.h"

struct code_location {
    char *function;   /* to be freed; NULL if unknown */
    const char *file; /* lives as long as the trace; may be empty */
    uint32_t line;
};

/* `address` is the file's own. Nothing is known if the file is gone or has another build id.
 * `files` starts as zeros, and keeps the files that were opened. */
struct code_location symbol_at(struct map *files, struct error_log *errors, const char *path,
                               const char *build_id, uint64_t address);

void symbol_files_free(struct map *files);

#endif
