/* What a GLSL source says of its own name. */
#ifndef GPUZONE_GPU_OPENGL_GLSL_H
#define GPUZONE_GPU_OPENGL_GLSL_H

#include <stdbool.h>

#define GLSL_NAME_SIZE 128

/* Finds the first line like one of these, and copies the name, without any folder:
 *
 *     #define SHADER_NAME blur
 *     #line 1 "shaders/blur.frag"
 *     // shaders/blur.frag
 */
bool glsl_find_name(const char *source, char name[GLSL_NAME_SIZE]);

#endif
