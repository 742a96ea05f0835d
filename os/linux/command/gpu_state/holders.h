/* The processes that have a GPU's device open, found by their descriptors. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_HOLDERS_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_HOLDERS_H

#include "os/linux/command/gpu_state/gpu.h"

struct gpu_handle {
    int descriptor;
    const struct gpu *gpu;
    uint64_t client; /* of DRM, when it was last read; or 0 */
};

struct gpu_holder {
    struct map_entry entry; /* by pid */
    int pid;
    ARRAY(struct gpu_handle) handles;
    bool holds_kfd;   /* ROCm's device, whose work DRM does not count */
    bool is_user;     /* it is to get samples, and only then is the rest set */
    bool is_listed;   /* among the users of this round */
    bool has_resumed; /* it has just begun to submit, after a pause */
    int64_t since_ns; /* it has been a user */
    int64_t submitted_ns;
    int64_t search_due_ns;
    ARRAY(int64_t) worked_ns; /* by a GPU's index: when it last had a load there, or 0 */
};

/* Work within this time counts as present. */
#define LATELY_NS NS_PER_S

extern struct map gpu_holders;

/* Each looks at descriptors only as often as is cheap. The second looks at every other process that
 * we may see. */
void holders_renew_users(const struct os_gpu_user *users, size_t count, const struct gpu *gpus,
                         size_t gpu_count, int64_t now_ns);
void holders_renew_others(const struct gpu *gpus, size_t gpu_count, int64_t now_ns);
void holders_forget(void);

bool holder_has(const struct gpu_holder *holder, const struct gpu *gpu);

#endif
