/* Cores, call stacks and loaded modules on Linux. */
#include "os/stacks.h"

#include "os/files.h"
#include "os/linux/caller.h"
#include "os/process.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

int os_core(void)
{
    const int caller_errno = errno;
    const int core = sched_getcpu();
    errno = caller_errno;
    return core;
}

static void build_id_find(struct os_module *module, const ElfW(Phdr) * segment)
{
    const size_t padding = segment->p_align == 8 ? 7 : 3;
    const uint8_t *notes = (const uint8_t *)(module->bias + segment->p_vaddr);
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= segment->p_memsz;) {
        memcpy(&note, notes + at, sizeof note);
        size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;
        if (content + note.n_descsz > segment->p_memsz)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0) {
            module->build_id = notes + content;
            module->build_id_size = note.n_descsz;
        }
        at = (content + note.n_descsz + padding) & ~padding;
    }
}

static void module_describe(struct os_module *module, const ElfW(Phdr) * segments, size_t count)
{
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type == PT_NOTE)
            build_id_find(module, segment);
        if (segment->p_type == PT_DYNAMIC)
            module->exports = (const void *)(module->bias + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_vaddr < low)
            low = segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_vaddr + segment->p_memsz > high)
            high = segment->p_vaddr + segment->p_memsz;
    }
    module->start = module->bias + low;
    module->size = low < high ? high - low : 0;
}

static bool module_has(const struct os_module *module, const void *address)
{
    return (uintptr_t)address - module->start < module->size;
}

#if __GLIBC_PREREQ(2, 35)

bool os_module_find(const void *address, struct os_module *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    *module = (struct os_module){.start = (uintptr_t)header,
                                 .size = (uintptr_t)found.dlfo_map_end - (uintptr_t)header,
                                 .bias = map->l_addr,
                                 .name = map->l_name};
    /* Of a program with gaps between its segments, the loader gives only the one segment. */
    if (!*map->l_name)
        module_describe(module, (const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM));
    else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0)
        module_describe(module, (const void *)((const char *)header + header->e_phoff),
                        header->e_phnum);
    return module_has(module, address);
}

#else /* an older C library: dl_iterate_phdr() does take the loader's lock */

struct module_search {
    const void *address;
    struct os_module *module;
};

static int module_try(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct module_search *search = argument;
    *search->module = (struct os_module){.bias = info->dlpi_addr, .name = info->dlpi_name};
    module_describe(search->module, info->dlpi_phdr, info->dlpi_phnum);
    return module_has(search->module, search->address);
}

bool os_module_find(const void *address, struct os_module *module)
{
    return dl_iterate_phdr(module_try, &(struct module_search){address, module});
}

#endif

void os_module_path(const struct os_module *module, bool may_ask_kernel, char path[OS_PATH_SIZE])
{
    KEEP_CALLER_STATE;
    const char *name = *module->name ? module->name : (const char *)getauxval(AT_EXECFN);
    if (may_ask_kernel && !*module->name) {
        const ssize_t length = readlink("/proc/self/exe", path, OS_PATH_SIZE - 1);
        path[length > 0 ? length : 0] = 0;
    } else if (!may_ask_kernel || !strchr(name, '/') || os_absolute_path(name, path) != 0) {
        snprintf(path, OS_PATH_SIZE, "%s", name);
    }
}

/* Where no unwind table covers an address, the unwinder reads the code there. The last address on a
 * fiber's stack can be anything, so one outside every module gets the table of stack_end(), which
 * ends the walk. */
const void *__real__Unwind_Find_FDE(void *address, void *bases);
const void *__wrap__Unwind_Find_FDE(void *address, void *bases);

static int stack_end(void)
{
    return 0;
}

const void *__wrap__Unwind_Find_FDE(void *address, void *bases)
{
    struct os_module module;
    const void *entry = __real__Unwind_Find_FDE(address, bases);
    return entry || os_module_find(address, &module)
               ? entry
               : __real__Unwind_Find_FDE((void *)stack_end, bases);
}

static bool is_last_frame(struct _Unwind_Context *frame)
{
    return _Unwind_GetRegionStart(frame) == (uintptr_t)stack_end;
}

struct stack_walk {
    void **addresses;
    size_t capacity;
    size_t count;
};

static _Unwind_Reason_Code frame_add(struct _Unwind_Context *frame, void *argument)
{
    struct stack_walk *stack = argument;
    void *address = (void *)_Unwind_GetIP(frame);
    if (!address || stack->count == stack->capacity)
        return _URC_END_OF_STACK;
    stack->addresses[stack->count++] = address;
    return is_last_frame(frame) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

size_t os_call_stack(void **addresses, size_t capacity)
{
    struct stack_walk stack = {addresses, capacity, 0};
    _Unwind_Backtrace(frame_add, &stack);
    return stack.count;
}

struct interruption_walk {
    unsigned frames_left;
    bool is_past_handler;
    bool was_in_library;
};

/* An allocator holds no lock in a call that sleeps. Register 0 has the result of a system call, on
 * each architecture that we run on. */
static bool frame_may_hold_lock(struct _Unwind_Context *frame, const void *address,
                                bool is_innermost)
{
    struct os_module module;
    if (!os_module_find(address, &module))
        return true;
    const bool was_running = is_innermost && (intptr_t)_Unwind_GetGR(frame, 0) != -EINTR;
    if (!*module.name)
        return was_running && os_allocator_is_replaced();
    return was_running || !strstr(module.name, LIBC_SO);
}

static _Unwind_Reason_Code frame_check_interruption(struct _Unwind_Context *frame, void *argument)
{
    struct interruption_walk *walk = argument;
    int is_interrupted;
    const void *address = (void *)_Unwind_GetIPInfo(frame, &is_interrupted);
    walk->is_past_handler |= is_interrupted != 0;
    if (walk->is_past_handler && address)
        walk->was_in_library = frame_may_hold_lock(frame, address, is_interrupted != 0);
    return walk->was_in_library || is_last_frame(frame) || !--walk->frames_left ? _URC_END_OF_STACK
                                                                                : _URC_NO_REASON;
}

bool os_has_interrupted_library(void)
{
    struct interruption_walk walk = {.frames_left = 1024};
    _Unwind_Backtrace(frame_check_interruption, &walk);
    return walk.was_in_library;
}
