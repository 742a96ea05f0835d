/* A trampoline leaves every kind of argument, and the result, as they were. */
#include "gpu/trampolines.h"
#include "tests/support/test.h"

#include <vulkan/vulkan_core.h>

/* More integers and more floats than any machine has registers for. */
#define PAIRS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10)
#define PARAMETERS(n) , uint64_t integer##n, float real##n
#define ARGUMENTS(n) , 0x100000001u * (n), (n) + 0.5f
#define OTHER_ARGUMENTS(n) , 0, 0
#define CHECK(n) is_right &= integer##n == 0x100000001u * (n) && real##n == (n) + 0.5f;

static char command_buffer;
#define HANDLE ((VkCommandBuffer)(void *)&command_buffer)

static VkResult command(VkCommandBuffer handle PAIRS(PARAMETERS))
{
    bool is_right = handle == HANDLE;
    PAIRS(CHECK)
    return is_right ? VK_INCOMPLETE : VK_ERROR_UNKNOWN;
}

static uint32_t entered;

static PFN_vkVoidFunction enter(void *handle, uint32_t index)
{
    assert_ptr_equal(handle, HANDLE);
    /* The stack must be aligned as for any call. */
    _Alignas(16) char local;
    volatile uintptr_t address = (uintptr_t)&local;
    assert_int_equal(address % 16, 0);
    /* This overwrites every register that holds an argument. */
    __typeof__(command) *volatile other = command;
    other(NULL PAIRS(OTHER_ARGUMENTS));
    entered = index;
    return (PFN_vkVoidFunction)command;
}

static void each_passes_its_arguments_on(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < TRAMPOLINE_COUNT; i++) {
        __typeof__(command) *trampoline = (__typeof__(command) *)trampoline_get(i, enter);
        assert_int_equal(trampoline(HANDLE PAIRS(ARGUMENTS)), VK_INCOMPLETE);
        assert_int_equal(entered, i);
    }
    assert_null(trampoline_get(TRAMPOLINE_COUNT, enter));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_passes_its_arguments_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
