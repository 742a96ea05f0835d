/* The machine as a whole: its cores, how busy they are, and the power that they draw. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_MACHINE_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_MACHINE_H

#include "os/command/sampler.h"

typedef ARRAY(struct os_meter_reading) meter_readings;

/* The first readings will count from start_ns, which is now. */
void machine_open(uint64_t start_ns, struct text_list *refusals);

void machine_describe(const struct os_system_visitor *visitor);

/* Adds readings, unless the last were taken only just now and more will follow. */
void machine_measure(bool is_last, meter_readings *readings);

#endif
