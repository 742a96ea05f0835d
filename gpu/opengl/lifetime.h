/* Contexts, from their first binding to their end or the process's. */
#ifndef GPUZONE_GPU_OPENGL_LIFETIME_H
#define GPUZONE_GPU_OPENGL_LIFETIME_H

/* Ties the engine to exit, fork and gpuzone_stop(). Call it for each new context. */
void lifetime_watch_process(void);

#endif
