/* Exit, fork and gpuzone_stop() for an engine, and whether its layer is wanted. */
#include "gpu/engine.h"

#include "cpu/losses.h"
#include "cpu/notice.h"
#include "cpu/pause.h"
#include "cpu/settings.h"
#include "format/apis.h"
#include "os/process.h"

atomic_bool opengl_swaps_are_traced;

void engine_watch_process(struct engine *engine)
{
    if (!atomic_exchange(&engine->is_watching, true)) {
        engine->hook.await_work = engine->await_work;
        engine->hook.before_stop = engine->before_stop;
        engine->hook.at_exit = engine->at_exit;
        hooks_add(&engine->hook);
        if (engine->in_child)
            os_on_fork(NULL, NULL, engine->in_child);
    }
    hooks_renew_exit_handler();
}

void loss_explain(enum loss_cause cause, atomic_bool *told, const char *advice)
{
    if (!session_is_recording() || session_is_paused())
        return;
    loss_count(cause, 1);
    if (!atomic_exchange(told, true))
        notice("%s", advice);
}

bool gpuzone_private_layer_is_on(enum gpu_api api)
{
    static atomic_bool told;
    if (settings.disabled)
        return false;
    unsigned chosen = API_SET_ALL;
    const char *text = os_variable("GPUZONE_API");
    if (text && *text && !api_set_parse(text, &chosen) && !atomic_exchange(&told, true))
        notice("GPUZONE_API=%s is ignored: it must be %s", text, API_SET_FORMS);
    return chosen >> api & 1;
}
