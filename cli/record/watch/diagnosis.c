/* Examines a running process: its rights, its environment, its architecture, and the files that it
 * can see. */
#include "cli/record/watch/diagnosis.h"

#include "cli/record/watch/variables.h"
#include "os/command/files.h"
#include "os/command/opengl.h"
#include "os/command/self.h"

#include <errno.h>

#define IGNORES_VARIABLES "it %s, so the loaders and gpuzone ignore their variables in it"

struct examined_process {
    int pid;
    struct os_thread_state state;
    const struct loaded_files *loaded;
    struct process_variables variables;
};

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
        return variables_diagnose_process(&process->variables, can_start_itself);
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

    struct layer_place place = layer_locate(api);
    char *cause = place.complaint ? text_format("%s", place.complaint) : NULL;
    struct layer_manifest files = {"", ""};
    if (!cause && api == GPU_API_VULKAN)
        files = layer_manifest_below(place.folder, code.bits);
    else if (!cause)
        snprintf(files.library, sizeof files.library, "%s/%s", place.folder, place.file);
    layer_place_free(&place);
    cause = cause ? cause : diagnose_access(process, files.path);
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
    char *relays = text_format("%.*s", (int)strcspn(list, ":"), list);
    char *cause = diagnose_access(process, relays);
    free(relays);
    if (!cause && vendor == process->loaded->paths[ROLE_EGL_DRIVER])
        cause = variables_diagnose_egl_list(&process->variables);
    return cause ? cause
                 : text_format("it loaded the vendor %s directly, not through gpuzone's relay",
                               vendor);
}

static char *diagnose_api(const struct examined_process *process, enum gpu_api api,
                          const char *driver)
{
    if (!(layers_built() >> api & 1))
        return text_format("this gpuzone was built without it");
    char *cause = variables_diagnose_api_choice(&process->variables, api);
    char *const *paths = process->loaded->paths;
    if (cause || (paths[ROLE_LAYER + api] && driver != paths[ROLE_OWN_OPENGL]))
        return cause;
    const bool lacks_relay = api == GPU_API_OPENGL && !paths[ROLE_RELAY];
    cause = diagnose_loader(process, api, driver);
    if (!cause && (api != GPU_API_OPENGL || lacks_relay))
        cause =
            variables_diagnose_layer(&process->variables, api, driver == paths[ROLE_EGL_DRIVER]);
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
    process.variables.entries = os_process_variables(pid, &process.variables.size);
    struct diagnosis diagnosis = {.is_examined = true};
    diagnosis.of_process = diagnose_process(&process, &diagnosis.can_start_itself);
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT && !diagnosis.of_process; api++) {
        const char *driver = loaded_files_driver(loaded, api);
        diagnosis.of_api[api] = driver ? diagnose_api(&process, api, driver) : NULL;
    }
    if (!loaded->paths[ROLE_POOL_FOLDER])
        diagnosis.of_parts_folder = diagnose_parts_folder(&process, parts_folder);
    free(process.variables.entries);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    free(diagnosis->of_process);
    free(diagnosis->of_parts_folder);
    for (size_t api = 0; api < LAYER_COUNT; api++)
        free(diagnosis->of_api[api]);
}
