/* Other people's programs, and the ways to run them. glibc's allocator keeps its defaults. */
#ifndef BENCH_PROGRAMS_SUBJECTS_H
#define BENCH_PROGRAMS_SUBJECTS_H

#include <stdbool.h>

enum way {
    UNTRACED,
    UNDER_LAYERS,
    UNDER_RECORD, /* which joins, compresses and reads the trace once the program has ended */
    SELF_TIMED,   /* see self_timed.c */
    WAYS
};

extern const char *const way_labels[WAYS];

struct subject {
    const char *name;
    const char *command; /* words with one space between; # stands for the number of frames */
    unsigned frames;     /* 0: its length is fixed */
    unsigned zones;      /* the fewest GPU zones in a frame, or in a run of fixed length */
    double limit;
    bool needs_display;
    bool is_too_slow_for_valgrind;
    bool can_time_itself;
};

/* Calls `measure` for each program that can run here, or the one in GPUZONE_TEST_PROGRAM. */
void subjects_measure(void (*measure)(const struct subject *, bool quick), bool quick);

/* The ways before this one apply. */
enum way subject_way_count(const struct subject *subject);

/* Replaces this process. `tool`, a command as above, is put directly before the program's. */
_Noreturn void subject_exec(const struct subject *subject, unsigned frames, enum way way,
                            const char *tool);

/* Fails the run unless that way's trace is whole, and removes it. */
void subject_check_trace(const struct subject *subject, unsigned frames, enum way way);

#endif
