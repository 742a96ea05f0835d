/* Taking call stacks. A module is defined when a stack first has a frame in it, and again if
 * another has taken its addresses meanwhile. */
#include "cpu/api/stacks.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/sandbox.h"
#include "cpu/session_state.h"
#include "cpu/stream.h"
#include "format/hash.h"
#include "os/stacks.h"

#define BUILD_ID_MAX_SIZE 64u
#define REMEMBERED_MAX 128u /* modules past these are merely defined again */

/* Under the definitions' lock. */
static struct {
    uint32_t recording;
    unsigned added;
    struct defined_module {
        uintptr_t start, end;
        uint64_t hash;
    } list[REMEMBERED_MAX];
} modules;

static uint32_t build_id_name(const struct os_module *module)
{
    static const char digits[] = "0123456789abcdef";
    char text[2 * BUILD_ID_MAX_SIZE + 1] = "";
    for (size_t i = 0; i < module->build_id_size && i < BUILD_ID_MAX_SIZE; i++) {
        text[2 * i] = digits[module->build_id[i] >> 4];
        text[2 * i + 1] = digits[module->build_id[i] & 15];
    }
    return *text ? name_id(text) : 0;
}

/* With the lock. Forgets the modules that were where this one is. */
static bool module_is_defined(const struct defined_module *module)
{
    if (modules.recording != definitions_recording())
        modules.added = 0;
    modules.recording = definitions_recording();
    for (unsigned i = 0; i < modules.added && i < REMEMBERED_MAX; i++) {
        struct defined_module *each = &modules.list[i];
        if (each->start == module->start && each->hash == module->hash)
            return true;
        if (each->start < module->end && module->start < each->end)
            *each = (struct defined_module){0};
    }
    return false;
}

/* Not inlined, so that the path takes room on the stack only when it is needed. */
static __attribute__((noinline)) void module_write(const struct os_module *module)
{
    char path[OS_PATH_SIZE];
    os_module_path(module, sandbox_allows_any_call(), path);
    FIELDS_ENCODE(fields, module_record, .start = module->start, .size = module->size,
                  .bias = module->bias, .path = name_id(path), .build_id = build_id_name(module));
    definitions_write(RECORD_MODULE, clock_ticks(), fields.bytes, fields.size);
}

/* Threads that race here each write the module, so that neither's stack comes before it. */
static void module_define(const struct os_module *module)
{
    uint64_t hash = hash_bytes(module->size, module->name, strlen(module->name));
    if (module->build_id_size)
        hash = hash_bytes(hash, module->build_id, module->build_id_size);
    const struct defined_module defined = {module->start, module->start + module->size, hash};
    definitions_lock();
    const uint32_t recording = definitions_recording();
    const bool is_defined = module_is_defined(&defined);
    definitions_unlock();
    if (is_defined)
        return;
    module_write(module);
    definitions_lock();
    if (!module_is_defined(&defined) && recording == modules.recording)
        modules.list[modules.added++ % REMEMBERED_MAX] = defined;
    definitions_unlock();
}

static void modules_define(void *const *addresses, size_t count)
{
    struct os_module module = {0};
    for (size_t i = 0; i < count; i++) {
        if ((uintptr_t)addresses[i] - module.start >= module.size &&
            os_module_find(addresses[i], &module))
            module_define(&module);
    }
}

void call_stack_take(struct call_stack *stack, uint64_t depth, const void *caller)
{
    size_t wanted = depth < STACK_MAX_DEPTH ? (size_t)depth : STACK_MAX_DEPTH;
    size_t found = os_call_stack(stack->addresses, OWN_FRAMES_MAX + wanted);
    size_t first = 0;
    while (first < found && stack->addresses[first] != caller)
        first++;
    if (first == found) {
        /* The stack could not be unwound, but this much of it is known. */
        first = 0;
        found = 1;
        stack->addresses[0] = (void *)caller;
    }
    stack->first = first;
    stack->count = found - first < wanted ? found - first : wanted;
    modules_define(stack->addresses + first, stack->count);
}
