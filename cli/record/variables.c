/* Compares /proc/PID/environ with our own environment, which is what the program was given. */
#include "cli/record/variables.h"

#include "cli/common/base.h"
#include "cli/record/defaults.h"
#include "cli/record/environment.h"
#include "cli/record/vendors.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

struct variables variables_read(pid_t pid)
{
    struct variables variables = {NULL, 0};
    char piece[4096];
    snprintf(piece, sizeof piece, "/proc/%d/environ", pid);
    FILE *file = fopen(piece, "re");
    if (!file)
        return variables;
    FILE *copy = allocated(open_memstream(&variables.entries, &variables.size));
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, size, copy);
    fclose(copy);
    fclose(file);
    /* A program that sets its title, as Chromium does, has written over them. */
    const char *entries = allocated(variables.entries);
    if (variables.size && (!strchr(entries, '=') || memmem(entries, variables.size, "\0\0\0", 3)))
        variables_free(&variables);
    return variables;
}

void variables_free(struct variables *variables)
{
    free(variables->entries);
    *variables = (struct variables){NULL, 0};
}

/* If its variables are not known, it is taken to have ours. */
static const char *value_of(const struct variables *variables, const char *name)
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
static char *describe_change(const struct variables *variables, const char *name)
{
    const char *value = value_of(variables, name);
    return strcmp(value ? value : "", environment_get(name, "")) == 0 ? NULL
                                                                      : describe(name, value);
}

char *variables_obstacle_to_all(const struct variables *variables, bool *can_start_itself)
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

char *variables_obstacle_by_choice(const struct variables *variables, enum gpu_api api)
{
    const char *given = getenv("GPUZONE_API");
    const char *own = value_of(variables, "GPUZONE_API");
    if (leaves_out(given, api))
        return text_format("only %s was traced; see --api", given);
    return leaves_out(own, api) ? describe("GPUZONE_API", own) : NULL;
}

/* For a list with colons, which we have begun with an item of ours. */
static char *describe_lost_item(const struct variables *variables, const char *name)
{
    if (defaults_obstacle(name))
        return text_format("%s", defaults_obstacle(name));
    const char *given = environment_get(name, NULL);
    const char *value = value_of(variables, name);
    if (!given || (value && memmem(value, strlen(value), given, strcspn(given, ":"))))
        return NULL;
    return describe(name, value);
}

/* As the Vulkan loader reads VK_LOADER_LAYERS_DISABLE and VK_LOADER_LAYERS_ALLOW. */
static bool filter_names_our_layer(const char *filter)
{
    char *list = text_format("%s", filter ? filter : "");
    bool names = false;
    for (char *rest = list, *item; !names && (item = strsep(&rest, ","));)
        names = strcasecmp(item, "~all~") == 0 || strcasecmp(item, "~implicit~") == 0 ||
                fnmatch(item, "VK_LAYER_GPUZONE_trace", FNM_CASEFOLD) == 0;
    free(list);
    return names;
}

static char *obstacle_to_vulkan(const struct variables *variables)
{
    const char *filter = value_of(variables, "VK_LOADER_LAYERS_DISABLE");
    if (filter_names_our_layer(filter) &&
        !filter_names_our_layer(value_of(variables, "VK_LOADER_LAYERS_ALLOW")))
        return describe("VK_LOADER_LAYERS_DISABLE", filter);
    /* With this one, a newer loader looks nowhere else. Every loader knows the last. */
    const char *only = value_of(variables, "VK_IMPLICIT_LAYER_PATH");
    if (only && *only && !environment_get("VK_IMPLICIT_LAYER_PATH", NULL))
        return describe("VK_IMPLICIT_LAYER_PATH", only);
    char *loss = only ? describe_lost_item(variables, "VK_IMPLICIT_LAYER_PATH") : NULL;
    return loss ? loss : describe_lost_item(variables, "XDG_DATA_DIRS");
}

char *variables_obstacle_in_egl_list(const struct variables *variables)
{
    char *change = describe_change(variables, EGL_FILES_VARIABLE);
    return change || getenv(EGL_FILES_VARIABLE)
               ? change
               : describe_lost_item(variables, EGL_FOLDERS_VARIABLE);
}

char *variables_obstacle_to_layer(const struct variables *variables, enum gpu_api api, bool is_egl)
{
    if (api == GPU_API_VULKAN)
        return obstacle_to_vulkan(variables);
    if (api == GPU_API_OPENCL)
        return describe_lost_item(variables, "OPENCL_LAYERS");
    /* Either way leads EGL to the relays, and the first is GLX's only one. */
    char *loss = describe_lost_item(variables, "LD_LIBRARY_PATH");
    if (!loss || !is_egl)
        return loss;
    char *other = variables_obstacle_in_egl_list(variables);
    char *both = other ? text_format("%s, and %s", loss, other) : NULL;
    free(other);
    free(loss);
    return both;
}
