/* Turns what the steps printed into results, and counts them. */
#ifndef TESTS_HARDWARE_REPORT_H
#define TESTS_HARDWARE_REPORT_H

#include "tests/hardware/steps.h"

/* A program that is one check, whose output is kept whole. It exits with EXIT_SKIPPED to skip. */
void report_program(struct step *step);

/* A cmocka program: its counts, and each case that failed or was skipped, with its message. */
void report_tests(struct step *step);

/* Steps that cannot run on this machine, and so count as neither passed nor failed. */
void report_not_run(size_t count);

/* Writes the totals, and returns the exit status. */
int report_totals(double took_s);

#endif
