/* Trimming a relay's OpenGL commands to those of its vendor: see layers/opengl/relay_commands.c. */
#ifndef GPUZONE_CLI_RECORD_EXPORTS_H
#define GPUZONE_CLI_RECORD_EXPORTS_H

#include <stddef.h>

/* Hides each command in `relay` that the library at `path` does not export; with no path, all. */
void exports_trim(char *relay, size_t size, const char *path);

#endif
