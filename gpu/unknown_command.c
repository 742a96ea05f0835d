/* Handing out trampolines, and naming each command on stderr when it is first lost. */
#include "gpu/unknown_command.h"

#include "cpu/notice.h"
#include "cpu/permanent.h"
#include "gpu/engine.h"
#include "gpu/trampolines.h"
#include "os/locks.h"

#include <string.h>

/* A command for each trampoline in use. None is ever freed, since the program may keep the address.
 * Devices whose driver gives the same function share one. */
static struct watched_command {
    os_function next;
    unknown_command_fn *note;
    atomic_bool told;
    char name[];
} * commands[TRAMPOLINE_COUNT];
static uint32_t command_count;

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

static os_function command_enter(void *handle, uint32_t index)
{
    struct watched_command *command = commands[index];
    if (command->note(handle, command->name) && !command->told && session_is_recording() &&
        !atomic_exchange(&command->told, true))
        notice("%s is unknown to this version: its time counts in the zone around it",
               command->name);
    return command->next;
}

/* NULL if no trampoline or no memory is left. */
static os_function trampoline_find_or_take(const char *name, os_function next,
                                           unknown_command_fn *note)
{
    for (uint32_t i = 0; i < command_count; i++) {
        if (commands[i]->next == next && strcmp(commands[i]->name, name) == 0)
            return trampoline_get(i, command_enter);
    }
    const size_t size = strlen(name) + 1;
    struct watched_command *command = trampoline_get(command_count, command_enter)
                                          ? permanent_alloc(sizeof *command + size)
                                          : NULL;
    if (!command)
        return NULL;
    command->next = next;
    command->note = note;
    memcpy(command->name, name, size);
    commands[command_count] = command;
    os_order_for_fork();
    return trampoline_get(command_count++, command_enter);
}

os_function unknown_command_watch(const char *name, os_function next, unknown_command_fn *note)
{
    os_lock(&lock);
    os_function trampoline = trampoline_find_or_take(name, next, note);
    os_unlock(&lock);
    if (trampoline)
        return trampoline;
    static atomic_bool told;
    loss_explain(LOSS_UNKNOWN_COMMAND, &told,
                 "the program may call GPU commands that gpuzone does not know and cannot see");
    return next;
}
