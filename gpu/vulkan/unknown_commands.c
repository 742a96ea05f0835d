/* A command that we do not know can have no zone. We see to it that the zones around it cover its
 * work, and count the loss. */
#include "gpu/vulkan/unknown_commands.h"

#include "cpu/notice.h"
#include "cpu/permanent.h"
#include "gpu/engine.h"
#include "gpu/vulkan/command_buffer.h"
#include "gpu/vulkan/trampolines.h"

/* One for each trampoline in use, for good: the program may keep the address as long as it likes.
 * Devices that have the same function below them share it. */
static struct unknown_command {
    const char *name;
    PFN_vkVoidFunction next;
    atomic_bool told;
} commands[TRAMPOLINE_COUNT];
static uint32_t command_count;

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Those that set state must not pass for work, even new ones: they are legal between a suspended
 * pass and its resumption, where the timestamp that work may bring is not. */
static bool may_do_work(const char *name)
{
#define NAME(name) "vk" #name,
    static const char *const idle[] = {VULKAN_IDLE_COMMANDS(NAME)};
    if (!starts_with(name, "vkCmd") || starts_with(name, "vkCmdSet") ||
        starts_with(name, "vkCmdBind") || starts_with(name, "vkCmdPush"))
        return false;
    for (size_t i = 0; i < sizeof idle / sizeof idle[0]; i++) {
        if (strcmp(name, idle[i]) == 0)
            return false;
    }
    return true;
}

/* NULL if no trampoline or no memory is left. */
static PFN_vkVoidFunction trampoline_find_or_take(const char *name, PFN_vkVoidFunction next)
{
    for (uint32_t i = 0; i < command_count; i++) {
        if (commands[i].next == next && strcmp(commands[i].name, name) == 0)
            return trampoline_get(i);
    }
    const size_t size = strlen(name) + 1;
    char *copy = trampoline_get(command_count) ? permanent_alloc(size) : NULL;
    if (!copy)
        return NULL;
    commands[command_count].name = memcpy(copy, name, size);
    commands[command_count].next = next;
    os_order_for_fork();
    return trampoline_get(command_count++);
}

PFN_vkVoidFunction unknown_command_wrap(const char *name, PFN_vkVoidFunction next)
{
    if (!may_do_work(name))
        return next;
    os_lock(&lock);
    PFN_vkVoidFunction trampoline = trampoline_find_or_take(name, next);
    os_unlock(&lock);
    if (trampoline)
        return trampoline;
    static atomic_bool told;
    loss_explain(LOSS_UNKNOWN_COMMAND, &told,
                 "the program may call Vulkan commands that gpuzone does not know and cannot see");
    return next;
}

PFN_vkVoidFunction trampoline_enter(VkCommandBuffer handle, uint32_t index)
{
    struct unknown_command *command = &commands[index];
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (!buffer)
        return command->next;
    command_buffer_note_command(buffer);
    /* As a zone with no times, it is counted once for each execution. */
    struct marks *marks = &buffer->recording->marks;
    marks_begin(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND),
                &(struct zone_start){.scope = SCOPE_DISPATCH,
                                     .name = command_buffer_name_id(buffer, command->name)});
    marks_end(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND), SCOPE_DISPATCH);
    if (!command->told && session_is_recording() && !atomic_exchange(&command->told, true))
        notice("%s is unknown to this version: its time counts in the zone around it",
               command->name);
    return command->next;
}
