/* Compares a process's variables with our own, which are what the program was given. */
#include "cli/record/watch/variables.h"

#include "base/text.h"
#include "cli/record/launchers.h"
#include "cli/record/manifests.h"
#include "os/command/opengl.h"
#include "os/command/self.h"
#include "os/command/text.h"

/* A process whose variables are not known is taken to have ours. */
static const char *value_of(const struct process_variables *variables, const char *name)
{
    if (!variables->entries)
        return getenv(name);
    const size_t size = strlen(name);
    for (size_t at = 0; at < variables->size; at += strlen(variables->entries + at) + 1) {
        const char *entry = variables->entries + at;
        if (strncmp(entry, name, size) == 0 && entry[size] == '=')
            return entry + size + 1;
    }
    return NULL;
}

static char *describe(const char *name, const char *value)
{
    return value ? text_format("%s was set to '%.200s' in its environment", name, value)
                 : text_format("%s was removed from its environment", name);
}

/* For a variable that must be just as we gave it. */
static char *describe_change(const struct process_variables *variables, const char *name)
{
    const char *value = value_of(variables, name);
    return strcmp(value ? value : "", os_variable_or(name, "")) == 0 ? NULL : describe(name, value);
}

char *variables_diagnose_process(const struct process_variables *variables, bool *can_start_itself)
{
    if (value_of(variables, "GPUZONE_DISABLE"))
        return text_format("GPUZONE_DISABLE is set in its environment");
    if (!value_of(variables, "GPUZONE") && !value_of(variables, "GPUZONE_OUTPUT"))
        return text_format("its environment was cleared, so it lacks GPUZONE and GPUZONE_OUTPUT");
    char *change = describe_change(variables, "GPUZONE_OUTPUT");
    *can_start_itself = !change;
    return change ? change : describe_change(variables, "GPUZONE");
}

static bool leaves_out(const char *list, enum gpu_api api)
{
    unsigned apis = API_SET_ALL;
    return list && api_set_parse(list, &apis) && !(apis >> api & 1);
}

char *variables_diagnose_api_choice(const struct process_variables *variables, enum gpu_api api)
{
    const char *given = getenv("GPUZONE_API");
    const char *own = value_of(variables, "GPUZONE_API");
    if (leaves_out(given, api))
        return text_format("only %s was traced; see --api", given);
    return leaves_out(own, api) ? describe("GPUZONE_API", own) : NULL;
}

/* For a list with colons, which we have begun with an item of ours. */
static char *describe_lost_item(const struct process_variables *variables, const char *name)
{
    if (launchers_objection(name))
        return text_format("%s", launchers_objection(name));
    const char *given = os_variable_or(name, NULL);
    const char *value = value_of(variables, name);
    if (!given || (value && memmem(value, strlen(value), given, strcspn(given, ":"))))
        return NULL;
    return describe(name, value);
}

/* As the Vulkan loader reads VK_LOADER_LAYERS_DISABLE and VK_LOADER_LAYERS_ALLOW. */
static bool filter_names_our_layer(const char *filter)
{
    struct text_list items = text_split(filter ? filter : "", ",");
    bool names = false;
    for (size_t i = 0; i < items.count; i++)
        names |= os_pattern_matches("~@(all|implicit)~", items.items[i],
                                    OS_PATTERN_ANY_CASE | OS_PATTERN_GROUPS) ||
                 os_pattern_matches(items.items[i], VULKAN_LAYER_NAME, OS_PATTERN_ANY_CASE);
    text_list_free(&items);
    return names;
}

static char *diagnose_vulkan(const struct process_variables *variables)
{
    const char *filter = value_of(variables, "VK_LOADER_LAYERS_DISABLE");
    if (filter_names_our_layer(filter) &&
        !filter_names_our_layer(value_of(variables, "VK_LOADER_LAYERS_ALLOW")))
        return describe("VK_LOADER_LAYERS_DISABLE", filter);
    /* With this set, a newer loader looks nowhere else. Every loader knows XDG_DATA_DIRS. */
    const char *only = value_of(variables, "VK_IMPLICIT_LAYER_PATH");
    if (only && *only && !os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL))
        return describe("VK_IMPLICIT_LAYER_PATH", only);
    char *loss = only ? describe_lost_item(variables, "VK_IMPLICIT_LAYER_PATH") : NULL;
    return loss ? loss : describe_lost_item(variables, "XDG_DATA_DIRS");
}

char *variables_diagnose_egl_list(const struct process_variables *variables)
{
    char *change = describe_change(variables, EGL_FILES_VARIABLE);
    return change || getenv(EGL_FILES_VARIABLE)
               ? change
               : describe_lost_item(variables, EGL_FOLDERS_VARIABLE);
}

char *variables_diagnose_layer(const struct process_variables *variables, enum gpu_api api,
                               bool is_egl)
{
    if (api == GPU_API_VULKAN)
        return diagnose_vulkan(variables);
    if (api == GPU_API_OPENCL)
        return describe_lost_item(variables, "OPENCL_LAYERS");
    /* Either way leads EGL to the relays, and the first is GLX's only one. */
    char *loss = describe_lost_item(variables, LIBRARY_PATH_VARIABLE);
    if (!loss || !is_egl)
        return loss;
    char *other = variables_diagnose_egl_list(variables);
    char *both = other ? text_format("%s, and %s", loss, other) : NULL;
    free(other);
    free(loss);
    return both;
}
