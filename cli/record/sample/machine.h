/* The machine as a whole: its cores, how busy they are, and the power that they draw. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_MACHINE_H
#define GPUZONE_CLI_RECORD_SAMPLE_MACHINE_H

#include "cli/common/base.h"
#include "cli/record/sample/part.h"

struct machine;

/* The load of a core, or the power of a domain, from its last reading to this one. */
struct reading {
    uint64_t ns;
    long core;          /* -1: all together */
    const char *domain; /* NULL for a load. Lasts as long as the machine */
    double value;
};

struct readings {
    ARRAY(struct reading) all;
};

/* Says what cannot be read. The first readings will count from start_ns, which is now. */
struct machine *machine_open(uint64_t start_ns);

void machine_describe(struct part *part);

/* Adds readings, unless the last were taken only just now and more will follow. */
void machine_measure(struct machine *machine, bool is_last, struct readings *readings);

void reading_write(const struct reading *reading, struct part *part);

void machine_close(struct machine *machine);

#endif
