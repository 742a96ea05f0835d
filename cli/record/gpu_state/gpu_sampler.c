/* Samples for whichever processes have a writer. */
#include "cli/record/gpu_state/gpu_sampler.h"

#include "cli/common/messages.h"
#include "cli/record/gpu_state/feed.h"
#include "os/clocks.h"
#include "os/command/children.h"
#include "os/command/processes.h"
#include "os/threads.h"

#include <errno.h>

/* A round takes a few ms, and starting NVML can take a second. */
#define STUCK_NS (2 * NS_PER_S)

static int sampler_pid;

static bool sample_until_the_end(void *command_pid)
{
    struct os_gpu_user users[FEED_MAX_USERS];
    struct os_gpu_round round = {users, 0, *(int *)command_pid, os_monotonic_ns, feed_give};
    os_thread_stop_preempting();
    while (!os_server_is_orphaned()) {
        round.user_count = feed_list_users(users);
        feed_note_round(os_monotonic_ns());
        const int64_t pause_ns = os_gpus_sample(&round);
        feed_note_round(0);
        os_sleep_ns(pause_ns);
    }
    return true;
}

void gpu_sampler_start(void)
{
    if (!os_gpus_find())
        return;
    int own_pid = os_own_pid();
    sampler_pid =
        feed_create() ? os_server_start(GPU_SAMPLER_NAME, -1, sample_until_the_end, &own_pid) : -1;
    if (sampler_pid < 0)
        say("warning: the GPU's state is not sampled: %s", strerror(errno));
    os_gpus_forget();
}

bool gpu_sampler_stop(void)
{
    if (sampler_pid <= 0)
        return true;
    const int64_t stuck_ns = feed_round_age_ns();
    if (!os_server_kill(sampler_pid))
        say("warning: the samples of the GPU's state end early, as the process that took them "
            "died");
    else if (stuck_ns >= STUCK_NS)
        say("warning: the samples of the GPU's state end %.0f s early, as its driver did not "
            "answer",
            (double)stuck_ns / NS_PER_S);
    else
        return true;
    return false;
}
