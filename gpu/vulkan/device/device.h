/* A Vulkan device that the engine knows. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_DEVICE_H
#define GPUZONE_GPU_VULKAN_DEVICE_DEVICE_H

#include "base/array.h"
#include "cpu/clock.h"
#include "cpu/losses.h"
#include "gpu/poller.h"
#include "gpu/vulkan/device/instance.h"
#include "gpu/vulkan/device/present_policy.h"

/* What was enabled at creation, by the program or by us. */
struct device_abilities {
    bool dynamic_rendering;
    bool host_query_reset;
    bool timeline_semaphores;
    bool statistics;
    bool several_devices;
    bool tile_shading;
    bool performance_queries;
    bool creation_feedback;
    bool executable_info;
    bool present_id, present_id2, present_wait, present_wait2, present_timing;
    bool google_display_timing;
    const char *calibration_suffix; /* "KHR", "EXT" or NULL */
};

struct device {
    struct device_functions next;
    struct handle_map objects;
    struct instance *instance; /* NULL: not traced, and every hook passes straight through */
    VkDevice handle;
    VkPhysicalDevice physical_device;
    VkResult(VKAPI_PTR *set_loader_data)(VkDevice device, void *object);
    struct device_abilities abilities;
    struct present_policy present_policy;
    VkPhysicalDeviceMemoryProperties memory;
    bool is_software;
    bool emulates_frame_boundary; /* the program enabled it, and the driver knows nothing of it */
    uint32_t model;               /* a name */
    unsigned number;              /* from 1, among the live devices of that model */
    PFN_vkGetCalibratedTimestampsEXT get_calibrated_timestamps; /* NULL: no calibration */
    bool calibrates_to_monotonic;

    atomic_bool lost;
    atomic_bool ran_out_of_memory; /* which may be why an object is unknown */
    bool abandoned; /* destroyed with work unfinished: our Vulkan objects must be left alone */
    struct poller thread;   /* collects results, and frees idle memory */
    atomic_bool wants_trim; /* see device_ask_for_trim() */
    os_mutex signal_lock;   /* for the state of the program's fences and semaphores */

    struct family *families;
    uint32_t family_count;
    ARRAY(struct queue *) queues;

    /* Each is private to the file that makes it, and NULL in unknown_device. */
    struct collector *collector;
    struct host_signals *host_signals; /* completion.c */
    struct marked_series *marked;      /* frames.c */
    struct heap_counters *heaps;       /* memory.c */

    /* One row; unknown_device has none. A large game has 100,000 pipelines, as many modules and
     * views, and looks one up at each bind. */
    struct handle_node *_Atomic buckets[][65536];
};

/* Stands for the devices that were made behind the back of the in-process hooks. */
extern struct device unknown_device;

/* Takes a device, a queue or a command buffer. Never NULL. */
static inline struct device *device_of(const void *handle)
{
    struct device *device = handle_map_find(&dispatchables, DISPATCH_DEVICE, dispatch_key(handle));
    return device ? device : &unknown_device;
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

/* Any thread, after it has set much aside for reuse: has the device's thread free what stays idle.
 */
static inline void device_ask_for_trim(struct device *device)
{
    if (!device->wants_trim && !atomic_exchange(&device->wants_trim, true))
        poller_expect_work(&device->thread);
}

/* For command buffers of our own. Both leave their result NULL if they fail. */
bool device_create_command_pool(const struct device *device, uint32_t family, VkCommandPool *pool);
bool device_allocate_command_buffer(const struct device *device, VkCommandPool pool,
                                    VkCommandBuffer *buffer);

/* A function's place in struct device_functions, by its core name or an alias. SIZE_MAX: none. */
size_t device_function_index(const char *name);
PFN_vkVoidFunction device_function_at(const struct device *device, size_t index);

void device_load_functions(struct device *device, PFN_vkGetDeviceProcAddr next_function,
                           const VkDeviceCreateInfo *info);

/* Fills unknown_device with the loader's functions, which serve any device. */
void unknown_device_load(const struct instance *instance);

#endif
