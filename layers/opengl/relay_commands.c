/* Mesa 22's GLX vendor exports OpenGL's commands, and opens itself by name to make them global. A
 * plug-in that is bound after that calls them, and not libglvnd's. But that name is the relay's, so
 * these come first. `record` hides each that Mesa does not export, and all for other vendors. */
#include "layers/opengl/relay.h"

#include <glad/gl.h>
#include <stddef.h>

struct relay_command {
    const char *name;
    void *_Atomic hook;
    void *_Atomic vendor_function;
};

static void *do_nothing(void)
{
    return NULL;
}

/* With no context of libglvnd's, Mesa's function may still serve one of OSMesa's. In a container
 * the vendor may lack it. */
static __attribute__((noinline)) void *function_for(struct relay_command *command)
{
    __typeof__(&gpuzone_private_vendor_command) hook_of = relay_hook_of;
    void *function = hook_of ? hook_of(command->name, &command->hook) : NULL;
    if (function)
        return function;
    if (!command->vendor_function)
        command->vendor_function = relay_vendor_symbol(command->name);
    function = command->vendor_function;
    return function ? function : (void *)do_nothing;
}

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses
#define COMMAND(role, function, result, parameters, arguments, ...)        \
    __attribute__((visibility("default"))) result function parameters;     \
    result function parameters                                             \
    {                                                                      \
        static struct relay_command command = {.name = #function};         \
        return ((__typeof__(&(function)))function_for(&command))arguments; \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include <opengl_commands.h>
