/* What the mock driver does wrong. The text is NAME=VALUE pairs between commas, named as the fields
 * here and in struct clock_faults; a bare NAME is NAME=1. With none set, the layer only checks. */
#ifndef GPUZONE_TESTS_HOSTILE_SETTINGS_H
#define GPUZONE_TESTS_HOSTILE_SETTINGS_H

#include "tests/hostile/clock.h"

#include <stdbool.h>

/* "N" picks the Nth call since it was set, and "N+" every call from that one on. */
struct trigger {
    int64_t first;
    bool repeats;
    int64_t calls;
};

/* Written as their last words, in lower case. */
enum { CALIBRATION_DRIVER, CALIBRATION_NONE, CALIBRATION_EXT, CALIBRATION_KHR, CALIBRATION_BOTH };
enum { DOMAINS_USUAL, DOMAINS_DEVICE, DOMAINS_UNKNOWN };
enum { FAMILY_NONE, FAMILY_TRANSFER, FAMILY_VIDEO, FAMILY_PROTECTED, FAMILY_COMPUTE };

struct settings {
    struct clock_faults clock; /* as of vkCreateDevice */
    int64_t valid_bits;        /* what every family claims; -1 leaves the driver's */
    int64_t zero_every;        /* every Nth timestamp reads 0 */
    int64_t stale_every;       /* every Nth reads what its query gave before */
    int64_t calibration;       /* their name; with both, the loader is too old for the KHR one */
    int64_t domains;           /* only the device's, or an unknown one before the usual two */
    int64_t deviation_step_ns; /* each calibration is this much worse than the last, and says so */

    int64_t family; /* one more queue family, after the driver's */
    int64_t queues; /* in each family; they share one real queue, so none may wait for a later */
    int64_t group;  /* the device is a group of two */
    int64_t hide_host_reset;
    int64_t hide_timelines;      /* timelineSemaphore is not offered */
    int64_t discrete;            /* the device claims to be no software driver */
    int64_t hide_reset_function; /* vkResetQueryPool is not found, whatever was enabled */
    int64_t vendor_extensions;   /* offers those that limit what a layer may record */
    int64_t refuse_additions;    /* vkCreateDevice fails, given calibration or hostQueryReset */

    /* Work is reported this long after its submit: by fences and idle waits, and by timeline
     * semaphores unless they are waited for with no timeout, as only programs do. */
    int64_t delay_ms;
    int64_t slow_signal_ms; /* vkSignalSemaphore returns this long after it has signalled */
    int64_t forbid_waits;   /* the thread that sets this must not wait for delayed work */
    struct trigger fail_allocation;
    int64_t spare; /* allocations go uncounted, and so does all use of pools that are made now */
    struct trigger fail_submit;       /* counts submits that have command buffers */
    struct trigger fail_empty_submit; /* counts the others */
    struct trigger lose_device;       /* counts as fail_submit does */

    int64_t unmarked_barriers; /* the program does not use HOSTILE_OWN_BARRIER */
    int64_t discard_work;      /* check submits without running them, so they may be illegal */
};

#define DEFAULT_SETTINGS ((struct settings){.valid_bits = -1})

/* Changes the settings that `text` names. False, with a line on stderr, if it is malformed. */
bool settings_apply(struct settings *settings, const char *text);

/* Counts a call, and says whether it is picked. */
bool trigger_fires(struct trigger *trigger);

#endif
