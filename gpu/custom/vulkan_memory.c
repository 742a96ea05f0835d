/* VkAllocationCallbacks that trace other callbacks, or the C library's heap. */
#include <gpuzone/vulkan_memory.h>

#include "cpu/losses.h"
#include "os/process.h"
#include "os/sanitizers.h"

static VKAPI_ATTR void *VKAPI_CALL heap_reallocate(void *unused, void *memory, size_t size,
                                                   size_t alignment, VkSystemAllocationScope scope)
{
    (void)unused, (void)scope;
    return os_aligned_realloc(memory, size, alignment);
}

static VKAPI_ATTR void *VKAPI_CALL heap_allocate(void *unused, size_t size, size_t alignment,
                                                 VkSystemAllocationScope scope)
{
    return heap_reallocate(unused, NULL, size ? size : 1, alignment, scope); /* NULL is a failure */
}

static VKAPI_ATTR void VKAPI_CALL heap_free(void *unused, void *memory)
{
    (void)unused;
    os_aligned_realloc(memory, 0, 1);
}

static VKAPI_ATTR void *VKAPI_CALL traced_allocate(void *context, size_t size, size_t alignment,
                                                   VkSystemAllocationScope scope)
{
    const gpuzone_vulkan_allocator *allocator = context;
    void *memory =
        allocator->inner.pfnAllocation(allocator->inner.pUserData, size, alignment, scope);
    gpuzone_memory_alloc(allocator->pool, memory, size);
    return memory;
}

static VKAPI_ATTR void VKAPI_CALL traced_free(void *context, void *memory)
{
    const gpuzone_vulkan_allocator *allocator = context;
    gpuzone_memory_free(allocator->pool, memory, 0);
    allocator->inner.pfnFree(allocator->inner.pUserData, memory);
}

static VKAPI_ATTR void *VKAPI_CALL traced_reallocate(void *context, void *memory, size_t size,
                                                     size_t alignment,
                                                     VkSystemAllocationScope scope)
{
    const gpuzone_vulkan_allocator *allocator = context;
    gpuzone_memory_free(allocator->pool, memory, 0);
    void *moved = allocator->inner.pfnReallocation(allocator->inner.pUserData, memory, size,
                                                   alignment, scope);
    if (moved)
        gpuzone_memory_alloc(allocator->pool, moved, size);
    else if (size)
        gpuzone_memory_kept_v1(allocator->pool, memory);
    return moved;
}

static VKAPI_ATTR void VKAPI_CALL internal_allocated(void *context, size_t size,
                                                     VkInternalAllocationType type,
                                                     VkSystemAllocationScope scope)
{
    const VkAllocationCallbacks *inner = &((const gpuzone_vulkan_allocator *)context)->inner;
    inner->pfnInternalAllocation(inner->pUserData, size, type, scope);
}

static VKAPI_ATTR void VKAPI_CALL internal_freed(void *context, size_t size,
                                                 VkInternalAllocationType type,
                                                 VkSystemAllocationScope scope)
{
    const VkAllocationCallbacks *inner = &((const gpuzone_vulkan_allocator *)context)->inner;
    inner->pfnInternalFree(inner->pUserData, size, type, scope);
}

const VkAllocationCallbacks *gpuzone_vulkan_callbacks(gpuzone_vulkan_allocator *storage,
                                                      const char *pool,
                                                      const VkAllocationCallbacks *inner)
{
    static const VkAllocationCallbacks heap = {
        .pfnAllocation = heap_allocate, .pfnReallocation = heap_reallocate, .pfnFree = heap_free};
    if (!argument_check(storage))
        return inner;
    storage->pool = pool;
    storage->inner = inner ? *inner : heap;
    storage->outer = (VkAllocationCallbacks){
        .pUserData = storage,
        .pfnAllocation = traced_allocate,
        .pfnReallocation = traced_reallocate,
        .pfnFree = traced_free,
        .pfnInternalAllocation = storage->inner.pfnInternalAllocation ? internal_allocated : NULL,
        .pfnInternalFree = storage->inner.pfnInternalFree ? internal_freed : NULL,
    };
    os_mark_initialized(storage, sizeof *storage);
    return &storage->outer;
}
