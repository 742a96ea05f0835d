/* Matches names against a selection. */
#include "analysis/selection.h"

#include "os/command/text.h"

#include <string.h>

bool pattern_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || os_pattern_matches(pattern, name, 0);
}

bool selection_has_name(const struct selection *selection, const char *name)
{
    return !selection->name || pattern_matches(selection->name, name);
}

/* A series with a name of the program's, such as its audio's, often has the most frames. */
uint64_t selection_series_score(const struct selection *selection, const char *name,
                                uint64_t frame_count)
{
    if (selection->series)
        return strcmp(selection->series, name) == 0 ? frame_count : 0;
    const bool is_default = strcmp(name, "frame") == 0 || strcmp(name, "present") == 0;
    return frame_count | (uint64_t)(is_default && frame_count > 1) << 63;
}
