/* The formats that `convert` writes. Each streams, in memory that does not follow the events. */
#ifndef GPUZONE_CLI_EXPORT_EXPORTER_H
#define GPUZONE_CLI_EXPORT_EXPORTER_H

#include "cli/common/output.h"
#include "cli/input/input.h"

struct exporter {
    const char *name; /* also the ending of its files */
    const char *description;
    /* False if the input failed, or if it stopped early because the output had. */
    bool (*write)(struct input *input, struct output *output);
};

extern const struct exporter perfetto_exporter;
extern const struct exporter chrome_exporter;
extern const struct exporter jsonl_exporter;

#endif
