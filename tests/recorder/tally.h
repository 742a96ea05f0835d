/* Running the subject, and counting what a trace holds: these are too large for JSON Lines. */
#ifndef TESTS_RECORDER_TALLY_H
#define TESTS_RECORDER_TALLY_H

#include "tests/support/command.h"

struct zone_count {
    const char *name;
    uint32_t tid;
    uint64_t finished;
    uint64_t unfinished;
};

struct tally {
    struct zone_count *zones; /* one per name and thread */
    size_t zone_kinds;
    uint64_t processes;
    uint64_t frames;
    uint64_t last_frame_number;
    int64_t start_ns; /* of the last process */
    int64_t first_frame_start_ns;
    int64_t last_frame_end_ns;
    int64_t longest_frame_ns;
    const char *losses;   /* "cause count\n" for each */
    const char *warnings; /* a line each */
    const char *thread_names;
};

struct tally tally_trace(const char *path);

/* tid 0: on all threads. */
struct zone_count tally_zones(const struct tally *tally, const char *name, uint32_t tid);

void assert_zones(const struct tally *tally, const char *name, uint64_t finished,
                  uint64_t unfinished);

/* The subject with that scenario, recording from its start to *trace, or not at all for NULL. */
struct command subject_command(const char **trace, const char *scenario, const char *argument);

/* The same under `gpuzone record`. */
struct command subject_recorded(const char **trace, const char *scenario, const char *argument);

size_t folder_entry_count(const char *path_within);
long file_size(const char *path);

/* The whole number at that index in a line of them. */
int64_t number_in(const char *text, int index);

#endif
