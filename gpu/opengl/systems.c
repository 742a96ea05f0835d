/* Finds EGL and GLX among the libraries that the program has loaded, and keeps them loaded.
 * Finds Mesa's threads in /proc. */
#include "gpu/opengl/systems.h"

#include "os/os.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TASKS "/proc/self/task/"

#define SYSTEM_COUNT 2

static struct source {
    const char *libraries[2];
    const char *current_name;
    const char *function_name;
    struct gl_system system;
    atomic_bool found; /* publishes `system` */
} sources[SYSTEM_COUNT] = {
    {.libraries = {"libEGL.so.1", "libEGL.so"},
     .current_name = "eglGetCurrentContext",
     .function_name = "eglGetProcAddress"},
    {.libraries = {"libGLX.so.0", "libGL.so.1"},
     .current_name = "glXGetCurrentContext",
     .function_name = "glXGetProcAddressARB"},
};

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

/* Mesa's own idea of the current context. */
static void *(*_Atomic mesa_context)(void);

static void source_look_in(struct source *source, const char *library)
{
    const struct gl_system system = {
        .function =
            (gl_function(*)(const char *))os_loaded_function(library, source->function_name),
        .current = (void *(*)(void))os_loaded_function(library, source->current_name),
    };
    if (!system.function || !system.current)
        return;
    os_lock(&lock);
    if (!source->found) {
        source->system = system;
        source->found = true;
    }
    os_unlock(&lock);
    os_function mesa = os_loaded_function("libglapi.so.0", "_glapi_get_context");
    if (mesa)
        mesa_context = (void *(*)(void))mesa;
}

static struct gl_identity ask_those_found(struct gl_thread *thread)
{
    thread->last_mesa_context = mesa_context ? atomic_load(&mesa_context)() : NULL;
    for (unsigned i = 0; i < SYSTEM_COUNT; i++) {
        unsigned index = (thread->last_source + i) % SYSTEM_COUNT;
        void *handle = sources[index].found ? sources[index].system.current() : NULL;
        if (handle) {
            thread->last_source = index;
            return (struct gl_identity){.system = &sources[index].system, .handle = handle};
        }
    }
    return (struct gl_identity){.handle = NULL};
}

struct gl_identity systems_current(struct gl_thread *thread)
{
    struct gl_identity identity = ask_those_found(thread);
    if (identity.handle)
        return identity;
    for (struct source *source = sources; source < sources + SYSTEM_COUNT; source++) {
        for (size_t i = 0; i < 2 && !source->found; i++)
            source_look_in(source, source->libraries[i]);
    }
    return ask_those_found(thread);
}

bool systems_current_is_unchanged(const struct gl_thread *thread)
{
    return thread->last_mesa_context && thread->last_mesa_context == atomic_load(&mesa_context)();
}

void systems_reset_in_child(void)
{
    os_mutex_init(&lock);
}

/* Up to a constant. */
static unsigned long process_threads(void)
{
    const int saved_errno = errno;
    struct stat tasks;
    const unsigned long links = stat(TASKS, &tasks) == 0 ? (unsigned long)tasks.st_nlink : 0;
    errno = saved_errno;
    return links;
}

/* Mesa names it as "program:gl0". */
static bool names_glthread(const char *path)
{
    char name[32] = "";
    FILE *file = fopen(path, "re");
    const bool is_read = file && fgets(name, sizeof name, file);
    if (file)
        fclose(file);
    return is_read && strstr(name, ":gl0\n");
}

void glthreads_find(struct glthreads *threads)
{
    const int saved_errno = errno;
    const size_t capacity = sizeof threads->ids / sizeof *threads->ids;
    size_t count = 0;
    glob_t paths;
    if (glob(TASKS "*/comm", GLOB_NOSORT, NULL, &paths) == 0) {
        for (size_t i = 0; i < paths.gl_pathc; i++) {
            const char *path = paths.gl_pathv[i];
            if (names_glthread(path))
                threads->ids[count++ % capacity] =
                    (uint32_t)strtoul(path + strlen(TASKS), NULL, 10);
        }
        globfree(&paths);
    }
    threads->exist = count > 0;
    threads->count = count <= capacity ? (unsigned)count : 0;
    threads->process_threads = process_threads();
    errno = saved_errno;
}

bool thread_exists(uint32_t id)
{
    char path[sizeof TASKS + 10];
    snprintf(path, sizeof path, TASKS "%u", id);
    return os_exists(path) || !os_exists(TASKS);
}

/* A thread that has been joined stays listed for a moment, and is then one too many beside its
 * successor. That is why they are counted first. */
bool glthreads_vouch(struct glthreads *threads)
{
    const struct glthreads before = *threads;
    if (!before.count)
        return false;
    threads->process_threads = process_threads();
    threads->count = 0;
    for (unsigned i = 0; i < before.count; i++) {
        if (thread_exists(before.ids[i]))
            threads->ids[threads->count++] = before.ids[i];
    }
    return threads->count == before.count && threads->process_threads == before.process_threads;
}
