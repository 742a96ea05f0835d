/* The rows and labels that bars refer to by number. They are copies, so they outlast the input that
 * they came from. Any thread may use a legend. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_LEGEND_H
#define GPUZONE_CLI_VIEW_TIMELINE_LEGEND_H

#include "analysis/common.h"
#include "cli/view/timeline/row_key.h"
#include "format/hash.h"
#include "os/locks.h"

#define NO_ROW UINT32_MAX

struct row {
    enum row_type type;
    uint32_t pid;
    uint64_t id; /* as for row_key_of() */
    const char *name;
    const char *description; /* of a row of values, their unit; may be NULL */
    bool is_line;
};

static inline uint64_t row_hash(const struct row *row)
{
    return hash_word(hash_word(0, (uint64_t)row->pid << 8 | row->type), row->id);
}

struct label {
    const char *name;
    const char *kind;
    const char *file; /* may be NULL */
    uint32_t line;
    int32_t color;
    bool is_wait;
    bool is_unfinished;

    /* Only a label that legend_add_details() gave has these; `plain` is otherwise its own number.
     */
    uint32_t plain;
    const char *text;
    const struct trace_argument *arguments;
    size_t argument_count;
};

struct legend_process {
    uint32_t pid;
    const char *name;
    int64_t start_ns, end_ns;
};

/* Starts as LEGEND_INIT. */
struct legend {
    os_mutex mutex;
    struct map texts, row_numbers, label_numbers;
    ARRAY(struct row) rows;
    ARRAY(struct label) labels;
    ARRAY(struct legend_process) processes;
    size_t name_bytes;
    size_t dropped_rows;
};
#define LEGEND_INIT ((struct legend){.mutex = OS_MUTEX_INIT})
void legend_free(struct legend *legend);

void legend_add_process(struct legend *legend, const struct trace_process *process);

/* A row that it has already takes the new name. NO_ROW once there are tens of thousands. */
uint32_t legend_add_row(struct legend *legend, struct row row);

/* Once the names take many MB, further labels keep only their kind. */
uint32_t legend_add_label(struct legend *legend, struct label label);

/* A label like `plain`, with a zone's text and first arguments. What they take is subtracted from
 * *bytes_left; when that has run out, this gives `plain`. */
uint32_t legend_add_details(struct legend *legend, uint32_t plain, const struct trace_zone *zone,
                            int64_t *bytes_left);

/* What these point to lasts as long as the legend. legend_process() is false past the last. */
struct row legend_row(struct legend *legend, uint32_t number);
struct label legend_label(struct legend *legend, uint32_t number);
bool legend_process(struct legend *legend, size_t index, struct legend_process *process);
/* How often a row found no room. */
size_t legend_dropped_rows(struct legend *legend);

#endif
