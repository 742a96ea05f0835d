/* The machine as a whole, from /proc and /sys. */
#include "os/linux/command/sampler/machine.h"

#include "os/clocks.h"
#include "os/command/files.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <unistd.h>

/* The kernel counts load in steps of 10 ms. */
#define INTERVAL_NS (100 * NS_PER_MS)

#define POWER_FOLDER "/sys/class/powercap"

struct core_times {
    uint64_t busy;
    uint64_t total;
};

struct power_domain {
    char *folder;
    char *name;
    uint64_t range_uj; /* where its counter wraps */
    uint64_t energy_uj;
    uint64_t read_ns; /* 0: never */
};

static struct {
    uint64_t measured_ns;
    ARRAY(struct core_times) times; /* of all cores together, and then of each */
    ARRAY(struct power_domain) domains;
} machine;

static bool read_number(const char *folder, const char *name, uint64_t *number)
{
    char text[32];
    const bool was_read = os_text_read(text, sizeof text, PATH_OF("%s/%s", folder, name));
    /* What the kernel does not know is -1. */
    *number = text[0] == '-' ? 0 : strtoull(text, NULL, 10);
    return was_read;
}

void machine_describe(const struct os_system_visitor *visitor)
{
    const long count = sysconf(_SC_NPROCESSORS_CONF);
    for (long core = 0; core < count; core++) {
        const char *folder = PATH_OF("/sys/devices/system/cpu/cpu%ld/topology", core);
        uint64_t package, die, physical;
        read_number(folder, "physical_package_id", &package);
        read_number(folder, "die_id", &die);
        if (read_number(folder, "core_id", &physical))
            visitor->core((uint32_t)core, package, die, physical);
    }
}

/* A line of /proc/stat is "cpu" or "cpuN", and then times. Those of guests, which come last, are
 * left out: the others include them. */
static void measure_core(meter_readings *readings, char *line)
{
    enum { IDLE = 3, WAITING_FOR_DISK = 4, COLUMNS = 8 };
    char *cursor = line + strlen("cpu");
    const long core = *cursor == ' ' ? -1 : strtol(cursor, &cursor, 10);
    struct core_times now = {0};
    for (int column = 0; column < COLUMNS; column++) {
        const uint64_t time = strtoull(cursor, &cursor, 10);
        now.total += time;
        now.busy += column == IDLE || column == WAITING_FOR_DISK ? 0 : time;
    }
    struct core_times *last = ARRAY_AT(machine.times, (size_t)(core + 1));
    if (last->total && now.total > last->total && now.busy >= last->busy) {
        const double share = (double)(now.busy - last->busy) / (double)(now.total - last->total);
        ARRAY_APPEND(*readings, ((struct os_meter_reading){machine.measured_ns, core, NULL,
                                                           share < 1 ? share : 1}));
    }
    *last = now;
}

static void measure_power(struct power_domain *domain, uint64_t now_ns, meter_readings *readings)
{
    uint64_t energy_uj;
    if (!read_number(domain->folder, "energy_uj", &energy_uj))
        return;
    const uint64_t wrap_uj = energy_uj < domain->energy_uj ? domain->range_uj : 0;
    if (domain->read_ns && energy_uj + wrap_uj >= domain->energy_uj) {
        const double used_nj = 1e3 * (double)(energy_uj + wrap_uj - domain->energy_uj);
        const double watts = used_nj / (double)(now_ns - domain->read_ns);
        ARRAY_APPEND(*readings, ((struct os_meter_reading){now_ns, -1, domain->name, watts}));
    }
    domain->energy_uj = energy_uj;
    domain->read_ns = now_ns;
}

static void measure_all(uint64_t now_ns, meter_readings *readings)
{
    machine.measured_ns = now_ns;
    for (size_t i = 0; i < machine.domains.count; i++)
        measure_power(&machine.domains.items[i], now_ns, readings);
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return;
    for (char line[512]; fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;)
        measure_core(readings, line);
    fclose(file);
}

void machine_measure(bool is_last, meter_readings *readings)
{
    const uint64_t now_ns = (uint64_t)os_monotonic_ns();
    if (now_ns - machine.measured_ns >= (is_last ? 1 : INTERVAL_NS))
        measure_all(now_ns, readings);
}

static void add_domain(const char *folder)
{
    struct power_domain domain = {.folder = text_format("%s", folder)};
    char name[64];
    os_text_read(name, sizeof name, PATH_OF("%s/name", folder));
    /* Each package has a "core" and a "dram". */
    domain.name = text_format("%s (%s)", name, folder + sizeof POWER_FOLDER);
    read_number(folder, "max_energy_range_uj", &domain.range_uj);
    ARRAY_APPEND(machine.domains, domain);
}

void machine_open(uint64_t start_ns, struct text_list *refusals)
{
    if (access("/proc/stat", R_OK) != 0)
        text_list_format(refusals, "CPU load: cannot read /proc/stat: %s", strerror(errno));
    if (access("/sys/devices/system/cpu/cpu0/topology", R_OK) != 0)
        text_list_format(refusals, "CPU topology: cannot read /sys/devices/system/cpu: %s",
                         strerror(errno));

    glob_t meters = {0};
    glob(POWER_FOLDER "/*/energy_uj", 0, NULL, &meters);
    for (size_t i = 0; i < meters.gl_pathc; i++) {
        if (access(meters.gl_pathv[i], R_OK) == 0)
            add_domain(dirname(meters.gl_pathv[i]));
    }
    if (meters.gl_pathc == 0)
        text_list_format(refusals, "power: this machine has no meter in " POWER_FOLDER);
    else if (machine.domains.count == 0)
        text_list_format(refusals, "power: this user may not read " POWER_FOLDER "/*/energy_uj");
    globfree(&meters);

    meter_readings none = {0};
    measure_all(start_ns, &none);
    free(none.items);
}
