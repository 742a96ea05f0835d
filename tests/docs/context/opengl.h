/* What the examples of docs/opengl.md take for granted. */
#include <gpuzone/gpuzone.h>

void draw_and_swap(void);
