/* Why something is missing from a trace. Numbers and names are public: add, never change. */
#ifndef GPUZONE_FORMAT_LOSSES_H
#define GPUZONE_FORMAT_LOSSES_H

/* X(number, CONSTANT, name in JSON, what it tells the user) */
/* clang-format off */
#define LOSS_CAUSES(X) \
    X(1, OUT_OF_MEMORY, "out_of_memory", "an allocation failed") \
    X(2, WRITE_FAILED, "write_failed", "the trace could not be written, so recording ended early") \
    X(3, NAME_TRUNCATED, "name_truncated", "a name was cut to 4096 bytes") \
    X(4, TOO_MANY_NAMES, "too_many_names", "the limit on distinct names was reached") \
    X(5, DAMAGED, "damaged", "part of the file is missing or corrupt") \
    X(6, UNMATCHED_END, "unmatched_end", "a zone or label ended that had not begun in the trace") \
    X(7, NEVER_ENDED, "never_ended", "a GPU zone or label was begun and never ended") \
    X(8, NEVER_FINISHED, "never_finished", "GPU work had not finished when recording ended") \
    X(9, IMPOSSIBLE_TIME, "impossible_time", "the driver gave a time that cannot be true") \
    X(10, NO_TIMESTAMPS, "no_timestamps", "the queue has no timestamps") \
    X(11, UNKNOWN_DEVICE, "unknown_device", "a GPU zone was used on a device that is not traced") \
    X(12, RESULTS_FULL, "results_full", "too much GPU work was in flight to keep its times") \
    X(13, SUBMIT_FAILED, "submit_failed", "the driver refused a submit") \
    X(14, DEVICE_LOST, "device_lost", "the device was lost") \
    X(15, SIMULTANEOUS_USE, "simultaneous_use", "a simultaneous-use command buffer can be timed only from outside") \
    X(16, PROTECTED, "protected", "protected work cannot be timed") \
    X(17, DEVICE_GROUP, "device_group", "work on a group of several devices cannot be timed") \
    X(18, NO_HOST_RESET, "no_host_query_reset", "a transfer-only queue needs the hostQueryReset feature") \
    X(19, RECORDED_EARLY, "recorded_early", "a one-time command buffer was recorded before tracing began") \
    X(20, STATISTICS_SKIPPED, "statistics_skipped", "a pipeline statistics query was not possible") \
    X(21, NO_WORK, "no_work", "a queue label held no GPU work") \
    X(22, DISJOINT, "disjoint", "the driver said that its timer was disturbed") \
    X(23, NO_CONTEXT, "no_context", "a GPU zone was used with no current context") \
    X(24, COMMAND_FAILED, "command_failed", "a GPU command ended in an error") \
    X(25, TOO_DEEP, "too_deep", "zones were nested past the limit") \
    X(26, MAX_SIZE, "max_size", "the trace reached its size limit") \
    X(27, BAD_ARGUMENT, "bad_argument", "a call was given a value that cannot be used") \
    X(28, TEXT_TRUNCATED, "text_truncated", "a string was cut to 65536 bytes") \
    X(29, NOT_FINITE, "not_finite", "a counter or a measurement was NaN or infinite") \
    X(30, NO_ZONE, "no_zone", "attributes were given with no zone open in the trace") \
    X(31, UNMATCHED_RELEASE, "unmatched_release", "a lock was released that was not obtained in the trace") \
    X(32, UNKNOWN_FREE, "unknown_free", "memory was freed that was not allocated in the trace") \
    X(33, REENTERED, "reentered", "gpuzone was called from within itself, as by an allocator or a signal handler") \
    X(34, INVALID_TEXT, "invalid_text", "a string was not valid Unicode, and shows U+FFFD") \
    X(35, UNKNOWN_QUERY, "unknown_query", "a time or annotation was given for a GPU query that was not pending") \
    X(36, QUERY_TAKEN, "query_taken", "the program used the name of a query that held a timestamp") \
    X(37, SAMPLES_DROPPED, "samples_dropped", "samples came faster than they could be taken in; lower the rate of --sample") \
    X(38, SYSTEM_EVENTS_DROPPED, "system_events_dropped", "context switches, wake-ups, samples of counters or of a GPU's state, or news of threads and libraries came too fast") \
    X(39, SAMPLING_THROTTLED, "sampling_throttled", "the kernel paused sampling; see kernel.perf_event_max_sample_rate") \
    X(40, STACK_CUT, "stack_cut", "a call stack has only its first frame, as a fork() was held up") \
    X(41, UNKNOWN_COMMAND, "unknown_command", "a GPU command that gpuzone does not know has no zone; its time counts in the zone around it") \
    X(42, DEVICE_ENQUEUE, "device_enqueue", "the kernels that a kernel enqueued have no zones; their time counts in its own") \
    X(43, TOO_MUCH_CODE, "too_much_code", "shader code was left out: it is limited to 64 MiB a piece, and 1 GiB in all") \
    X(44, RECORDED_AT_LOWER_DETAIL, "recorded_at_lower_detail", "a command buffer was recorded while paused or at a lower detail, so it lacks the zones inside it")
/* clang-format on */

enum loss_cause {
    LOSS_NONE = 0,
#define LOSS_CONSTANT(number, constant, name, meaning) LOSS_##constant = (number),
    LOSS_CAUSES(LOSS_CONSTANT)
#undef LOSS_CONSTANT
};

/* Room for causes; a reader reports those that it does not know by their number. */
#define LOSS_CAUSE_LIMIT 128u

#endif
