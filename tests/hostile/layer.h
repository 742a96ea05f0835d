/* What the mock driver's files share. One lock guards all of it, and is never held across a call
 * that may block. */
#ifndef GPUZONE_TESTS_HOSTILE_LAYER_H
#define GPUZONE_TESTS_HOSTILE_LAYER_H

#include "tests/hostile/hostile.h"
#include "tests/hostile/report.h"
#include "tests/hostile/settings.h"

#include <pthread.h>
#include <uthash.h>

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDeviceGroups) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceQueueFamilyProperties)

#define DEVICE_FUNCTIONS(X) \
    X(DestroyDevice) X(GetDeviceQueue) X(DeviceWaitIdle) X(SetDebugUtilsObjectNameEXT) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(QueueBindSparse) X(QueuePresentKHR) \
    X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences) \
    X(CreateSemaphore) X(DestroySemaphore) X(GetSemaphoreCounterValue) X(WaitSemaphores) X(SignalSemaphore) \
    X(CreateBuffer) X(DestroyBuffer) X(BindBufferMemory) X(BindBufferMemory2) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) X(UnmapMemory) \
    X(CreateQueryPool) X(DestroyQueryPool) X(ResetQueryPool) X(GetQueryPoolResults) \
    X(CreateRenderPass) X(CreateRenderPass2) X(DestroyRenderPass) \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers) \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdExecuteCommands) \
    X(CmdWriteTimestamp) X(CmdWriteTimestamp2) X(CmdBeginQuery) X(CmdEndQuery) \
    X(CmdResetQueryPool) X(CmdCopyQueryPoolResults) X(CmdPipelineBarrier) X(CmdPipelineBarrier2) \
    X(CmdBeginRenderPass) X(CmdNextSubpass) X(CmdEndRenderPass) \
    X(CmdBeginRenderPass2) X(CmdNextSubpass2) X(CmdEndRenderPass2) \
    X(CmdBeginRendering) X(CmdEndRendering) X(CmdFillBuffer) X(CmdUpdateBuffer) X(CmdCopyBuffer) \
    X(CmdDispatch) X(CmdSetEvent) X(CmdResetEvent) \
    X(QueueBeginDebugUtilsLabelEXT) X(QueueEndDebugUtilsLabelEXT) X(QueueInsertDebugUtilsLabelEXT)
/* clang-format on */

#define DECLARE_FUNCTION(name) PFN_vk##name name;

enum { MAX_FAMILIES = 16, MAX_QUEUES = 8, QUEUE_SLOTS = MAX_FAMILIES * MAX_QUEUES };

/* The head of everything that is found by its handle. */
struct object {
    struct object_key {
        uint64_t type;
        uint64_t handle;
    } key;
    uint64_t identity; /* unlike the handle, never used again */
    const struct object *owner;
    void *array; /* from malloc, and freed with the object */
    UT_hash_handle hh;
};

struct instance {
    struct object object;
    VkInstance handle;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkGetInstanceProcAddr GetPhysicalDeviceProcAddr;
    INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
};

/* A VkQueue above this layer points to one of these. */
struct queue {
    void *loader_data;
    struct device *device;
    VkQueue real;
    pthread_mutex_t *real_lock;
    VkQueueFlags flags;
    uint64_t submitted;
    uint64_t last_work; /* the last submit that had command buffers */
    uint64_t reported;  /* the last submit that is known to be complete */
    int64_t submit_ns;
    struct copy *copies; /* in flight, oldest first */
};

struct device {
    struct object object;
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    DEVICE_FUNCTIONS(DECLARE_FUNCTION)
    int64_t calibration; /* the extension that was enabled */
    int64_t calibrations;
    bool lost;
    uint64_t stamp_count;
    uint64_t first_ticks;
    struct hostile_clock clock;
    uint32_t real_family_count;
    struct queue queues[QUEUE_SLOTS]; /* by family, then index */
    pthread_mutex_t real_locks[MAX_FAMILIES];
};

struct buffer {
    struct object object;
    VkDeviceMemory memory;
    VkDeviceSize offset;
};

struct memory {
    struct object object;
    char *mapping;
    VkDeviceSize mapped_offset;
};

/* Its array holds the signals that were submitted: see completion.c. */
struct timeline_semaphore {
    struct object object;
    size_t count;
    size_t reported_count;
};

struct query {
    enum { QUERY_UNDEFINED, QUERY_RESET, QUERY_WRITTEN, QUERY_OTHER_VIEW } state;
    uint64_t stamp;      /* the number of its last write */
    uint64_t read_stamp; /* that of the last to be read, which gave `ticks` */
    uint64_t ticks;
};

struct query_pool {
    struct object object;
    VkQueryType type;
    uint32_t count;
    struct query queries[];
};

struct render_pass {
    struct object object;
    uint32_t subpass_count;
    uint32_t view_masks[];
};

struct command_pool {
    struct object object;
    bool spared;
};

struct query_range {
    VkQueryPool pool;
    uint32_t first;
    uint32_t count;
};

