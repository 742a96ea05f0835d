/* The part of the program that talks to the GPU. All on one thread. */
#ifndef TESTS_ORACLE_SUBJECT_RENDERER_H
#define TESTS_ORACLE_SUBJECT_RENDERER_H

#include <stdint.h>

/* Opens the back end, warms it up, and measures its speed. */
void renderer_open(void);
void renderer_draw(unsigned frame);
/* Completes the ledger with the GPU's times. */
void renderer_finish(void);

/* The rounds of a shader that take about that long. */
uint32_t renderer_rounds(int64_t ns);

#endif
