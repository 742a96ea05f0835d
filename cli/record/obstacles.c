/* Examines a running process through /proc: its rights, its environment, its architecture, and the
 * files that it can see. Nothing here stops it or can be noticed by it. */
#include "cli/record/obstacles.h"

#include "cli/doctor/binary.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/manifests.h"
#include "cli/record/environment.h"
#include "cli/record/variables.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define IGNORES_VARIABLES "it %s, so the loaders and gpuzone ignore their variables in it"

struct subject {
    pid_t pid;
    const char *status;
    const struct mapped *mapped;
    struct variables variables;
    struct exam scratch; /* holds the texts that are needed on the way */
};

const char *status_field(const char *status, const char *key)
{
    const size_t size = strlen(key);
    for (const char *line = status; (line = strchr(line, '\n'));)
        if (strncmp(++line, key, size) == 0 && line[size] == ':')
            return line + size + 1;
    return "";
}

enum id_kind { ID_REAL, ID_EFFECTIVE, ID_SAVED, ID_FOR_FILES };

static unsigned long id_of(const char *status, const char *key, enum id_kind kind)
{
    char *next;
    unsigned long id = strtoul(status_field(status, key), &next, 10);
    for (unsigned i = 0; i < kind; i++)
        id = strtoul(next, &next, 10);
    return id;
}

static uint64_t capabilities_of(const char *status, const char *key)
{
    return strtoull(status_field(status, key), NULL, 16);
}

/* NULL if its ids and capabilities do not show it. */
static const char *privilege_of_process(const char *status)
{
    if (id_of(status, "Uid", ID_REAL) != id_of(status, "Uid", ID_SAVED))
        return "is set-uid";
    if (id_of(status, "Gid", ID_REAL) != id_of(status, "Gid", ID_SAVED))
        return "is set-gid";
    const bool has_gained = capabilities_of(status, "CapPrm") & ~capabilities_of(status, "CapAmb");
    return has_gained && id_of(status, "Uid", ID_REAL) != 0 ? "has file capabilities" : NULL;
}

char *obstacle_of_rights(const char *status)
{
    const char *privilege = privilege_of_process(status);
    const unsigned long user = id_of(status, "Uid", ID_EFFECTIVE);
    if (privilege)
        return text_format(IGNORES_VARIABLES, privilege);
    return user == geteuid() ? NULL
                             : text_format("it runs as user %lu, which hides what it loads", user);
}

/* NULL if running the file gives this user none. */
static const char *privilege_of_file(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || statvfs(path, &mount) != 0 || mount.f_flag & ST_NOSUID ||
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is set-uid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is set-gid";
    const bool gains = getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0;
    return gains ? "has file capabilities" : NULL;
}

char *obstacle_of_file(const char *path)
{
    const struct binary binary = binary_identify(path);
    const char *privilege = privilege_of_file(path);
    if (binary.bits && privilege)
        return text_format(IGNORES_VARIABLES, privilege);
    return binary.bits && !binary.is_dynamic
               ? text_format("it is linked statically, so no layer can enter it")
               : NULL;
}

/* The kernel's word that the exec raised its rights, which secure_getenv() goes by. */
static bool is_secure(struct subject *subject)
{
    const char *exe = exam_text(&subject->scratch, "/proc/%d/exe", subject->pid);
    const size_t word = binary_identify(exe).bits == 32 ? 4 : 8;
    FILE *vector = fopen(exam_text(&subject->scratch, "/proc/%d/auxv", subject->pid), "re");
    uint64_t key = 0;
    uint64_t value = 0;
    while (vector && key != AT_SECURE && fread(&key, word, 1, vector) &&
           fread(&value, word, 1, vector))
        continue;
    if (vector)
        fclose(vector);
    return key == AT_SECURE && value;
}

static char *obstacle_to_all(struct subject *subject, bool *can_start_itself)
{
    if (!is_secure(subject))
        return variables_obstacle_to_all(&subject->variables, can_start_itself);
    const char *privilege = privilege_of_process(subject->status);
    if (!privilege)
        privilege = privilege_of_file(exam_text(&subject->scratch, "/proc/%d/exe", subject->pid));
    return text_format(IGNORES_VARIABLES, privilege ? privilege : "gained rights when it started");
}

