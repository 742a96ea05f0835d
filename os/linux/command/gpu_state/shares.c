/* A client counts once, however many processes hold it, and as another's only if no process of the
 * traced tree does. */
#include "os/linux/command/gpu_state/shares.h"

#include "os/command/files.h"
#include "os/command/processes.h"
#include "os/linux/command/gpu_state/holders.h"

#define LEAST_NAMED_SHARE 0.1
#define MOST_DOUBTFUL_SHARE 0.1
/* NVML still lists a process for a while after its end, when its ancestors cannot be told. */
#define REMEMBERED_NS (5 * NS_PER_S)

#define EACH_LOAD(load, gpu)                                    \
    struct gpu_load *(load) = (gpu)->loads.items;               \
    (load) && (load) < (gpu)->loads.items + (gpu)->loads.count; \
    (load)++

struct loading_process {
    struct map_entry entry; /* by pid */
    bool is_other;
    int64_t seen_ns;
};

static struct map processes;

static bool name_read(char *name, size_t size, int pid)
{
    return os_text_read(name, size, PATH_OF("%s/proc/%d/comm", gpu_root(), pid));
}

/* One that has already ended may have been ours. So may the work of NVIDIA's MPS server, which does
 * that of its clients. */
static bool is_other_process(int pid, int ancestor, int64_t now_ns)
{
    struct loading_process *process =
        allocated(map_get(&processes, NULL, (uint64_t)pid, sizeof *process));
    const struct gpu_holder *holder = map_find(&gpu_holders, NULL, (uint64_t)pid);
    char name[32];
    if (holder && holder->is_user)
        process->is_other = false;
    else if (!process->seen_ns)
        process->is_other = !os_process_descends_from(pid, ancestor) &&
                            name_read(name, sizeof name, pid) &&
                            strcmp(name, "nvidia-cuda-mps") != 0;
    process->seen_ns = now_ns;
    return process->is_other;
}

static void processes_drop_unseen(int64_t now_ns)
{
    for (struct loading_process *process = map_first(&processes), *next; process; process = next) {
        next = map_next(process);
        if (now_ns - process->seen_ns > REMEMBERED_NS)
            map_remove(&processes, process);
    }
}

void shares_forget(void)
{
    map_clear(&processes);
}

/* That of the busier class: the two overlap, so their sum would count some time twice. */
static double share_of(const double shares[ENGINE_CLASS_COUNT])
{
    return fmin(fmax(shares[ENGINE_GRAPHICS], shares[ENGINE_COMPUTE]), 1);
}

static void shares_add(double sums[ENGINE_CLASS_COUNT], const struct gpu_load *load)
{
    for (size_t i = 0; i < ENGINE_CLASS_COUNT; i++)
        sums[i] += load->shares[i];
}

/* Whether this load, of all that have its client, is the one to be counted. */
static bool stands_for_client(const struct gpu *gpu, const struct gpu_load *load)
{
    for (EACH_LOAD(rival, gpu))
        if (rival->client == load->client &&
            (rival->is_traced == load->is_traced ? rival < load : rival->is_traced))
            return false;
    return true;
}

/* Where loads include waiting, a compositor's short job behind our long one seems as long. Only the
 * busy time in which the traced tree had nothing on the GPU is surely others'. */
static double share_without_waiting(const double others[ENGINE_CLASS_COUNT],
                                    const double traced[ENGINE_CLASS_COUNT], double busy_share)
{
    double least = 0;
    for (size_t i = 0; i < ENGINE_CLASS_COUNT; i++)
        least = fmax(least, fmin(others[i], fmin(busy_share, 1) - traced[i]));
    return share_of(others) - least > fmax(least, MOST_DOUBTFUL_SHARE) ? UNKNOWN : least;
}

void shares_fill_common(struct gpu *gpu, int ancestor, struct os_gpu_sample *sample)
{
    processes_drop_unseen(sample->end_ns);
    for (EACH_LOAD(load, gpu))
        load->is_traced =
            load->has_worked && !is_other_process(load->pid, ancestor, sample->end_ns);
    if (!gpu->knows_other_loads)
        return;
    double traced[ENGINE_CLASS_COUNT] = {0}, others[ENGINE_CLASS_COUNT] = {0},
           all[ENGINE_CLASS_COUNT] = {0};
    const struct gpu_load *busiest = NULL;
    for (EACH_LOAD(load, gpu)) {
        if (!load->has_worked || !stands_for_client(gpu, load))
            continue;
        shares_add(load->is_traced ? traced : others, load);
        shares_add(all, load);
        if (!load->is_traced && (!busiest || share_of(load->shares) > share_of(busiest->shares)))
            busiest = load;
    }
    sample->busy_share = known_or(sample->busy_share, share_of(all));
    sample->others_share = gpu->driver->counts_waiting
                               ? share_without_waiting(others, traced, sample->busy_share)
                               : share_of(others);
    if (busiest && sample->others_share >= LEAST_NAMED_SHARE &&
        share_of(busiest->shares) >= LEAST_NAMED_SHARE)
        name_read(sample->other_process, sizeof sample->other_process, busiest->pid);
}

static double sum_of_known(double sum, double value)
{
    return isnan(value) ? sum : known_or(sum, 0) + value;
}

void shares_fill_own(const struct gpu *gpu, struct os_gpu_sample *sample)
{
    double own[ENGINE_CLASS_COUNT] = {0};
    for (EACH_LOAD(load, gpu)) {
        if (load->pid != sample->pid)
            continue;
        shares_add(own, load);
        sample->own_memory_bytes = sum_of_known(sample->own_memory_bytes, load->memory_bytes);
        sample->evicted_bytes = sum_of_known(sample->evicted_bytes, load->evicted_bytes);
    }
    /* Where work may be hidden, a share of 0 would be a claim. */
    if (gpu->knows_own_loads && (share_of(own) > 0 || !gpu->hides_some_work))
        sample->own_share = share_of(own);
}
