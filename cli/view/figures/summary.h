/* Writes what `explain` finds: the answers `summary` and `frame`. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_SUMMARY_H
#define GPUZONE_CLI_VIEW_FIGURES_SUMMARY_H

#include "analysis/stats/stats.h"
#include "cli/explain/explanation.h"
#include "cli/view/page.h"

enum { SUMMARY_WORST_COUNT = 5 };

/* One trace, or a stretch of it. */
struct run_figures {
    const char *name; /* of its file */
    struct stats stats;
    struct explanation explanation;
};

/* NAN if there are none. */
double count_of_events(const struct stats *stats, const char *type);

struct run_summary {
    const struct run_figures *run;
    const struct run_figures *base; /* that it is compared with; or NULL */
    uint32_t series;                /* the id of the one that was judged, or NO_SERIES */
    bool is_recent;
    size_t table_bytes; /* for each of its tables */
};

void summary_write(struct page_writer *page, const struct run_summary *summary, int64_t origin_ns);

struct judged_frame {
    uint32_t series;
    const struct frame_row *row;
    const struct verdict *verdict;
    bool is_provisional;
};

/* NULL if that frame was not judged. */
const struct verdict *verdict_of_row(const struct explanation *explanation,
                                     const struct frame_row *row);
void frame_write(struct page_writer *page, const struct judged_frame *frame, int64_t origin_ns);

#endif
