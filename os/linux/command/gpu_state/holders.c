/* Tells a descriptor's device by the text of its link: a stat() of it could wait for a network. */
#include "os/linux/command/gpu_state/holders.h"

#include "os/clocks.h"

#include <dirent.h>
#include <unistd.h>

/* A search is not repeated for this many times the CPU time that it took. */
#define GAP_PER_COST 200
#define OTHERS_GAP_NS (2 * NS_PER_S)

struct map gpu_holders;
static int64_t others_due_ns;

static const struct gpu *gpu_of_node(const struct gpu *gpus, size_t gpu_count, const char *path)
{
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        for (size_t i = 0; i < gpu->nodes.count; i++)
            if (strcmp(gpu->nodes.items[i], path) == 0)
                return gpu;
    return NULL;
}

static void handles_search(struct gpu_holder *holder, const struct gpu *gpus, size_t gpu_count)
{
    const size_t old_count = holder->handles.count;
    size_t count = 0;
    holder->holds_kfd = false;
    DIR *folder = opendir(PATH_OF("%s/proc/%d/fd", gpu_root(), holder->pid));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[32] = "";
        if (readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) < 0 ||
            strncmp(path, "/dev/", strlen("/dev/")) != 0)
            continue;
        holder->holds_kfd |= strcmp(path, "/dev/kfd") == 0;
        const struct gpu_handle found = {(int)strtol(entry->d_name, NULL, 10),
                                         gpu_of_node(gpus, gpu_count, path), 0};
        if (!found.gpu)
            continue;
        struct gpu_handle *handle = ARRAY_AT(holder->handles, count);
        if (count++ >= old_count || handle->descriptor != found.descriptor ||
            handle->gpu != found.gpu)
            *handle = found;
    }
    holder->handles.count = count;
    if (folder)
        closedir(folder);
}

static struct gpu_holder *holder_of(int pid)
{
    struct gpu_holder *holder =
        allocated(map_get(&gpu_holders, NULL, (uint64_t)pid, sizeof *holder));
    holder->pid = pid;
    return holder;
}

static void holder_remove(struct gpu_holder *holder)
{
    free(holder->handles.items);
    free(holder->worked_ns.items);
    map_remove(&gpu_holders, holder);
}

static int64_t gap_after(uint64_t before_cpu_ns)
{
    return (int64_t)(os_thread_cpu_ns() - before_cpu_ns) * GAP_PER_COST;
}

void holders_renew_users(const struct os_gpu_user *users, size_t count, const struct gpu *gpus,
                         size_t gpu_count, int64_t now_ns)
{
    for (MAP_EACH(gpu_holder, holder, &gpu_holders))
        holder->is_listed = holder->has_resumed = false;
    for (const struct os_gpu_user *user = users; user < users + count; user++) {
        struct gpu_holder *holder = holder_of(user->pid);
        if (!holder->is_user)
            holder->since_ns = now_ns;
        holder->is_user = holder->is_listed = true;
        if (user->submitted_ns > holder->submitted_ns) {
            holder->has_resumed = user->submitted_ns - holder->submitted_ns > LATELY_NS;
            holder->submitted_ns = user->submitted_ns;
        }
        if (now_ns < holder->search_due_ns && !holder->has_resumed)
            continue;
        const uint64_t before_ns = os_thread_cpu_ns();
        handles_search(holder, gpus, gpu_count);
        holder->search_due_ns = now_ns + gap_after(before_ns) * (int64_t)count;
    }
    for (struct gpu_holder *holder = map_first(&gpu_holders), *next; holder; holder = next) {
        next = map_next(holder);
        if (holder->is_user && !holder->is_listed)
            holder_remove(holder);
    }
}

void holders_renew_others(const struct gpu *gpus, size_t gpu_count, int64_t now_ns)
{
    if (now_ns < others_due_ns)
        return;
    const uint64_t before_ns = os_thread_cpu_ns();
    for (struct gpu_holder *holder = map_first(&gpu_holders), *next; holder; holder = next) {
        next = map_next(holder);
        if (!holder->is_user)
            holder_remove(holder);
    }
    DIR *folder = opendir(PATH_OF("%s/proc", gpu_root()));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || map_find(&gpu_holders, NULL, (uint64_t)pid))
            continue;
        struct gpu_holder *holder = holder_of(pid);
        handles_search(holder, gpus, gpu_count);
        if (!holder->handles.count)
            holder_remove(holder);
    }
    if (folder)
        closedir(folder);
    const int64_t gap_ns = gap_after(before_ns);
    others_due_ns = now_ns + (gap_ns > OTHERS_GAP_NS ? gap_ns : OTHERS_GAP_NS);
}

void holders_forget(void)
{
    while (map_first(&gpu_holders))
        holder_remove(map_first(&gpu_holders));
    others_due_ns = 0;
}

bool holder_has(const struct gpu_holder *holder, const struct gpu *gpu)
{
    for (size_t i = 0; i < holder->handles.count; i++)
        if (holder->handles.items[i].gpu == gpu)
            return true;
    return false;
}
