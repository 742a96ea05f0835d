/* A swapchain's presents, from the call until it is known what became of them. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_PRESENT_LOG_H
#define GPUZONE_GPU_VULKAN_DISPLAY_PRESENT_LOG_H

#include "cpu/shared_events.h"
#include "os/locks.h"

/* In mailbox mode, all presents of one refresh may wait behind the one that is being shown. */
#define PRESENT_LOG_SIZE 256u

struct present {
    struct frame_place frame;
    int64_t called_ns, shown_ns;
    uint64_t id;      /* the program's or ours; 0: none */
    uint64_t request; /* its number among the swapchain's requests for timing; 0: it made none */
    uint32_t mode;    /* a name */
    enum display_source source;
    enum display_outcome outcome;
    bool has_id2;        /* the id is of VK_KHR_present_id2 */
    bool is_replaceable; /* by a later present, without having been shown */
    bool is_in_call;
    bool is_settled; /* nothing more will be learnt */
};

/* Starts as zeros, with the lock made. All of it, and each function below, needs the lock. */
struct present_log {
    os_mutex lock;
    uint64_t first, end; /* the serial numbers of the presents that it holds */
    uint64_t refresh_ns;
    bool has_variable_refresh;
    struct present on_screen; /* written once it is replaced; there is none unless it is shown */
    struct present presents[PRESENT_LOG_SIZE];
};

/* NULL if the log does not hold it, or no longer. */
static inline struct present *present_log_at(struct present_log *log, uint64_t serial)
{
    return serial >= log->first && serial < log->end ? &log->presents[serial % PRESENT_LOG_SIZE]
                                                     : NULL;
}

/* If the log is full, its oldest present is written as it stands. */
void present_log_add(struct present_log *log, const struct present *present);

/* Writes the oldest presents, as far as they are settled. */
void present_log_write_settled(struct present_log *log);

/* Writes all whose call has returned, as they stand. */
void present_log_write_all(struct present_log *log);

#endif
