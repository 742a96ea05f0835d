/* An engine is the code that times one graphics API. This ties it to its process's exit and forks.
 */
#ifndef GPUZONE_GPU_ENGINE_H
#define GPUZONE_GPU_ENGINE_H

#include "cpu/hooks.h"
#include "cpu/session.h"
#include "format/losses.h"
#include "format/records.h"

/* How long an engine may wait for the GPU at exit, and when a device or context is destroyed. */
#define EXIT_WAIT_NS (100 * NS_PER_MS)
#define DESTROY_WAIT_NS NS_PER_S

/* The longest between two samples of a busy GPU's clock. */
#define SAMPLE_GAP_NS (100 * NS_PER_MS)

/* An engine keeps one as a static, and sets only the functions. Any of them may be NULL. */
struct engine {
    void (*await_work)(int64_t deadline_ns); /* these three are as in struct stop_hook */
    void (*before_stop)(void);
    void (*at_exit)(void);
    void (*in_child)(void); /* after fork(); must call no driver */
    struct stop_hook hook;
    atomic_bool is_watching;
};

/* Call whenever a driver may have registered exit handlers, so that ours runs before them. */
void engine_watch_process(struct engine *engine);

/* Counts one loss, and gives the advice on stderr unless *told. Nothing while recording is off or
 * paused. */
void loss_explain(enum loss_cause cause, atomic_bool *told, const char *advice);

/* The OpenGL layer has seen a context, and so ends a frame at each swap. The presents of a driver
 * that runs OpenGL on Vulkan are then those same frames again. */
extern atomic_bool opengl_swaps_are_traced;

/* Whether GPUZONE_DISABLE and GPUZONE_API leave the API's layer on. Exported for the layers, and
 * changes with every version. */
GPUZONE_EXPORT_ bool gpuzone_private_layer_is_on(enum gpu_api api);

#endif
