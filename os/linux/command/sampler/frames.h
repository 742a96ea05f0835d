/* Turns the kernel's samples into frames: function, module, file and line, with inlined calls. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAMES_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAMES_H

#include "os/linux/command/sampler/images.h"
#include "os/linux/command/sampler/perf_events.h"

/* Opens the images too. Returns NULL, or why call stacks will have one frame only. */
const char *frames_open(const struct os_system_visitor *receiver);
void frames_close(void);

/* Sets a sample's frames from a PERF_RECORD_SAMPLE or a RECORD_OF_SLEEPER, of a process with those
 * mappings. */
void frames_find(const struct kernel_record *record, const code_mappings *mappings,
                 struct os_sample *sample);

#endif