/* The path by which we reach what the process knows as `path`. */
static char *path_inside(struct subject *subject, const char *path)
{
    char *inside = text_format("/proc/%d/root%s", subject->pid, path);
    exam_keep(&subject->scratch, inside);
    return inside;
}

static bool is_in_group(const char *status, unsigned long group)
{
    const char *list = status_field(status, "Groups");
    for (char *next; *(list += strspn(list, " \t")) >= '0' && *list <= '9'; list = next)
        if (strtoul(list, &next, 10) == group)
            return true;
    return id_of(status, "Gid", ID_FOR_FILES) == group;
}

static bool mode_allows(const char *status, const struct stat *file, unsigned others_bit)
{
    const unsigned shift = file->st_uid == id_of(status, "Uid", ID_FOR_FILES) ? 6
                           : is_in_group(status, file->st_gid)                ? 3
                                                                              : 0;
    return file->st_mode >> shift & others_bit ||
           capabilities_of(status, "CapEff") & (1u << CAP_DAC_OVERRIDE | 1u << CAP_DAC_READ_SEARCH);
}

/* Why it cannot read a file of ours. To be freed, or NULL. */
static char *obstacle_to_reading(struct subject *subject, const char *path)
{
    if (!path || path[0] != '/' || access(path, F_OK) != 0)
        return NULL;
    char *inside = path_inside(subject, path);
    char *own = inside + strlen(inside) - strlen(path);
    for (char *end = own; *end;) {
        end += 1 + strcspn(end + 1, "/");
        const char next = *end;
        struct stat file;
        *end = '\0';
        if (stat(inside, &file) != 0)
            return errno != ENOENT
                       ? NULL
                       : text_format("it is in a container or mount namespace that lacks %s", path);
        if (!mode_allows(subject->status, &file, next ? S_IXOTH : S_IROTH))
            return text_format("it runs as user %lu, who may not %s %s",
                               id_of(subject->status, "Uid", ID_FOR_FILES), next ? "enter" : "read",
                               own);
        *end = next;
    }
    return NULL;
}

static char *obstacle_in_files(struct subject *subject, enum gpu_api api, const char *driver)
{
    struct exam *scratch = &subject->scratch;
    /* The driver's, since the executable may be an emulator. */
    const struct binary code = binary_identify(path_inside(subject, driver));
    if (code.bits && !binary_matches(code, binary_of_self()) && !has_layer_for(scratch, api, code))
        return text_format("it is built for %s, and gpuzone's layer is not installed for that",
                           binary_architecture(scratch, code));

    struct layer_place place = layer_locate(api);
    char *obstacle = place.complaint ? text_format("%s", place.complaint) : NULL;
    struct manifest files = {NULL, NULL};
    if (!obstacle && api == GPU_API_VULKAN)
        files = manifest_below(scratch, place.folder, code.bits);
    else if (!obstacle)
        files.library = exam_text(scratch, "%s/%s", place.folder, place.file);
    if (!obstacle)
        obstacle = obstacle_to_reading(subject, files.path);
    if (!obstacle)
        obstacle = obstacle_to_reading(subject, files.library);
    layer_place_free(&place);
    return obstacle;
}

/* A loader that has layers has their variable's name. One that cannot be read gets the doubt. */
static bool knows_opencl_layers(const char *loader)
{
    FILE *file = fopen(loader, "re");
    char *text = NULL;
    size_t capacity = 0;
    bool knows = !file;
    while (!knows && getdelim(&text, &capacity, '\0', file) > 0)
        knows = strstr(text, "OPENCL_LAYERS");
    free(text);
    if (file)
        fclose(file);
    return knows;
}

