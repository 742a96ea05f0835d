/* A queue's PCI address and a heap's budget, against what a hardware driver tells the program. */
#include "tests/support/hardware_driver.h"
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { ALLOCATION_BYTES = 4 << 20 };

/* Prints the address, the budget and the name of the heap's counter, each on a line. */
static int allocate_and_describe(void)
{
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                .pApplicationInfo = &application};
    const VkDeviceQueueCreateInfo queue_info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                            .queueCreateInfoCount = 1,
                                            .pQueueCreateInfos = &queue_info};
    const VkMemoryAllocateInfo memory_info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                              .allocationSize = ALLOCATION_BYTES};
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkDevice device;
    VkDeviceMemory memory;
    if (vkCreateInstance(&instance_info, NULL, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu) < 0 ||
        vkCreateDevice(gpu, &device_info, NULL, &device) != VK_SUCCESS ||
        vkAllocateMemory(device, &memory_info, NULL, &memory) != VK_SUCCESS)
        return 1;

    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &pci};
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budgets = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 heaps = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budgets};
    vkGetPhysicalDeviceProperties2(gpu, &properties);
    vkGetPhysicalDeviceMemoryProperties2(gpu, &heaps);
    const uint32_t heap = heaps.memoryProperties.memoryTypes[0].heapIndex;
    printf("%04x:%02x:%02x.%x\n%ju\n%s heap %u\n", pci.pciDomain, pci.pciBus, pci.pciDevice,
           pci.pciFunction, (uintmax_t)budgets.heapBudget[heap], properties.properties.deviceName,
           heap);

    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}

static void address_and_budget_are_the_drivers(void **driver)
{
    struct command command = {0};
    command_add(&command, path_of_self(), "scenario");
    command_offer_layer(&command);
    const char *trace = command_record(&command);
    if (strcmp(*driver, "nvk") == 0) /* it leaks 64 bytes of its own */
        command_set(&command, "ASAN_OPTIONS", "detect_leaks=0");
    command_use_hardware_driver(&command, *driver);
    char *rest = test_keep(strdup(command_run_ok(&command).out));
    const char *pci = strsep(&rest, "\n"), *budget = strsep(&rest, "\n"),
               *heap = strsep(&rest, "\n");

    /* These drivers time nothing, so no queue is listed. Its address is among the names. */
    size_t size;
    const char *bytes = file_read(trace, &size);
    assert_non_null(memmem(bytes, size, pci, strlen(pci)));

    struct timeline timeline = timeline_load(trace);
    assert_int_equal(event_integer(timeline_nth(&timeline, 0, .name = heap), "value"),
                     ALLOCATION_BYTES);
    yajl_val recorded = timeline_only(&timeline, .name = test_format("%s budget", heap));
    assert_int_equal(event_integer(recorded, "value"), strtoll(budget, NULL, 10));
    assert_true(event_integer(recorded, "value") > ALLOCATION_BYTES);
    timeline_free(&timeline);
}

int main(int argc, char **argv)
{
    (void)argv;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(address_and_budget_are_the_drivers, (char[]){"radv"}),
        cmocka_unit_test_prestate(address_and_budget_are_the_drivers, (char[]){"nvk"}),
    };
    return argc > 1 ? allocate_and_describe() : cmocka_run_group_tests(tests, NULL, NULL);
}
