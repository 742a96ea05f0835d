/* Short names for OpenGL's numbers. */
#ifndef GPUZONE_GPU_OPENGL_FORMATS_H
#define GPUZONE_GPU_OPENGL_FORMATS_H

#include "gpu/short_text.h"

#include <stdint.h>

/* Adds an internal format, as in "RGBA16F" or "D24S8". It is "?" for 0, or else may be a number. */
void format_add(struct short_text *text, const char *separator, uint32_t format);

/* Adds the bits of a glMemoryBarrier(), as in "TEXTURE_FETCH|SHADER_STORAGE". */
void barrier_bits_add(struct short_text *text, uint32_t bits);

#endif
