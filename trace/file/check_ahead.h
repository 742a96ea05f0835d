/* Checks a large file's blocks on several cores, before the scan. */
#ifndef GPUZONE_TRACE_FILE_CHECK_AHEAD_H
#define GPUZONE_TRACE_FILE_CHECK_AHEAD_H

#include "trace/file/blocks.h"

/* True if the part is nothing but whole blocks. False leaves that open, and tells of nothing. */
bool block_file_check_ahead(const struct block_file *file, size_t part);

#endif
