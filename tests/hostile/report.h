/* Tells tests what the mock driver saw. Any thread.
 *
 * The rules, by the names that follow HOSTILE_VIOLATION:
 *   suspended_pass     an action or barrier between a suspended pass and its resumption
 *   multiview_overlap  a write meets the queries that a multiview write takes, or the pool's end
 *   per_tile_query     a write to a query during per-tile execution
 *   not_reset          a write to a query that was not reset
 *   never_written      a copy of a query that was not written
 *   wrong_family       a reset or copy of queries on a family that forbids it
 *   mask_count         a device group's masks are not one per command buffer and signal
 *   foreign_barrier    a barrier that is neither the program's nor only to the host
 *   failed_recording   a submit of a command buffer whose recording failed
 *   unoffered_domain   a calibration in a time domain that was not offered
 *   made_to_wait       see forbid_waits in settings.h
 *
 * The log's other lines. A device numbers its timestamps from 1, as they are submitted.
 *   stamp NUMBER TRUE_NS FALSE  one was read; FALSE is 1 if it was made zero or stale
 *   fill DATA FIRST NEXT END    a vkCmdFillBuffer was submitted just before timestamp NEXT, in a
 *                               batch that holds those from FIRST up to END
 *   submit HAS_WORK             a call of vkQueueSubmit or vkQueueSubmit2 was passed on
 *   copy                        a vkCmdCopyQueryPoolResults was submitted
 *   reset                       a vkCmdResetQueryPool was submitted
 *   execute COUNT               a vkCmdExecuteCommands was recorded
 *   injected FUNCTION           that call was made to fail */
#ifndef GPUZONE_TESTS_HOSTILE_REPORT_H
#define GPUZONE_TESTS_HOSTILE_REPORT_H

/* `path` may be NULL, for no log. A process has one log: the first. */
void report_open(const char *path);

__attribute__((format(printf, 1, 2))) void report_line(const char *format, ...);
void report_injected(const char *function);
void report_violation(const char *rule, const char *culprit);

#endif
