/* Whether a command goes through gpuzone at present, read from the code of its gate. */
#ifndef GPUZONE_TESTS_VULKAN_RIG_GATES_H
#define GPUZONE_TESTS_VULKAN_RIG_GATES_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Where the function jumps if it is a gate, else the function itself. */
static inline const void *gate_follow(const uint8_t *code)
{
#if defined(__x86_64__) || defined(__i386__)
    const bool is_64 = sizeof code == 8;
    const char *start =
        is_64 ? "\xf3\x0f\x1e\xfa\xff\x25" : "\xf3\x0f\x1e\xfb\xe8\0\0\0\0\x58\xff\xa0";
    const size_t size = is_64 ? 6 : 12;
    int32_t distance;
    memcpy(&distance, code + size, sizeof distance);
    if (memcmp(code, start, size) == 0)
        return *(const void *const *)(code + (is_64 ? 10 : 9) + distance);
#elif defined(__aarch64__)
    uint32_t words[4];
    memcpy(words, code, sizeof words);
    const int32_t pages = (int32_t)((words[1] >> 5 << 2 | (words[1] >> 29 & 3)) << 11) >> 11;
    if (words[3] == 0xd61f0200) /* br x16, after adrp and ldr */
        return ((const void *const *)(((uintptr_t)code & ~(uintptr_t)4095) +
                                      (uintptr_t)((intptr_t)pages * 4096)))[words[2] >> 10 & 4095];
#endif
    return code;
}

static inline bool leads_to_hook(void (*function)(void))
{
    Dl_info info;
    return dladdr(gate_follow((const void *)function), &info) &&
           strstr(info.dli_fname, "/libgpuzone");
}

#endif
