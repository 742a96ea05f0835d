/* Reads fdinfo as the kernel's Documentation/gpu/drm-usage-stats.rst defines it. */
#include "os/linux/command/gpu_state/drm.h"

#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/text.h"
#include "os/linux/command/gpu_state/holders.h"

enum { MAX_ENGINES = 16, ENGINE_NAME_SIZE = 24 };

/* Of all the engines of one kind together. `busy` is ns; or cycles, if `total_cycles` is set. */
struct engine_counts {
    char name[ENGINE_NAME_SIZE];
    uint64_t busy, total_cycles, capacity;
};

struct memory_counts {
    double local_bytes, system_bytes;
};

struct fdinfo {
    uint64_t client; /* 0: the driver tells nothing */
    bool is_of_other_gpu;
    struct engine_counts engines[MAX_ENGINES];
    struct memory_counts resident, older; /* by "drm-resident-", and by "drm-memory-" */
    double evicted_bytes;
};

struct drm_client {
    struct map_entry entry; /* by id */
    int64_t read_ns;
    struct engine_counts engines[MAX_ENGINES]; /* each count the highest so far */
    struct gpu_load load;
};

void drm_describe(struct gpu *gpu)
{
    struct text_list nodes = {0}, hwmons = {0};
    os_folder_list(PATH_OF("%s/drm", gpu->folder), "*[0-9]", &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        text_list_format(&gpu->nodes, "/dev/dri/%s", path_name(nodes.items[i]));
    text_list_free(&nodes);

    os_folder_list(PATH_OF("%s/hwmon", gpu->folder), "hwmon*", &hwmons);
    for (size_t i = 0; i < hwmons.count && !gpu->hwmon; i++) {
        char name[32];
        os_text_read(name, sizeof name, PATH_OF("%s/name", hwmons.items[i]));
        if (strcmp(name, gpu->driver->name) == 0)
            gpu->hwmon = text_format("%s", hwmons.items[i]);
    }
    text_list_free(&hwmons);
}

/* NULL if there is no room for a new one. */
static struct engine_counts *engine_named(struct engine_counts *engines, const char *name)
{
    for (struct engine_counts *engine = engines; engine < engines + MAX_ENGINES; engine++) {
        if (!engine->name[0])
            snprintf(engine->name, sizeof engine->name, "%s", name);
        if (strncmp(engine->name, name, sizeof engine->name - 1) == 0)
            return engine;
    }
    return NULL;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void memory_add(struct memory_counts *counts, const char *region, double bytes)
{
    if (after(region, "vram") || after(region, "local"))
        counts->local_bytes = known_or(counts->local_bytes, 0) + bytes;
    else if (after(region, "gtt") || after(region, "system"))
        counts->system_bytes = known_or(counts->system_bytes, 0) + bytes;
}

/* A longer key comes before the one that it starts with. */
static void line_take(struct fdinfo *info, const struct gpu *gpu, const char *key,
                      const char *value)
{
    char *unit;
    const uint64_t number = strtoull(value, &unit, 10);
    const double bytes = (double)number * (strstr(unit, "KiB")   ? 0x1p10
                                           : strstr(unit, "MiB") ? 0x1p20
                                                                 : 1);
    const char *name;
    struct engine_counts ignored, *engine = NULL;
#define ENGINE ((engine = engine_named(info->engines, name)) ? engine : &ignored)
    if (strcmp(key, "drm-pdev") == 0)
        info->is_of_other_gpu = strcmp(value, gpu->blank.pci) != 0;
    else if (strcmp(key, "drm-client-id") == 0)
        info->client = number + 1;
    else if (strcmp(key, "amd-evicted-vram") == 0)
        info->evicted_bytes = bytes;
    else if ((name = after(key, "drm-engine-capacity-")))
        ENGINE->capacity = number;
    else if ((name = after(key, "drm-engine-")) || (name = after(key, "drm-cycles-")))
        ENGINE->busy = number;
    else if ((name = after(key, "drm-total-cycles-")))
        ENGINE->total_cycles = number;
    else if ((name = after(key, "drm-resident-")))
        memory_add(&info->resident, name, bytes);
    else if ((name = after(key, "drm-memory-")))
        memory_add(&info->older, name, bytes);
#undef ENGINE
}

static bool fdinfo_read(struct fdinfo *info, const struct gpu *gpu, int pid, int descriptor)
{
    char text[8192], *rest = text;
    *info = (struct fdinfo){
        .resident = {UNKNOWN, UNKNOWN}, .older = {UNKNOWN, UNKNOWN}, .evicted_bytes = UNKNOWN};
    os_text_read(text, sizeof text, PATH_OF("%s/proc/%d/fdinfo/%d", gpu_root(), pid, descriptor));
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");
        if (value)
            line_take(info, gpu, key, value + strspn(value, " \t"));
    }
    return info->client && !info->is_of_other_gpu;
}

/* In the GPU's own memory; or in any, if it shares the system's. */
static double memory_of(const struct gpu *gpu, const struct fdinfo *info)
{
    const bool has_resident =
        !isnan(info->resident.local_bytes) || !isnan(info->resident.system_bytes);
    const struct memory_counts counts = has_resident ? info->resident : info->older;
    if (isnan(counts.local_bytes))
        return counts.system_bytes;
    return counts.local_bytes + (gpu->is_integrated ? known_or(counts.system_bytes, 0) : 0);
}

/* A count may step back for a while, and the higher one then holds. amdgpu leaves out an engine
 * whose count is 0. */
static void engine_advance(struct drm_client *client, const struct engine_counts *now,
                           int64_t span_ns)
{
    static const char *const classes[] = {
        [ENGINE_GRAPHICS] = "@(gfx|render|rcs)", [ENGINE_COMPUTE] = "@(compute|ccs)"};
    struct engine_counts *last = engine_named(client->engines, now->name);
    if (!last)
        return;
    const double whole = now->total_cycles
                             ? (double)(int64_t)(now->total_cycles - last->total_cycles)
                             : (double)span_ns;
    const uint64_t busy = now->busy > last->busy ? now->busy - last->busy : 0;
    last->busy += busy;
    last->total_cycles = now->total_cycles;
    if (!span_ns || !busy || whole <= 0)
        return;
    client->load.has_worked = true;
    for (size_t i = 0; i < ENGINE_CLASS_COUNT; i++)
        if (os_pattern_matches(classes[i], now->name, OS_PATTERN_GROUPS))
            client->load.shares[i] = (double)busy / whole / fmax((double)now->capacity, 1);
}

static void client_advance(struct drm_client *client, const struct gpu *gpu,
                           const struct fdinfo *info, int64_t now_ns)
{
    client->load = (struct gpu_load){
        .client = info->client,
        .memory_bytes = memory_of(gpu, info),
        /* What does not fit an integrated GPU's carve-out is as fast in the system's memory. */
        .evicted_bytes = gpu->is_integrated ? UNKNOWN : info->evicted_bytes};
    for (size_t i = 0; i < MAX_ENGINES && info->engines[i].name[0]; i++)
        engine_advance(client, &info->engines[i], client->read_ns ? now_ns - client->read_ns : 0);
    client->read_ns = now_ns;
}

/* NULL if the descriptor tells nothing. A reading takes a lock that the client's submits need too,
 * so a known copy of a descriptor is not read again unless `checks_copies`. */
static struct drm_client *client_of(struct gpu *gpu, int pid, struct gpu_handle *handle,
                                    int64_t now_ns, bool checks_copies)
{
    struct drm_client *client = map_find(&gpu->clients, NULL, handle->client);
    if (client && client->read_ns == now_ns && !checks_copies)
        return client;
    struct fdinfo info;
    handle->client = fdinfo_read(&info, gpu, pid, handle->descriptor) ? info.client : 0;
    if (!handle->client)
        return NULL;
    client = allocated(map_get(&gpu->clients, NULL, info.client, sizeof *client));
    if (client->read_ns != now_ns)
        client_advance(client, gpu, &info, now_ns);
    return client;
}

static void load_add(struct gpu *gpu, struct gpu_load load, int pid)
{
    load.pid = pid;
    for (size_t i = gpu->loads.count; i-- > 0 && gpu->loads.items[i].pid == pid;)
        if (gpu->loads.items[i].client == load.client)
            return;
    ARRAY_APPEND(gpu->loads, load);
}

static void clients_drop_unread(struct gpu *gpu, int64_t now_ns)
{
    for (struct drm_client *client = map_first(&gpu->clients), *next; client; client = next) {
        next = map_next(client);
        if (client->read_ns != now_ns)
            map_remove(&gpu->clients, client);
    }
}

void drm_measure_loads(struct gpu *gpu, int64_t now_ns, bool with_others)
{
    const bool checks_copies = now_ns / NS_PER_S != gpu->measured_ns / NS_PER_S;
    bool has_counts = false, holds_kfd = false;
    gpu->loads.count = 0;
    for (MAP_EACH(gpu_holder, holder, &gpu_holders)) {
        for (size_t i = 0; i < holder->handles.count && (holder->is_user || with_others); i++) {
            struct gpu_handle *handle = &holder->handles.items[i];
            const struct drm_client *client =
                handle->gpu == gpu ? client_of(gpu, holder->pid, handle, now_ns, checks_copies)
                                   : NULL;
            if (!client)
                continue;
            load_add(gpu, client->load, holder->pid);
            has_counts |= client->engines[0].name[0] != '\0';
            holds_kfd |= holder->is_user && holder->holds_kfd;
        }
    }
    clients_drop_unread(gpu, now_ns);
    const bool is_amdgpu = strcmp(gpu->driver->name, "amdgpu") == 0;
    gpu->knows_own_loads = has_counts || (is_amdgpu && gpu->loads.count);
    gpu->knows_other_loads = gpu->knows_own_loads && with_others && gpu->had_others;
    gpu->had_others = with_others;
    gpu->hides_some_work = !gpu->knows_own_loads || (is_amdgpu && holds_kfd);
}

void drm_release(struct gpu *gpu)
{
    map_clear(&gpu->clients);
    gpu->had_others = false;
}
