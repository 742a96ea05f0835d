/* Holds gpuzone's answers about a run to what the subject measured. */
#ifndef TESTS_ORACLE_SCORE_H
#define TESTS_ORACLE_SCORE_H

#include "tests/oracle/answers.h"
#include "tests/oracle/run.h"

struct score score_run(const struct run *run);

/* Whether the right answer is `unclear`, since the driver's GPU times miss the drawing. */
bool is_undecidable(const struct plan *plan);

#endif
