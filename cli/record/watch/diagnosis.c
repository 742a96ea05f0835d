/* Examines a running process: its rights, its environment, its architecture, and the files that it
 * can see. */
#include "cli/record/watch/diagnosis.h"

#include "cli/record/launchers.h"
#include "os/command/files.h"
#include "os/command/opengl.h"
#include "os/command/self.h"
#include "os/command/text.h"

#include <errno.h>

#define IGNORES_VARIABLES "it %s, so the loaders and gpuzone ignore their variables in it"

struct examined_process {
    int pid;
    struct os_thread_state state;
    const struct loaded_files *loaded;
    char *variables; /* from os_process_variables() */
    size_t variables_size;
};

/* A process whose variables are not known is taken to have ours. */
static const char *value_of(const struct examined_process *process, const char *name)
{
    if (!process->variables)
        return getenv(name);
    const size_t size = strlen(name);
    for (size_t at = 0; at < process->variables_size; at += strlen(process->variables + at) + 1) {
        const char *entry = process->variables + at;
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
static char *describe_change(const struct examined_process *process, const char *name)
{
    const char *value = value_of(process, name);
    return strcmp(value ? value : "", os_variable_or(name, "")) == 0 ? NULL : describe(name, value);
}

/* Sets `can_start_itself` if only GPUZONE is amiss. */
static char *diagnose_switches(const struct examined_process *process, bool *can_start_itself)
{
    if (value_of(process, "GPUZONE_DISABLE"))
        return text_format("GPUZONE_DISABLE is set in its environment");
    if (!value_of(process, "GPUZONE") && !value_of(process, "GPUZONE_OUTPUT"))
        return text_format("its environment was cleared, so it lacks GPUZONE and GPUZONE_OUTPUT");
    char *change = describe_change(process, "GPUZONE_OUTPUT");
    *can_start_itself = !change;
    return change ? change : describe_change(process, "GPUZONE");
}

static bool leaves_out(const char *list, enum gpu_api api)
{
    unsigned apis = API_SET_ALL;
    return list && api_set_parse(list, &apis) && !(apis >> api & 1);
}

static char *diagnose_api_choice(const struct examined_process *process, enum gpu_api api)
{
    const char *given = getenv("GPUZONE_API");
    const char *own = value_of(process, "GPUZONE_API");
    if (leaves_out(given, api))
        return text_format("only %s was traced; see --api", given);
    return leaves_out(own, api) ? describe("GPUZONE_API", own) : NULL;
}

/* For a list with colons, which we have begun with an item of ours. */
static char *describe_lost_item(const struct examined_process *process, const char *name)
{
    if (launchers_objection(name))
        return text_format("%s", launchers_objection(name));
    const char *given = os_variable_or(name, NULL);
    const char *value = value_of(process, name);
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

static char *diagnose_vulkan_variables(const struct examined_process *process)
{
    const char *filter = value_of(process, "VK_LOADER_LAYERS_DISABLE");
    if (filter_names_our_layer(filter) &&
        !filter_names_our_layer(value_of(process, "VK_LOADER_LAYERS_ALLOW")))
        return describe("VK_LOADER_LAYERS_DISABLE", filter);
    /* With this set, a newer loader looks nowhere else. Every loader knows XDG_DATA_DIRS. */
    const char *only = value_of(process, "VK_IMPLICIT_LAYER_PATH");
    if (only && *only && !os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL))
        return describe("VK_IMPLICIT_LAYER_PATH", only);
    char *loss = only ? describe_lost_item(process, "VK_IMPLICIT_LAYER_PATH") : NULL;
    return loss ? loss : describe_lost_item(process, "XDG_DATA_DIRS");
}

/* EGL's list is the only way to the relay of a vendor that is named by its path. */
static char *diagnose_egl_list(const struct examined_process *process)
{
    char *change = describe_change(process, EGL_FILES_VARIABLE);
    return change || getenv(EGL_FILES_VARIABLE) ? change
                                                : describe_lost_item(process, EGL_FOLDERS_VARIABLE);
}

/* `is_egl` tells OpenGL's two loaders apart. */
static char *diagnose_loader_variables(const struct examined_process *process, enum gpu_api api,
                                       bool is_egl)
{
    if (api == GPU_API_VULKAN)
        return diagnose_vulkan_variables(process);
    if (api == GPU_API_OPENCL)
        return describe_lost_item(process, "OPENCL_LAYERS");
    /* GLX finds the relays by the library path alone; EGL also by its list. */
    char *loss = describe_lost_item(process, LIBRARY_PATH_VARIABLE);
    if (!loss || !is_egl)
        return loss;
    char *other = diagnose_egl_list(process);
    char *both = other ? text_format("%s, and %s", loss, other) : NULL;
    free(other);
    free(loss);
    return both;
}

char *diagnose_rights(const struct os_thread_state *state)
{
    if (state->privilege)
        return text_format(IGNORES_VARIABLES, state->privilege);
    if (state->user == os_own_user())
        return NULL;
    return text_format("it runs as user %u, which hides what it loads", state->user);
}

/* NULL if running the file gives this user none. */
static const char *privilege_of_file(const char *path)
{
    return os_binary_privilege_applies(path) ? os_binary_privilege(path) : NULL;
}

char *diagnose_executable(const char *path)
{
    const struct os_binary binary = os_binary_identify(path);
    const char *privilege = privilege_of_file(path);
    if (binary.bits && privilege)
        return text_format(IGNORES_VARIABLES, privilege);
    return binary.bits && !binary.is_dynamic
               ? text_format("it is linked statically, so no layer can enter it")
               : NULL;
}

static char *diagnose_process(const struct examined_process *process, bool *can_start_itself)
{
    if (!os_process_is_secure(process->pid))
        return diagnose_switches(process, can_start_itself);
    const char *privilege = process->state.privilege;
    if (!privilege)
        privilege = privilege_of_file(os_process_executable(process->pid).text);
    return text_format(IGNORES_VARIABLES, privilege ? privilege : "gained rights when it started");
}

/* Why the process cannot read a file of ours. */
static char *diagnose_access(const struct examined_process *process, const char *path)
{
    if (path[0] != '/' || !os_path_status(path).kind)
        return NULL;
    size_t size;
    const enum os_access access = os_process_access(process->pid, path, &size);
    if (access == OS_ACCESS_HIDDEN)
        return text_format("it is in a container or mount namespace that lacks %s", path);
    if (access == OS_ACCESS_DENIED)
        return text_format("it runs as user %u, who may not %s %.*s", process->state.file_user,
                           path[size] ? "enter" : "read", (int)size, path);
    return NULL;
}

static char *diagnose_layer_files(const struct examined_process *process, enum gpu_api api,
                                  const char *driver)
{
    /* The driver shows the architecture, since the executable may be an emulator. */
    const struct os_binary code = os_binary_identify(os_process_path(process->pid, driver).text);
    if (code.bits && !os_binary_matches(code, os_binary_of_self()) && !layer_exists_for(api, code))
        return text_format("it is built for %s, and gpuzone's layer is not installed for that",
                           code.architecture);

    const struct layer_location place = layer_locate(api);
    if (*place.complaint)
        return text_format("%s", place.complaint);
    if (api != GPU_API_VULKAN)
        return diagnose_access(process, PATH_OF("%s/%s", place.folder, place.file));
    const struct layer_manifest files = layer_manifest_below(place.folder, code.bits);
    char *cause = diagnose_access(process, files.path);
    return cause ? cause : diagnose_access(process, files.library);
}

/* A loader that has layers holds their variable's name. One that cannot be read gets the doubt. */
static bool knows_opencl_layers(const char *loader)
{
    size_t size;
    char *bytes = os_file_contents(loader, &size);
    const bool knows = !bytes || memmem(bytes, size, "OPENCL_LAYERS", strlen("OPENCL_LAYERS"));
    free(bytes);
    return knows;
}

static char *diagnose_loader(const struct examined_process *process, enum gpu_api api,
                             const char *driver)
{
    char *const *paths = process->loaded->paths;
    const char *loader = paths[ROLE_LOADER + api];
    if (api == GPU_API_OPENGL && (driver == paths[ROLE_OWN_OPENGL] || !loader))
        return text_format("its OpenGL is %s, which does not go through libglvnd", driver);
    if (!loader)
        return text_format("it calls the driver %s without the loader, where layers enter", driver);
    if (api == GPU_API_OPENCL && !knows_opencl_layers(os_process_path(process->pid, loader).text))
        return text_format("its loader, %s, has no layers; ocl-icd 2.3 and Khronos's have", loader);
    return NULL;
}

static char *diagnose_relay(const struct examined_process *process, const char *vendor)
{
    const char *list = os_variable_or(LIBRARY_PATH_VARIABLE, "");
    char *cause = diagnose_access(process, PATH_OF("%.*s", (int)strcspn(list, ":"), list));
    if (!cause && vendor == process->loaded->paths[ROLE_EGL_DRIVER])
        cause = diagnose_egl_list(process);
    return cause ? cause
                 : text_format("it loaded the vendor %s directly, not through gpuzone's relay",
                               vendor);
}

static char *diagnose_api(const struct examined_process *process, enum gpu_api api,
                          const char *driver)
{
    if (!(layers_built() >> api & 1))
        return text_format("this gpuzone was built without it");
    char *cause = diagnose_api_choice(process, api);
    char *const *paths = process->loaded->paths;
    if (cause || (paths[ROLE_LAYER + api] && driver != paths[ROLE_OWN_OPENGL]))
        return cause;
    const bool lacks_relay = api == GPU_API_OPENGL && !paths[ROLE_RELAY];
    cause = diagnose_loader(process, api, driver);
    if (!cause && (api != GPU_API_OPENGL || lacks_relay))
        cause = diagnose_loader_variables(process, api, driver == paths[ROLE_EGL_DRIVER]);
    if (!cause)
        cause = diagnose_layer_files(process, api, driver);
    return cause || !lacks_relay ? cause : diagnose_relay(process, driver);
}

static char *diagnose_parts_folder(const struct examined_process *process, const char *folder)
{
    const struct os_status ours = os_path_status(folder);
    if (!ours.kind)
        return text_format("%s was removed", folder);
    const struct os_inner_path inner = os_process_path(process->pid, folder);
    const struct os_status its = os_path_status(inner.text);
    if (its.kind ? !os_is_same_file(its, ours) : errno == ENOENT)
        return text_format(
            "it is in a sandbox that hides %s; give record a TMPDIR that the sandbox shares",
            folder);
    if (os_is_on_read_only_mount(inner.text))
        return text_format("it is in a sandbox where %s is read-only; give record a TMPDIR that "
                           "the sandbox may write",
                           folder);
    return diagnose_access(process, folder);
}

struct diagnosis diagnosis_make(int pid, const struct loaded_files *loaded,
                                const char *parts_folder)
{
    struct examined_process process = {.pid = pid, .loaded = loaded};
    /* Read after the mappings: it may have changed its user just before it loaded a driver. */
    os_thread_read(pid, pid, &process.state);
    process.variables = os_process_variables(pid, &process.variables_size);
    struct diagnosis diagnosis = {.is_examined = true};
    diagnosis.of_process = diagnose_process(&process, &diagnosis.can_start_itself);
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT && !diagnosis.of_process; api++) {
        const char *driver = loaded_files_driver(loaded, api);
        diagnosis.of_api[api] = driver ? diagnose_api(&process, api, driver) : NULL;
    }
    if (!loaded->paths[ROLE_POOL_FOLDER])
        diagnosis.of_parts_folder = diagnose_parts_folder(&process, parts_folder);
    free(process.variables);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    free(diagnosis->of_process);
    free(diagnosis->of_parts_folder);
    for (size_t api = 0; api < LAYER_COUNT; api++)
        free(diagnosis->of_api[api]);
}
