/* A line on stderr that shows how far long work has come. It appears only on a terminal, and only
 * after half a second. One piece of work at a time. */
#ifndef GPUZONE_CLI_COMMON_PROGRESS_H
#define GPUZONE_CLI_COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* `verb` must outlive the work. Positions run from `first` to `last`; if those are equal, the
 * line shows seconds. False if nothing will be shown, so that positions need not be set. */
bool progress_begin(const char *verb, int64_t first, int64_t last);
/* Cheap. A position behind an earlier one is ignored. */
void progress_set(int64_t position);
/* Erases the line for now, before other output. */
void progress_erase(void);
void progress_end(void);

/* For good. Afterwards any threads may call these functions at once. */
void progress_turn_off(void);

#endif
