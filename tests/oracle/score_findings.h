/* Grades the shader that a verdict names, and its findings. */
#ifndef TESTS_ORACLE_SCORE_FINDINGS_H
#define TESTS_ORACLE_SCORE_FINDINGS_H

#include "tests/oracle/answers.h"
#include "tests/oracle/run.h"

/* Whether the subject measured that name to be the dearest, or too near it to tell. */
bool is_true_culprit(const struct run *run, const char *name);

/* These two are for the verdict on the plant, if it has the right cause. */
void grade_shader(const struct run *run, yajl_val verdict, struct score *score);
void grade_planted_findings(const struct run *run, yajl_val verdict, struct score *score);

/* For any verdict: a finding is wrong if it was not planted, or does not bear on the cause. */
void grade_other_findings(const struct run *run, yajl_val verdict, struct score *score);

#endif
