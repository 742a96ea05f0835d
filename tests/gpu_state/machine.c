/* Writes the stand-ins' files. */
#include "tests/gpu_state/machine.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static void folders_make_above(const char *path)
{
    char *copy = strdup(path);
    for (char *slash = copy; copy && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0755);
    }
    free(copy);
}

void put_bytes(const char *folder, const char *name, const void *bytes, size_t size)
{
    const char *path = test_format("%s/%s", folder, name), *draft = test_format("%s~", path);
    folders_make_above(path);
    file_write(draft, bytes, size);
    assert_int_equal(rename(draft, path), 0);
}

void put(const char *folder, const char *name, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    assert_true(size < sizeof text);
    text[size] = '\n';
    put_bytes(folder, name, text, size + 1);
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void take_away(const char *folder, const char *name)
{
    assert_int_equal(
        nftw(test_format("%s/%s", folder, name), entry_remove, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void link_put(const char *path, const char *target)
{
    folders_make_above(path);
    const char *draft = test_format("%.*s~", (int)(strrchr(path, '/') - path), path);
    assert_int_equal(symlink(target, draft), 0);
    assert_int_equal(rename(draft, path), 0);
}

static const char *process_folder(const char *machine, int pid)
{
    return pid == TRACED ? test_format("%s/traced", machine)
                         : test_format("%s/proc/%d", machine, pid);
}

void process_open(const char *machine, int pid, int descriptor, const char *path)
{
    link_put(test_format("%s/fd/%d", process_folder(machine, pid), descriptor), path);
}

void process_add(const char *machine, int pid, const char *name)
{
    put(process_folder(machine, pid), "comm", "%s", name);
    process_open(machine, pid, 0, "/dev/null");
    process_open(machine, pid, 1, "pipe:[4711]");
}

void process_end(const char *machine, int pid)
{
    take_away(process_folder(machine, pid), "");
}

void client_put(const struct fake_gpu *gpu, int pid, int descriptor, int client, const char *format,
                ...)
{
    char lines[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines, sizeof lines, format, arguments);
    va_end(arguments);
    put(process_folder(gpu->machine, pid), test_format("fdinfo/%d", descriptor),
        "pos:\t0\nflags:\t02100002\nmnt_id:\t26\nino:\t1033\n"
        "drm-driver:\t%s\ndrm-client-id:\t%d\ndrm-pdev:\t%s\n%s",
        gpu->driver, client, gpu->pci, lines);
    process_open(gpu->machine, pid, descriptor, gpu->node);
}

const char *machine_create(void)
{
    const char *machine = scratch_folder();
    link_put(test_format("%s/proc/self/ns/pid", machine), "pid:[4026531836]");
    process_add(machine, TRACED, "game");
    return machine;
}

/* `files` has names and contents in turn. */
static void put_all(const char *folder, const char *const *files)
{
    for (; *files; files += 2)
        put(folder, files[0], "%s", files[1]);
}
#define PUT_ALL(folder, ...) put_all(folder, (const char *[]){__VA_ARGS__, NULL})

static struct fake_gpu device_add(const char *machine, const char *driver, const char *pci)
{
    const struct fake_gpu gpu = {
        machine, driver, pci, .folder = test_format("%s/sys/devices/pci0000:00/%s", machine, pci)};
    const char *drivers = test_format("%s/sys/bus/pci/drivers/%s", machine, driver);
    PUT_ALL(gpu.folder, "power/runtime_status", "active", "power/control", "auto");
    PUT_ALL(drivers, "bind", "", "new_id", "");
    link_put(test_format("%s/%s", drivers, pci), gpu.folder);
    return gpu;
}

static struct fake_gpu drm_add(const char *machine, const char *driver, const char *pci, int number)
{
    struct fake_gpu gpu = device_add(machine, driver, pci);
    gpu.node = test_format("/dev/dri/renderD%d", 128 + number);
    gpu.sensors = test_format("%s/hwmon/hwmon%d", gpu.folder, 3 + number);
    put(gpu.folder, test_format("drm/card%d/dev", number), "226:%d", number);
    put(gpu.folder, test_format("drm/renderD%d/dev", 128 + number), "226:%d", 128 + number);
    put(gpu.sensors, "name", "%s", driver);
    return gpu;
}

/* clang-format off */

struct fake_gpu machine_add_amdgpu(const char *machine, const char *pci, int number)
{
    const struct fake_gpu gpu = drm_add(machine, "amdgpu", pci, number);
    PUT_ALL(gpu.folder,
            "gpu_busy_percent", "90",
            "pp_dpm_sclk", "0: 500Mhz \n1: 2100Mhz *\n2: 2526Mhz ",
            "mem_info_vram_total", "8589934592", "mem_info_vram_used", "5368709120",
            "mem_info_gtt_total", "17179869184", "mem_info_gtt_used", "104857600");
    PUT_ALL(gpu.sensors,
            "freq1_input", "2100000000", "freq2_input", "1249000000",
            "power1_average", "241500000", "power1_cap", "250000000",
            "temp1_input", "71000", "temp2_input", "88000", "temp2_crit", "110000");
    return gpu;
}

struct fake_gpu machine_add_i915(const char *machine, const char *pci, int number)
{
    const struct fake_gpu gpu = drm_add(machine, "i915", pci, number);
    PUT_ALL(test_format("%s/drm/card%d", gpu.folder, number),
            "gt_RP0_freq_mhz", "2400", "gt_act_freq_mhz", "1900",
            "gt/gt0/rps_act_freq_mhz", "1850", "gt/gt0/throttle_reason_status", "0",
            "gt/gt0/throttle_reason_pl1", "0", "gt/gt0/throttle_reason_thermal", "0");
    PUT_ALL(gpu.sensors,
            "energy1_input", "7000000000", "power1_max", "190000000", "temp1_input", "64000");
    return gpu;
}

struct fake_gpu machine_add_xe(const char *machine, const char *pci, int number)
{
    const struct fake_gpu gpu = drm_add(machine, "xe", pci, number);
    PUT_ALL(test_format("%s/tile0/gt0/freq0", gpu.folder),
            "rp0_freq", "2850", "act_freq", "2650", "cur_freq", "2850",
            "throttle/status", "0", "throttle/reason_pl1", "0", "throttle/reason_thermal", "0");
    PUT_ALL(gpu.sensors,
            "energy2_input", "5000000", "power1_cap", "240000000", "power2_max", "200000000",
            "temp2_input", "58500", "temp3_input", "66000");
    return gpu;
}

struct fake_gpu machine_add_nvidia(const char *machine, const char *pci, int number)
{
    struct fake_gpu gpu = device_add(machine, "nvidia", pci);
    gpu.node = test_format("/dev/nvidia%d", number);
    gpu.sensors = test_format("%s/nvml/%s", machine, pci);
    put(machine, test_format("proc/driver/nvidia/gpus/%s/information", pci),
        "Model: \t\t NVIDIA GeForce RTX 4070\nIRQ:   \t\t 55\nBus Location: \t %s\n"
        "Device Minor: \t %d\nGPU Excluded:\t No", pci, number);
    PUT_ALL(gpu.sensors,
            "name", "NVIDIA GeForce RTX 4070",
            "clock", "2475", "max_clock", "3105", "memory_clock", "10501",
            "power", "187250", "power_limit", "200000", "temperature", "67", "reasons", "0",
            "memory_total", "12884901888", "memory_used", "3221225472", "utilization", "95",
            "processes", "traced 80");
    process_open(machine, TRACED, 100 + number, gpu.node);
    return gpu;
}

/* clang-format on */

const char *path_of_nvml(void)
{
    return path_in_build("tests/lib/nvml/libnvidia-ml.so.1");
}

void command_use_machine(struct command *command, const char *machine)
{
    command_set(command, "GPUZONE_TEST_GPU_ROOT", machine);
    command_prepend(command, "LD_LIBRARY_PATH", path_in_build("tests/lib/nvml"));
}

void command_add_gpu_user(struct command *command, const char *machine)
{
    command_use_machine(command, machine);
    command_add(command, "/bin/sh", "-c",
                "echo $$ >\"$0/traced/pid\" && ln -s ../traced \"$0/proc/$$\" && exec \"$@\"",
                machine);
}

int reads_watch(const char *folder)
{
    const int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    /* Equal events in a row are merged, so closing is watched only to keep them apart. */
    assert_true(inotify_add_watch(watch, folder, IN_OPEN | IN_CLOSE_NOWRITE) >= 0);
    return watch;
}

const char *reads_take(int watch)
{
    const char *names = "";
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t size; (size = read(watch, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const void *)next;
            if (event->mask == IN_OPEN && !strchr(event->name, '~'))
                names = test_format("%s%s\n", names, event->name);
            next += sizeof *event + event->len;
        }
    }
    return names;
}
