/* Where `merge` puts each recording in time: the user's corrections, and what is left uncertain. */
#ifndef GPUZONE_CLI_MERGE_ALIGNMENT_H
#define GPUZONE_CLI_MERGE_ALIGNMENT_H

#include "base/map.h"
#include "cli/common/messages.h"
#include "cli/common/output.h"
#include "trace/hosts.h"

/* Starts as zeros, but for the first. */
struct alignment {
    int64_t uncertainty_ns; /* of a wall clock against the first host's */
    ARRAY(struct offset) offsets;
    ARRAY(struct boot) boots;
    struct map sources;
    ARRAY(struct shift_record) shifts; /* for the end of the merged trace */
};

/* Each failure has been explained on stderr. The offsets come first, then the inputs. */
bool alignment_add_offset(struct alignment *alignment, const char *value);
bool alignment_add_input(struct alignment *alignment, const char *path);
bool alignment_used_every_offset(const struct alignment *alignment);

/* A line for each host that is placed by its wall clock. */
void alignment_explain(const struct alignment *alignment);
void alignment_free(struct alignment *alignment);

#endif
