/* A command that we do not know can have no zone. We see to it that the zones around it cover its
 * work, and count the loss. */
#include "gpu/vulkan/commands/unknown_commands.h"

#include "gpu/unknown_command.h"
#include "gpu/vulkan/commands/command_buffer.h"

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Commands that set state must not pass for work, even new ones: they are legal between a suspended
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

static bool command_note(void *handle, const char *name)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (!buffer)
        return false;
    command_buffer_note_command(buffer);
    /* As a zone with no times, the command is counted once for each execution. */
    struct marks *marks = &buffer->recording->marks;
    marks_begin(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND),
                &(struct zone_start){.scope = SCOPE_DISPATCH,
                                     .name = command_buffer_name_id(buffer, name)});
    marks_end(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND), SCOPE_DISPATCH);
    return true;
}

PFN_vkVoidFunction unknown_command_wrap(const char *name, PFN_vkVoidFunction next)
{
    return may_do_work(name) ? unknown_command_watch(name, next, command_note) : next;
}
