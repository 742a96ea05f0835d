/* Holds gpuzone's answers about a run to what the subject measured. */
#ifndef TESTS_ORACLE_SCORE_H
#define TESTS_ORACLE_SCORE_H

#include "tests/oracle/run.h"

/* The first three go from better to worse. A void run is one whose plant did not take. */
enum grade { RIGHT, UNCLEAR, WRONG, VOID, GRADE_COUNT };

struct score {
    enum grade grade;
    const char *fault;   /* NULL if right */
    const char *verdict; /* in words; NULL if there was none */
};

struct score score_run(const struct run *run);

/* Whether the right answer is `unclear`, since the driver's GPU times miss the drawing. */
bool is_undecidable(const struct plan *plan);

#endif
