/* What a scenario works with: a device reached through one of gpuzone's doors, and short ways to
 * make objects, record and submit. All of this runs in the child process; a failure ends it. */
#ifndef GPUZONE_TESTS_VULKAN_RIG_SCENARIO_H
#define GPUZONE_TESTS_VULKAN_RIG_SCENARIO_H

#include "tests/hostile/hostile.h"
#include "tests/vulkan/rig/functions.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define RIG_COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))
#define RIG_REQUIRE(condition) ((condition) ? (void)0 : rig_die(#condition, __FILE__, __LINE__))
#define RIG_OK(call) RIG_REQUIRE((call) == VK_SUCCESS)

enum { RIG_MAX_QUEUES = 32, RIG_MAX_STAMPS = 64, RIG_WIDTH = 32, RIG_HEIGHT = 16 };
enum { RIG_SKIP_STATUS = 77 };

enum rig_door {
    RIG_LAYER = 1,
    RIG_WRAP = 2,
    RIG_PROTOTYPES = 4,
    RIG_WRAP_UNDER_LAYER = 8,
    RIG_PROTOTYPES_UNDER_LAYER = 16,
    RIG_ALL_DOORS = 31,
    RIG_NO_DOOR = 32, /* recording, but Vulkan is not hooked */
};

/* Zero gives Vulkan 1.3 with debug utils and one queue, and the features multiview,
 * timelineSemaphore, hostQueryReset, dynamicRendering and synchronization2. */
struct rig_setup {
    uint32_t api_version; /* below 1.3 implies `bare` */
    bool bare;            /* no features, and no pNext chain */
    bool all_queues;      /* every queue of every family; but see rig_hardware_queues */
    bool aliases;         /* load the KHR and EXT names of core functions */
    /* This many queues of the first family, whatever it offers. SwiftShader offers one, but
     * makes and runs as many as it is asked for. Validation objects to that. */
    uint32_t forced_queues;
    const char *instance_extensions[6];
    const char *device_extensions[12];
    /* Each returns the create info to use: its argument, which it may change, or another. */
    const VkInstanceCreateInfo *(*edit_instance)(VkInstanceCreateInfo *info);
    const VkDeviceCreateInfo *(*edit_device)(VkDeviceCreateInfo *info);
};

struct rig_queue {
    VkQueue handle;
    uint32_t family;
    VkQueueFlags flags;
    uint32_t timestamp_bits;
    VkCommandPool pool; /* its command buffers can be reset one by one */
};

/* An image of RIG_WIDTH by RIG_HEIGHT, and what draws into it. */
struct rig_target {
    VkImage image;
    VkImageView view;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    uint32_t view_masks[2];
};

struct rig {
    struct rig_functions vk;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    struct rig_queue queues[RIG_MAX_QUEUES]; /* by family, then index */
    struct rig_queue *queue; /* the one that the helpers use; a scenario may point it at another */
    VkBuffer buffer;         /* 64 KiB, for any transfer, indices and indirect arguments */
    uint32_t *words;         /* its contents */
    uint32_t memory_type;    /* the buffer's, and its heap */
    uint32_t heap;
    uint32_t queue_count;

    /* The rig's own. */
    uint32_t stamp_count;
    struct rig_object *objects;
    struct rig_target default_target;
    VkPipelineLayout layout;
    VkQueryPool stamps;
    const char *stamp_names[RIG_MAX_STAMPS];
    atomic_uint fills;
    bool owns_instance;
};

/* Devices. A scenario is given one; these make and end more, each with its own instance. */

extern enum rig_door rig_current_door;

/* The driver is no software one, whose timestamps are CLOCK_MONOTONIC. Also known to checks. */
extern bool rig_on_hardware;
/* There, all_queues gives this many of the first family, and one of each other that can copy. */
extern uint32_t rig_hardware_queues;

struct rig *rig_open(const struct rig_setup *setup);
/* A second device of r's instance. Close it first. */
struct rig *rig_open_sibling(const struct rig *r, const struct rig_setup *setup);
/* Waits for the device, which may be lost, and destroys everything. */
void rig_close(struct rig *r);
_Noreturn void rig_die(const char *what, const char *file, int line);
/* For what a hardware driver may lack. On a software driver, the test fails. */
_Noreturn void rig_skip(const char *reason);
/* Tells "hardware" and "validation", each as 0 or 1, and exits. */
_Noreturn void rig_tell_machine(void);

/* Tells the test a number, or the present time: see rig_note() in case.h. */
void rig_tell(const char *key, int64_t value);
int64_t rig_now_ns(void);

/* Objects, which rig_close() destroys. One thread at a time. */

