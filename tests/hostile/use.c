/* The loader's variables that enable the mock driver. */
#include "tests/hostile/use.h"

#include <string.h>

static void append(struct command *command, const char *name, const char *fallback,
                   const char *item)
{
    const char *list = command_get(command, name);
    if (!list || !*list)
        list = fallback;
    if (!strstr(list, item))
        command_set(command, name, test_format("%s%s%s", list, *list ? ":" : "", item));
}

void command_use_hostile(struct command *command)
{
    append(command, "VK_INSTANCE_LAYERS", "", HOSTILE_LAYER);
    /* Some loaders order layers as they find them, and not as the list above has them. */
    if (command_get(command, "VK_LAYER_PATH"))
        append(command, "VK_LAYER_PATH", "", path_in_build("tests/share/vulkan/explicit_layer.d"));
    else
        append(command, "XDG_DATA_DIRS", "/usr/share", path_in_build("tests/share"));
}
