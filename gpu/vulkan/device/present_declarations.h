/* The extensions that tell when an image was shown, for headers that are older than they. The test
 * display_declarations compares all of this with the current headers. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_PRESENT_DECLARATIONS_H
#define GPUZONE_GPU_VULKAN_DEVICE_PRESENT_DECLARATIONS_H

#include <vulkan/vulkan_core.h>

#ifndef VK_KHR_calibrated_timestamps
typedef VkTimeDomainEXT VkTimeDomainKHR;
#endif

#ifndef VK_KHR_swapchain_maintenance1
#define VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR ((VkStructureType)1000275003)
typedef struct VkSwapchainPresentModeInfoKHR {
    VkStructureType sType;
    const void *pNext;
    uint32_t swapchainCount;
    const VkPresentModeKHR *pPresentModes;
} VkSwapchainPresentModeInfoKHR;
#endif

#ifndef VK_KHR_present_mode_fifo_latest_ready
#define VK_PRESENT_MODE_FIFO_LATEST_READY_KHR ((VkPresentModeKHR)1000361000)
#endif

#ifndef VK_KHR_present_id2
#define VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR ((VkStructureType)1000479000)
#define VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR ((VkStructureType)1000479001)
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR ((VkStructureType)1000479002)
#define VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR ((VkFlags)0x40)
typedef struct VkSurfaceCapabilitiesPresentId2KHR {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentId2Supported;
} VkSurfaceCapabilitiesPresentId2KHR;
typedef struct VkPresentId2KHR {
    VkStructureType sType;
    const void *pNext;
    uint32_t swapchainCount;
    const uint64_t *pPresentIds;
} VkPresentId2KHR;
typedef struct VkPhysicalDevicePresentId2FeaturesKHR {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentId2;
} VkPhysicalDevicePresentId2FeaturesKHR;
#endif

#ifndef VK_KHR_present_wait2
#define VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_WAIT_2_KHR ((VkStructureType)1000480000)
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR ((VkStructureType)1000480001)
#define VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR ((VkStructureType)1000480002)
#define VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR ((VkFlags)0x80)
typedef struct VkSurfaceCapabilitiesPresentWait2KHR {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentWait2Supported;
} VkSurfaceCapabilitiesPresentWait2KHR;
typedef struct VkPhysicalDevicePresentWait2FeaturesKHR {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentWait2;
} VkPhysicalDevicePresentWait2FeaturesKHR;
typedef struct VkPresentWait2InfoKHR {
    VkStructureType sType;
    const void *pNext;
    uint64_t presentId;
    uint64_t timeout;
} VkPresentWait2InfoKHR;
typedef VkResult(VKAPI_PTR *PFN_vkWaitForPresent2KHR)(VkDevice, VkSwapchainKHR,
                                                      const VkPresentWait2InfoKHR *);
#endif

#ifndef VK_EXT_present_timing
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT ((VkStructureType)1000208000)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT ((VkStructureType)1000208001)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT ((VkStructureType)1000208002)
#define VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT ((VkStructureType)1000208003)
#define VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT ((VkStructureType)1000208004)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT ((VkStructureType)1000208005)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT ((VkStructureType)1000208006)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT ((VkStructureType)1000208007)
#define VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT ((VkStructureType)1000208008)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT ((VkStructureType)1000208009)
#define VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT ((VkResult)-1000208000)
#define VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT ((VkTimeDomainKHR)1000208000)
#define VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT ((VkTimeDomainKHR)1000208001)
#define VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT ((VkFlags)0x200)
#define VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT ((VkFlags)0x4)
#define VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT ((VkFlags)0x8)
#define VK_PAST_PRESENTATION_TIMING_ALLOW_OUT_OF_ORDER_RESULTS_BIT_EXT ((VkFlags)0x2)
typedef VkFlags VkPresentStageFlagsEXT;
typedef VkFlags VkPastPresentationTimingFlagsEXT;
typedef VkFlags VkPresentTimingInfoFlagsEXT;
typedef struct VkPhysicalDevicePresentTimingFeaturesEXT {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentTiming;
    VkBool32 presentAtAbsoluteTime;
    VkBool32 presentAtRelativeTime;
} VkPhysicalDevicePresentTimingFeaturesEXT;
typedef struct VkPresentTimingSurfaceCapabilitiesEXT {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentTimingSupported;
    VkBool32 presentAtAbsoluteTimeSupported;
    VkBool32 presentAtRelativeTimeSupported;
    VkPresentStageFlagsEXT presentStageQueries;
} VkPresentTimingSurfaceCapabilitiesEXT;
typedef struct VkSwapchainCalibratedTimestampInfoEXT {
    VkStructureType sType;
    const void *pNext;
    VkSwapchainKHR swapchain;
    VkPresentStageFlagsEXT presentStage;
    uint64_t timeDomainId;
} VkSwapchainCalibratedTimestampInfoEXT;
typedef struct VkSwapchainTimingPropertiesEXT {
    VkStructureType sType;
    void *pNext;
    uint64_t refreshDuration;
    uint64_t refreshInterval;
} VkSwapchainTimingPropertiesEXT;
typedef struct VkSwapchainTimeDomainPropertiesEXT {
    VkStructureType sType;
    void *pNext;
    uint32_t timeDomainCount;
    VkTimeDomainKHR *pTimeDomains;
    uint64_t *pTimeDomainIds;
} VkSwapchainTimeDomainPropertiesEXT;
typedef struct VkPastPresentationTimingInfoEXT {
    VkStructureType sType;
    const void *pNext;
    VkPastPresentationTimingFlagsEXT flags;
    VkSwapchainKHR swapchain;
} VkPastPresentationTimingInfoEXT;
typedef struct VkPresentStageTimeEXT {
    VkPresentStageFlagsEXT stage;
    uint64_t time;
} VkPresentStageTimeEXT;
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the layout is Vulkan's */
typedef struct VkPastPresentationTimingEXT {
    VkStructureType sType;
    void *pNext;
    uint64_t presentId;
    uint64_t targetTime;
    uint32_t presentStageCount;
    VkPresentStageTimeEXT *pPresentStages;
    VkTimeDomainKHR timeDomain;
    uint64_t timeDomainId;
    VkBool32 reportComplete;
} VkPastPresentationTimingEXT;
typedef struct VkPastPresentationTimingPropertiesEXT {
    VkStructureType sType;
    void *pNext;
    uint64_t timingPropertiesCounter;
    uint64_t timeDomainsCounter;
    uint32_t presentationTimingCount;
    VkPastPresentationTimingEXT *pPresentationTimings;
} VkPastPresentationTimingPropertiesEXT;
typedef struct VkPresentTimingInfoEXT {
    VkStructureType sType;
    const void *pNext;
    VkPresentTimingInfoFlagsEXT flags;
    uint64_t targetTime;
    uint64_t timeDomainId;
    VkPresentStageFlagsEXT presentStageQueries;
    VkPresentStageFlagsEXT targetTimeDomainPresentStage;
} VkPresentTimingInfoEXT;
typedef struct VkPresentTimingsInfoEXT {
    VkStructureType sType;
    const void *pNext;
    uint32_t swapchainCount;
    const VkPresentTimingInfoEXT *pTimingInfos;
} VkPresentTimingsInfoEXT;
typedef VkResult(VKAPI_PTR *PFN_vkSetSwapchainPresentTimingQueueSizeEXT)(VkDevice, VkSwapchainKHR,
                                                                         uint32_t);
typedef VkResult(VKAPI_PTR *PFN_vkGetSwapchainTimingPropertiesEXT)(VkDevice, VkSwapchainKHR,
                                                                   VkSwapchainTimingPropertiesEXT *,
                                                                   uint64_t *);
typedef VkResult(VKAPI_PTR *PFN_vkGetSwapchainTimeDomainPropertiesEXT)(
    VkDevice, VkSwapchainKHR, VkSwapchainTimeDomainPropertiesEXT *, uint64_t *);
typedef VkResult(VKAPI_PTR *PFN_vkGetPastPresentationTimingEXT)(
    VkDevice, const VkPastPresentationTimingInfoEXT *, VkPastPresentationTimingPropertiesEXT *);
#endif

#endif
