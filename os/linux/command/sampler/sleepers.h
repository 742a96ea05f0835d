/* Copies the stacks of threads that are asleep, without waking or stopping them. For the collector.
 *
 * The kernel can sample a stack at each context switch, but only up to perf_event_paranoid 1, and
 * at a price for every switch. This needs only the right to trace a descendant. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_SLEEPERS_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_SLEEPERS_H

#include "os/common.h"
#include "os/linux/command/sampler/perf_events.h"

/* How often sleepers_read() is to be called, and so the shortest wait that it can count on meeting.
 */
enum { SLEEPERS_READ_EVERY_MS = 4 };
#define SURE_WAIT_NS ((SLEEPERS_READ_EVERY_MS + 1) * NS_PER_MS)

/* At most `hz` stacks are copied in a second. */
void sleepers_open(unsigned hz, struct text_list *refusals);
void sleepers_close(struct text_list *refusals);

/* Takes every record of the kernel's, in any order. */
void sleepers_note(const struct kernel_record *record);

/* After a time without context switches: any thread may be asleep. */
void sleepers_look_again(uint64_t ns);

/* `take` gets a RECORD_OF_SLEEPER to keep, for threads that have fallen asleep. */
void sleepers_read(void (*take)(struct kernel_record *record));

#endif
