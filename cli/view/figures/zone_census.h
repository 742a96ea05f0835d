/* The count and time of each name's zones in a recording, so that a search reads it only once. Any
 * thread may use it. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_ZONE_CENSUS_H
#define GPUZONE_CLI_VIEW_FIGURES_ZONE_CENSUS_H

#include "cli/input/recording.h"
#include "cli/view/figures/zone_walk.h"
#include "os/locks.h"

struct zone_census {
    os_mutex mutex;
    struct map totals, texts;
    bool is_of_live;
    int64_t start_ns;   /* of what the recording held */
    int64_t counted_ns; /* zones that ended up to here are in it */
};

/* Their texts last as long as the census. free() the items. */
typedef ARRAY(struct zone_total) zone_totals;

void zone_census_init(struct zone_census *census);
void zone_census_free(struct zone_census *census);

/* Adds the input's zones. Not together with zone_census_update(). */
bool zone_census_count(struct zone_census *census, struct input *input);
/* Reads what the recording has gained, as far as that has settled. */
bool zone_census_update(struct zone_census *census, struct open_recording *recording);
/* False only if it has counted all of a finished recording, and no zone matches. */
bool zone_census_may_have(struct zone_census *census, const struct zone_query *query);
/* The most time first. */
zone_totals zone_census_search(struct zone_census *census, const struct zone_query *query);

#endif
