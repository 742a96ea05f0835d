/* Builds the requests, tries each, and finds out why the kernel refuses one. */
#include "os/linux/command/sampler/probes.h"

#include "os/command/files.h"
#include "os/common.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WAKEUP_FOLDER "/sys/kernel/tracing/events/sched/sched_waking"

enum { COUNTER_HZ = 100, WAKE_AT_BYTES = 64 * 1024 };

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} facts[PROBE_COUNT] = {
    [PROBE_STACKS] = {"cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    [PROBE_TASKS] = {"tasks", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
    [PROBE_WAKEUPS] = {"wake-ups", PERF_TYPE_TRACEPOINT, 0},
    [PROBE_PAGE_FAULTS] = {"page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    [PROBE_CYCLES] = {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    [PROBE_INSTRUCTIONS] = {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    [PROBE_CACHE_MISSES] = {"cache misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    [PROBE_BRANCH_MISSES] = {"branch misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

const char *probe_name(enum probe probe)
{
    return facts[probe].name;
}

int probe_open(const struct perf_event_attr *request, int core)
{
    return (int)syscall(SYS_perf_event_open, request, 0, core, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr request_for(enum probe probe, unsigned hz)
{
    struct perf_event_attr request = {
        .size = sizeof request,
        .type = facts[probe].type,
        .config = facts[probe].config,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
        .read_format = PERF_FORMAT_LOST,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = probe != PROBE_STACKS && probe != PROBE_WAKEUPS,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = WAKE_AT_BYTES,
    };
    if (probe == PROBE_STACKS) {
        request.sample_period = (uint64_t)NS_PER_S / hz;
        request.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        request.sample_regs_user = USER_REGISTER_MASK;
        request.sample_stack_user = STACK_COPY_SIZE;
        request.wakeup_watermark = 4 * STACK_COPY_SIZE;
    } else if (probe == PROBE_TASKS) {
        request.mmap = request.mmap2 = request.comm = request.comm_exec = 1;
        request.task = request.context_switch = 1;
    } else if (probe == PROBE_WAKEUPS) {
        request.sample_type |= PERF_SAMPLE_RAW;
    } else if (probe == PROBE_PAGE_FAULTS) {
        /* Asked for the period, the kernel would sample every fault. */
        request.sample_period = PAGE_FAULTS_PER_SAMPLE;
        request.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    } else {
        request.freq = 1;
        request.sample_freq = hz < COUNTER_HZ ? hz : COUNTER_HZ;
    }
    return request;
}

/* 0, or why the kernel refuses. */
static int try_request(struct perf_event_attr *request)
{
    int event = probe_open(request, sched_getcpu());
    if (event < 0 && errno == EINVAL) {
        request->read_format = 0; /* before Linux 6.0 */
        event = probe_open(request, sched_getcpu());
    }
    if (event < 0)
        return errno;
    close(event);
    return 0;
}

static void refuse(struct text_list *refusals, const char *missing, int error, long needed_level)
{
    char level[32];
    os_text_read(level, sizeof level, "/proc/sys/kernel/perf_event_paranoid");
    const bool is_denied = error == EACCES || error == EPERM;
    if (is_denied && level[0] && strtol(level, NULL, 10) > needed_level)
        text_list_add(refusals,
                      text_format("%s: kernel.perf_event_paranoid is %s, and must be %ld or less",
                                  missing, level, needed_level));
    else if (is_denied || (error == ENOSYS && level[0]))
        text_list_add(
            refusals,
            text_format(
                "%s: a seccomp filter or security module forbids perf_event_open (in a container, "
                "add CAP_PERFMON)",
                missing));
    else if (error == ENOSYS)
        text_list_add(refusals,
                      text_format("%s: the kernel was built without CONFIG_PERF_EVENTS", missing));
    else
        text_list_add(refusals, text_format("%s: perf_event_open: %s", missing, strerror(error)));
}

static void choose_stacks(struct perf_event_attr *request, struct text_list *refusals)
{
    int error = try_request(request);
    if (!error)
        return;
    request->exclude_kernel = 1;
    const int user_error = try_request(request);
    if (user_error) {
        refuse(refusals, "call stacks", user_error, 2);
        request->size = 0;
    } else {
        refuse(refusals, "samples of time in the kernel", error, 1);
    }
}

static bool choose_wakeups(struct perf_event_attr *request, size_t *woken_offset,
                           struct text_list *refusals)
{
    static const char field[] = " pid;\toffset:";
    char id[32];
    char format[4096];
    if (!os_text_read(id, sizeof id, WAKEUP_FOLDER "/id") ||
        !os_text_read(format, sizeof format, WAKEUP_FOLDER "/format")) {
        text_list_add(
            refusals,
            text_format(
                "wake-ups: they need tracefs mounted and readable at /sys/kernel/tracing (%s), and "
                "kernel.perf_event_paranoid at -1",
                strerror(errno)));
        return false;
    }
    const char *found = strstr(format, field);
    request->config = strtoull(id, NULL, 10);
    *woken_offset = found ? strtoul(found + strlen(field), NULL, 10) : 0;
    const int error = found ? try_request(request) : ENOTSUP;
    if (error)
        refuse(refusals, "wake-ups", error, -1);
    return !error;
}

static void choose_counters(struct probes *probes, struct text_list *refusals)
{
    char *missing = NULL;
    int error = 0;
    for (enum probe probe = PROBE_PAGE_FAULTS; probe < PROBE_COUNT; probe++) {
        const int refusal = try_request(&probes->requests[probe]);
        if (!refusal)
            continue;
        error = refusal;
        probes->requests[probe].size = 0;
        text_append(&missing, ", ", "%s%s", missing ? "" : "hardware counters for ",
                    probe_name(probe));
    }
    if (!missing)
        return;
    if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
        text_list_add(
            refusals,
            text_format("%s: the processor offers none (a virtual machine needs its PMU turned on)",
                        missing));
    else
        refuse(refusals, missing, error, 2);
    free(missing);
}

void probes_choose(struct probes *probes, unsigned hz, struct text_list *refusals)
{
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        probes->requests[probe] = request_for(probe, hz);
    const int error = try_request(&probes->requests[PROBE_TASKS]);
    if (error) {
        refuse(refusals, "call stacks, context switches, wake-ups or hardware counters", error, 2);
        *probes = (struct probes){0};
        return;
    }
    choose_stacks(&probes->requests[PROBE_STACKS], refusals);
    if (!choose_wakeups(&probes->requests[PROBE_WAKEUPS], &probes->woken_offset, refusals))
        probes->requests[PROBE_WAKEUPS].size = 0;
    choose_counters(probes, refusals);
}
