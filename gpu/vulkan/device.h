/* A Vulkan device that the engine knows, and its queue families. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_H
#define GPUZONE_GPU_VULKAN_DEVICE_H

#include "base/array.h"
#include "cpu/clock.h"
#include "cpu/losses.h"
#include "cpu/shared_events.h"
#include "gpu/poller.h"
#include "gpu/vulkan/instance.h"
#include "gpu/vulkan/objects.h"

/* Queue flags that some of the headers that we build with lack, or keep provisional. */
#define QUEUE_VIDEO_DECODE 0x20u
#define QUEUE_VIDEO_ENCODE 0x40u
#define QUEUE_OPTICAL_FLOW 0x100u

enum query_kind { QUERY_STAMP, QUERY_STATISTICS, QUERY_KINDS };

#define CHUNK_SIZE_CLASSES 5u

/* See queries.h. The counts are also read without the family's lock. */
struct query_stock {
    struct query_block *blocks[QUERY_KINDS][CHUNK_SIZE_CLASSES]; /* those with a free chunk */
    VkCommandPool reset_pool;
    atomic_uint slots;
    atomic_uint lent_slots;
    atomic_uint destroyed_pools; /* their handles may come back as others' */
};

/* See query_route.h. */
struct query_route {
    bool resets_on_host;
    bool copies_results;   /* on the GPU, always */
    bool stamps_primaries; /* their edges, inside them */
    bool stamps_secondaries;
    bool allows_simultaneous;
};

struct family {
    struct device *device;
    uint32_t index;
    VkQueueFlags flags;
    uint32_t valid_bits;
    uint32_t queue_count; /* that the program created */
    struct query_route route;
    enum loss_cause refusal; /* why nothing here can be timed */

    os_mutex lock; /* for the next three */
    struct query_stock stock;
    struct recording_pool *recording_pools; /* all of them */
    struct recording_pool *free_recording_pools;

    os_mutex host_read_lock; /* for recording->unread, and the results that it leads to */
};

struct collector {
    os_mutex lock; /* held by whoever is collecting */
    struct poller poller;
    atomic_bool lacks_thread; /* so the program's own calls do the thread's work */
    atomic_bool has_collected;
    struct clock_schedule samples;
    int64_t last_wait_ns;
    size_t next_waited_queue;
    struct device *next_device;
};

/* See idle_memory.h. */
struct idle_memory {
    atomic_bool is_expected;
    unsigned trims_owed;
    int64_t last_trim_ns;
};

/* The series in which VK_EXT_frame_boundary ends frames: that of the device's first window, or the
 * device's own until it has one. Under the device's signal_lock. */
struct marked_series {
    uint64_t window;
    const void *swapchain; /* the window's newest; NULL: the next to be made brings its window */
    bool has_ended;        /* a frame, by a mark */
    uint64_t last_frame_id;
    unsigned presents_owed; /* of frames that a submit has ended already */
};

/* What was enabled at creation, by the program or by us. */
struct device_abilities {
    bool dynamic_rendering;
    bool host_query_reset;
    bool timeline_semaphores;
    bool statistics;
    bool several_devices;
    bool tile_shading;
    bool performance_queries;
    const char *calibration_suffix; /* "KHR", "EXT" or NULL */
};

struct device {
    struct device_functions next;
    struct handle_map objects;
    struct instance *instance; /* NULL: not traced, and every hook passes straight through */
    VkDevice handle;
    VkResult(VKAPI_PTR *set_loader_data)(VkDevice device, void *object);
    struct device_abilities abilities;
    atomic_bool lost;
    atomic_bool
        ran_out_of_memory; /* so an object may be unknown through no fault of the program's */
    bool abandoned; /* destroyed with work unfinished: our Vulkan objects must be left alone */
    bool is_software;
    uint32_t model;  /* a name */
    unsigned number; /* from 1, among the live devices of that model */

    PFN_vkGetCalibratedTimestampsEXT get_calibrated_timestamps; /* NULL: no calibration */
    bool calibrates_to_monotonic;

    struct family *families;
    uint32_t family_count;
    ARRAY(struct queue *) queues;
    struct collector collector;
    struct idle_memory idle_memory;
    os_mutex signal_lock; /* for what fences and semaphores know */
    /* These three keep our questions apart from the program's signals: see completion.c. */
    os_mutex question_lock;
    atomic_uint host_signals;       /* calls under way */
    atomic_bool may_signal_on_host; /* it has, or it has submitted a wait before its signal */
    os_mutex stray_lock;            /* see strays.h */
    struct command_buffer *_Atomic strays;
    struct marked_series marked;
    bool emulates_frame_boundary; /* the program enabled it, and the driver knows nothing of it */

    VkPhysicalDeviceMemoryProperties memory;
    uint32_t heap_names[VK_MAX_MEMORY_HEAPS];
    int64_t heap_bytes[VK_MAX_MEMORY_HEAPS];

    struct handle_node *_Atomic buckets[][8192]; /* one row; unknown_device has none */
};

/* Stands for the devices that were made behind the back of the in-process hooks. */
extern struct device unknown_device;

/* For a device, a queue or a command buffer. Never NULL. */
static inline struct device *device_of(const void *handle)
{
    struct device *device = handle_map_find(&dispatchables, DISPATCH_DEVICE, dispatch_key(handle));
    return device ? device : &unknown_device;
}

static inline void *object_find(const struct device *device, enum object_type type, uint64_t handle)
{
    return handle_map_find(&device->objects, type, handle);
}

/* Passes on the result of any call that can report the loss of the device. */
static inline VkResult device_note(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        device->lost = true;
    return result;
}

static inline void device_note_out_of_memory(struct device *device)
{
    device->ran_out_of_memory = true;
    loss_count(LOSS_OUT_OF_MEMORY, 1);
}

/* Finishes with the devices that the program has not destroyed, and forgets them. */
void devices_leave(const struct instance *instance);

/* Our own command buffers. Both leave their result NULL if they fail. */
bool command_pool_create(const struct family *family, VkCommandPool *pool);
bool command_buffer_allocate(struct device *device, VkCommandPool pool, VkCommandBuffer *buffer);

#endif
