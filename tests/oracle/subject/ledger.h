/* What the subject sees of its own run, by its own clocks and never from the trace. */
#ifndef TESTS_ORACLE_SUBJECT_LEDGER_H
#define TESTS_ORACLE_SUBJECT_LEDGER_H

#include "tests/oracle/subject/base.h"

enum role {
    PLANTED = 1,    /* a thread, or the display, did what was planted */
    ON_GPU = 2,     /* a pass ran */
    IN_DRIVER = 4,  /* the renderer issued work, waited for it or polled */
    IN_WINDOW = 8,  /* the renderer acquired, drew to a window or presented */
    IN_STALL = 16,  /* the renderer was in the call that stalls */
    HELD = 32,      /* the renderer was in the plant, or waited for the thread that may be */
    IN_BARRIER = 64 /* the queue was */
};

struct span {
    unsigned roles;
    unsigned frame;   /* that issued it, from 0 */
    const char *name; /* if it may be the culprit */
    int64_t start_ns, end_ns;
};

/* Any thread. */
void ledger_add(struct span span);
/* A span that ends now. */
void ledger_note(unsigned roles, unsigned frame, const char *name, int64_t start_ns);
/* At the point where the plan's boundary lies. A later call for the same frame wins. */
void ledger_end_frame(unsigned frame, int64_t ns);
/* Planted CPU work that lasted wall_ns had a core for cpu_ns. */
void ledger_note_work(int64_t cpu_ns, int64_t wall_ns);

enum { MAX_SPANS = 16384 };

/* To read once every other thread has ended. */
extern struct ledger {
    struct span spans[MAX_SPANS];
    _Atomic unsigned span_count;
    int64_t start_ns, frame_ends_ns[MAX_FRAMES];
    _Atomic int64_t work_cpu_ns, work_wall_ns;
} ledger;

/* Prints, as a line of JSON, whether the plant dominated, where, and which culprits are right. */
void truth_print(void);

#endif