struct copy_target {
    VkBuffer buffer;
    VkDeviceSize offset;
    VkDeviceSize stride;
    VkQueryResultFlags flags;
};

struct command {
    enum {
        COMMAND_ACTION,
        COMMAND_FILL,
        COMMAND_WRITE,
        COMMAND_RESET,
        COMMAND_COPY,
        COMMAND_EXECUTE,
        COMMAND_BEGIN_PASS,
        COMMAND_NEXT_SUBPASS,
        COMMAND_END_PASS,
        COMMAND_BEGIN_PER_TILE,
        COMMAND_END_PER_TILE,
    } type;
    const char *name;
    struct query_range range;
    union {
        uint32_t data;
        struct copy_target target;
        VkCommandBuffer secondary;
        struct {
            VkRenderPass handle; /* none for dynamic rendering */
            VkRenderingFlags flags;
            uint32_t view_mask;
        } pass;
    };
};

/* Its array holds its commands. */
struct command_buffer {
    struct object object;
    size_t count;
    size_t capacity;
    bool failed; /* its recording did */
};

/* layer.c */

extern struct settings settings;
extern pthread_t waitless_thread;

/* Holds the lock to the end of the block. */
#define LOCKED __attribute__((cleanup(layer_unlock), unused)) int locked = layer_lock()
int layer_lock(void);
void layer_unlock(const int *unused);

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* Tables of hooks end with an empty one. A hook also serves its name's KHR and EXT aliases. */
#define HOOK(name)                                  \
    {                                               \
        "vk" #name, (PFN_vkVoidFunction)hook_##name \
    }
extern const struct hook physical_hooks[], device_hooks[], resource_hooks[], command_hooks[],
    queue_hooks[], completion_hooks[], result_hooks[];

/* Never NULL: a mock that has run out of memory ends the test. */
void *allocate(size_t size);
void *find_in_chain(const void *chain, VkStructureType type);
PFN_vkVoidFunction next_device_function(const struct device *device, VkDevice handle,
                                        const char *name);

/* objects.c; the caller holds the lock, but for the last two. */

#define ADD(type, handle, owner, size) \
    object_add(VK_OBJECT_TYPE_##type, HANDLE_BITS(handle), owner, size)
#define FIND(type, handle) object_find(VK_OBJECT_TYPE_##type, HANDLE_BITS(handle))
void *object_add(VkObjectType type, uint64_t handle, const struct object *owner, size_t size);
void *object_find(VkObjectType type, uint64_t handle);
void object_remove(void *object); /* accepts NULL */
void object_remove_owned(const void *owner);

/* Instances and devices are filed under this, which their dispatchable children share. */
void *dispatch_key(const void *handle);
struct instance *instance_of(const void *handle);
struct device *device_of(const void *handle);

/* physical.c */

/* Fills in the families as claimed, and returns their number. */
uint32_t claimed_families(VkPhysicalDevice physical, VkQueueFamilyProperties *families);

/* Answers a query for an array in Vulkan's way. */
VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *output);

/* Where a chain holds the feature, or NULL. */
VkBool32 *host_reset_feature(const void *chain);
VkBool32 *protected_feature(const void *chain);

/* device.c */

uint32_t real_family(const struct device *device, uint32_t family);

/* calibration.c */

VKAPI_ATTR VkResult VKAPI_CALL calibration_domains(VkPhysicalDevice physical, uint32_t *count,
                                                   VkTimeDomainEXT *domains);
VKAPI_ATTR VkResult VKAPI_CALL calibration_sample(VkDevice handle, uint32_t count,
                                                  const VkCalibratedTimestampInfoEXT *infos,
                                                  uint64_t *values, uint64_t *deviation);

/* commands.c; the driver has neither, so they are only noted. */

VKAPI_ATTR void VKAPI_CALL per_tile_begin(VkCommandBuffer cmd, const void *info);
VKAPI_ATTR void VKAPI_CALL per_tile_end(VkCommandBuffer cmd, const void *info);

/* resources.c */

/* Counts an allocation, and says whether it is to fail. Takes the lock. */
bool allocation_fails(const char *function);

/* queues.c */

/* Waits for the real queue. */
VkResult queue_drain(struct queue *queue);

/* completion.c; the caller holds the lock. */

/* The fence stands for the queue's latest submit. */
void fence_attach(VkFence handle, struct queue *queue);

/* That value of the semaphore, if it is a timeline, stands for the queue's latest submit. */
void semaphore_attach(VkSemaphore handle, uint64_t value, struct queue *queue);

/* checker.c; the caller holds the lock. */

void check_batch(struct queue *queue, const VkCommandBuffer *buffers, uint32_t count);
void reset_queries(struct query_range range);

/* results.c; the caller holds the lock. */

/* The queue's latest submit copies these queries. */
void results_expect(struct queue *queue, struct query_range range, struct copy_target target);

/* Distorts what the submits up to this one copied, or ruins it if the device is lost. */
void results_settle(struct queue *queue, uint64_t submit);

#endif
