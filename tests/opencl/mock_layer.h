/* What a mock layer gives to mock_layer.c, which speaks the loader's protocols for it. */
#ifndef GPUZONE_TESTS_OPENCL_MOCK_LAYER_H
#define GPUZONE_TESTS_OPENCL_MOCK_LAYER_H

#include "gpu/opencl/api.h"

#include <stdbool.h>

extern const cl_icd_dispatch *next;

/* Called once, with `next` set. Returns the mock's functions. */
const cl_icd_dispatch *mock_start(void);

bool variable_contains(const char *variable, const char *word);

/* Answers a clGet...Info question with a string. */
cl_int answer_text(const char *text, size_t size, void *value, size_t *size_out);

#endif