#define RIG_OWN(r, type, handle) rig_own(r, VK_OBJECT_TYPE_##type, HANDLE_BITS(handle))
#define RIG_NAME(r, type, handle, name) \
    rig_name(r, VK_OBJECT_TYPE_##type, HANDLE_BITS(handle), name)

void rig_own(struct rig *r, VkObjectType type, uint64_t handle);
void rig_destroy_objects(struct rig *r);
void rig_name(struct rig *r, VkObjectType type, uint64_t handle, const char *name);
void rig_make_buffer(struct rig *r);
VkCommandPool rig_pool(struct rig *r, uint32_t family);
VkFence rig_fence(struct rig *r);
VkSemaphore rig_semaphore(struct rig *r, VkSemaphoreType type);
VkQueryPool rig_query_pool(struct rig *r, uint32_t count, VkQueryPipelineStatisticFlags statistics);

/* Of RIG_WIDTH by RIG_HEIGHT, with `layers` layers. Sets only the target's image and view. */
#define rig_attachment(r, format, samples, layers) \
    rig_attachment_at_level(r, format, samples, layers, 0)
/* The same, with a view of that mip level. */
struct rig_target rig_attachment_at_level(struct rig *r, VkFormat format,
                                          VkSampleCountFlagBits samples, uint32_t layers,
                                          uint32_t level);

struct rig_target_setup {
    bool two_subpasses;
    bool version2;          /* by vkCreateRenderPass2 */
    uint32_t view_masks[2]; /* of the subpasses; up to 4 views */
};

struct rig_target rig_target(struct rig *r, struct rig_target_setup setup);
/* One subpass, one view; made on first use. */
const struct rig_target *rig_default_target(struct rig *r);

struct rig_pipeline_setup {
    const struct rig_target *target; /* NULL: dynamic rendering with no attachment */
    uint32_t subpass;
    uint32_t view_mask; /* for dynamic rendering */
    bool other_shader;
};

/* Three vertices cover every pixel once. */
VkPipeline rig_graphics_pipeline(struct rig *r, struct rig_pipeline_setup setup);
/* A group has 4 invocations. */
VkPipeline rig_compute_pipeline(struct rig *r);

/* Recording. */

VkCommandBuffer rig_allocate(struct rig *r, VkCommandPool pool, VkCommandBufferLevel level);
void rig_restart(struct rig *r, VkCommandBuffer cmd, VkCommandBufferUsageFlags usage);
/* A new primary for r->queue, begun, with this object name unless it is NULL. */
VkCommandBuffer rig_begin(struct rig *r, const char *name, VkCommandBufferUsageFlags usage);
/* The same for a secondary. It continues a pass if it has inheritance info. */
VkCommandBuffer rig_begin_secondary(struct rig *r, const char *name,
                                    VkCommandBufferUsageFlags usage,
                                    const VkCommandBufferInheritanceInfo *inheritance);
/* A secondary that continues rig_begin_rendering(). */
VkCommandBuffer rig_begin_rendering_secondary(struct rig *r, const char *name,
                                              VkRenderingFlags flags, uint32_t view_mask);
/* Returns cmd. */
VkCommandBuffer rig_end(struct rig *r, VkCommandBuffer cmd);
/* A whole primary that holds rig_labelled_fill(label). */
VkCommandBuffer rig_record(struct rig *r, const char *label, VkCommandBufferUsageFlags usage);

void rig_label(struct rig *r, VkCommandBuffer cmd, const char *name);
void rig_label_end(struct rig *r, VkCommandBuffer cmd);
/* One transfer command, free of hazards, which sets a word of r->buffer to 1. Returns the word. */
const uint32_t *rig_fill(struct rig *r, VkCommandBuffer cmd);
void rig_labelled_fill(struct rig *r, VkCommandBuffer cmd, const char *label);
/* A fill, after a label's begin if there is a name, else before a label's end. */
VkCommandBuffer rig_half(struct rig *r, const char *name);
void rig_draw(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline);
/* Binds the pipeline, and dispatches one group. */
void rig_dispatch(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline);
/* Between compute shaders. */
void rig_barrier(struct rig *r, VkCommandBuffer cmd);
VkRenderPassBeginInfo rig_pass_info(const struct rig_target *target);
void rig_begin_pass(struct rig *r, VkCommandBuffer cmd, const struct rig_target *target,
                    VkSubpassContents contents);
/* A whole pass that clears the default target. */
void rig_pass(struct rig *r, VkCommandBuffer cmd);
/* Dynamic rendering with no attachment. */
void rig_begin_rendering(struct rig *r, VkCommandBuffer cmd, VkRenderingFlags flags,
                         uint32_t view_mask);

/* Writes a timestamp of the program's own. The test then fails unless a GPU zone of this name
 * encloses it. cmd must run exactly once, and not be in a multiview pass. */
void rig_stamp(struct rig *r, VkCommandBuffer cmd, const char *zone);
/* The same for a timestamp that the scenario has read itself, from r->queue. */
void rig_tell_inside(struct rig *r, const char *zone, uint64_t ticks);
int64_t rig_ns_between(const struct rig *r, uint64_t from_ticks, uint64_t to_ticks);
void rig_tell_stamps(struct rig *r);

/* Submitting, to r->queue. */

/* One batch of the command buffers given, with no fence. */
#define RIG_SUBMIT(r, ...)                                                    \
    RIG_OK(rig_submit(r, RIG_COUNT(((const VkCommandBuffer[]){__VA_ARGS__})), \
                      (const VkCommandBuffer[]){__VA_ARGS__}, VK_NULL_HANDLE))

VkResult rig_submit(struct rig *r, uint32_t count, const VkCommandBuffer *cmds, VkFence fence);

/* Each semaphore may be null, or binary. */
struct rig_sync {
    VkSemaphore wait;
    uint64_t wait_value;
    VkSemaphore signal;
    uint64_t signal_value;
    VkFence fence;
    bool version2; /* by vkQueueSubmit2 */
};

/* cmd may be NULL. */
void rig_submit_synced(struct rig *r, VkCommandBuffer cmd, struct rig_sync sync);
void rig_signal(struct rig *r, VkSemaphore timeline, uint64_t value);
void rig_wait_semaphore(struct rig *r, VkSemaphore timeline, uint64_t value);
/* vkQueueWaitIdle. */
void rig_wait(struct rig *r);

#endif