static char *obstacle_in_loader(struct subject *subject, enum gpu_api api, const char *driver)
{
    char *const *paths = subject->mapped->paths;
    const char *loader = paths[ROLE_LOADER + api];
    if (api == GPU_API_OPENGL && (driver == paths[ROLE_OWN_OPENGL] || !loader))
        return text_format("its OpenGL is %s, which does not go through libglvnd", driver);
    if (!loader)
        return text_format("it calls the driver %s without the loader, where layers enter", driver);
    if (api == GPU_API_OPENCL && !knows_opencl_layers(path_inside(subject, loader)))
        return text_format("its loader, %s, has no layers; ocl-icd 2.3 and Khronos's have", loader);
    return NULL;
}

static char *obstacle_to_relay(struct subject *subject, const char *vendor)
{
    const char *list = environment_get("LD_LIBRARY_PATH", "");
    const char *relays = exam_text(&subject->scratch, "%.*s", (int)strcspn(list, ":"), list);
    char *obstacle = obstacle_to_reading(subject, relays);
    if (!obstacle && vendor == subject->mapped->paths[ROLE_EGL_DRIVER])
        obstacle = variables_obstacle_in_egl_list(&subject->variables);
    return obstacle ? obstacle
                    : text_format("it loaded the vendor %s directly, not through gpuzone's relay",
                                  vendor);
}

static char *obstacle_to_api(struct subject *subject, enum gpu_api api, const char *driver)
{
    if (!(layers_built() >> api & 1))
        return text_format("this gpuzone was built without it");
    char *obstacle = variables_obstacle_by_choice(&subject->variables, api);
    char *const *paths = subject->mapped->paths;
    if (obstacle || (paths[ROLE_LAYER + api] && driver != paths[ROLE_OWN_OPENGL]))
        return obstacle;
    const bool lacks_relay = api == GPU_API_OPENGL && !paths[ROLE_RELAY];
    obstacle = obstacle_in_loader(subject, api, driver);
    if (!obstacle && (api != GPU_API_OPENGL || lacks_relay))
        obstacle =
            variables_obstacle_to_layer(&subject->variables, api, driver == paths[ROLE_EGL_DRIVER]);
    if (!obstacle)
        obstacle = obstacle_in_files(subject, api, driver);
    return obstacle || !lacks_relay ? obstacle : obstacle_to_relay(subject, driver);
}

static char *obstacle_to_collecting(struct subject *subject, const char *folder)
{
    struct stat ours;
    struct stat its;
    if (stat(folder, &ours) != 0)
        return text_format("%s was removed", folder);
    const bool is_hidden = stat(path_inside(subject, folder), &its) == 0
                               ? its.st_dev != ours.st_dev || its.st_ino != ours.st_ino
                               : errno == ENOENT;
    struct statvfs mount;
    if (!is_hidden && statvfs(path_inside(subject, folder), &mount) == 0 &&
        mount.f_flag & ST_RDONLY)
        return text_format(
            "it is in a sandbox where %s is read-only; give record a TMPDIR that the "
            "sandbox may write",
            folder);
    return is_hidden ? text_format("it is in a sandbox that hides %s; give record a TMPDIR that "
                                   "the sandbox shares",
                                   folder)
                     : obstacle_to_reading(subject, folder);
}

struct obstacles obstacles_find(pid_t pid, const char *status, const struct mapped *mapped,
                                const char *parts_folder)
{
    struct subject subject = {pid, status, mapped, .variables = variables_read(pid)};
    struct obstacles obstacles = {.is_examined = true};
    obstacles.to_all = obstacle_to_all(&subject, &obstacles.can_start_itself);
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT && !obstacles.to_all; api++) {
        const char *driver = mapped_driver(mapped, api);
        obstacles.to_api[api] = driver ? obstacle_to_api(&subject, api, driver) : NULL;
    }
    if (!mapped->paths[ROLE_SHARED_MEMORY])
        obstacles.to_collecting = obstacle_to_collecting(&subject, parts_folder);

    for (size_t i = 0; i < subject.scratch.texts.count; i++)
        free(subject.scratch.texts.items[i]);
    free(subject.scratch.texts.items);
    variables_free(&subject.variables);
    return obstacles;
}

void obstacles_free(struct obstacles *obstacles)
{
    free(obstacles->to_all);
    free(obstacles->to_collecting);
    for (size_t api = 0; api < LAYER_COUNT; api++)
        free(obstacles->to_api[api]);
}
