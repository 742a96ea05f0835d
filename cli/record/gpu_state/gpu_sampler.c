/* Samples for whichever processes have a writer. */
#include "cli/record/gpu_state/gpu_sampler.h"

#include "cli/common/messages.h"
#include "cli/record/gpu_state/feed.h"
#include "os/clocks.h"
#include "os/command/children.h"
#include "os/threads.h"

#include <errno.h>

static int sampler_pid;

static bool sample_until_the_end(void *unused)
{
    (void)unused;
    os_thread_stop_preempting();
    while (!os_is_asked_to_finish() && !os_server_is_orphaned()) {
        struct os_gpu_user users[FEED_MAX_USERS];
        const size_t count = feed_list_users(users);
        os_sleep_ns(os_gpus_sample(users, count, os_monotonic_ns(), feed_give));
    }
    return true;
}

void gpu_sampler_start(void)
{
    if (!os_gpus_find())
        return;
    sampler_pid =
        feed_create() ? os_server_start(GPU_SAMPLER_NAME, -1, sample_until_the_end, NULL) : -1;
    if (sampler_pid < 0)
        say("warning: the GPU's state is not sampled: %s", strerror(errno));
    os_gpus_forget();
}

bool gpu_sampler_stop(void)
{
    const bool is_whole = sampler_pid <= 0 || os_server_kill(sampler_pid);
    if (!is_whole)
        say("warning: the samples of the GPU's state end early, as the process that took them "
            "died");
    return is_whole;
}
