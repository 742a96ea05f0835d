/* The one definition of every record and attribute. Numbers are part of the format: add, never
 * renumber. format/records.h makes enums of this table, and format/codec.h structs and functions.
 *
 *   RECORD_TYPE(name, number, traits)     a value of enum record_type; see enum record_trait
 *   ATTRIBUTE_TYPE(name, number, shape)   a value of enum attribute_type; see enum attribute_shape
 *   LAYOUT(x, members)                    struct x, x_put(), x_get() and x_max_size
 *     FIELD(encoding, name)               see format/codec.h for the encodings
 *     ADDED(encoding, name)               older recorders leave it out, and it then reads as 0
 *     IF_SET(encoding, name)              the same, and a 0 is not written: only for the last field
 *
 * Readers skip unknown types, and fields past those that they know. "Then" in a comment names a
 * tail of variable length: it is appended after x_put(), and read from where x_get() stops.
 * A "when" is ns of CLOCK_MONOTONIC. A colour is 0xRRGGBB + 1, and 0 is none. */
#ifndef RECORD_TYPE
#define RECORD_TYPE(name, number, traits)
#endif
#ifndef LAYOUT
#define LAYOUT(layout, members)
#endif
#ifndef ATTRIBUTE_TYPE
#define ATTRIBUTE_TYPE(name, number, shape)
#endif
/* clang-format off */

/* ---- In any stream ---- */

/* The time from which the next record steps. */
RECORD_TYPE(RECORD_TIME, 0, 0)
LAYOUT(time_record, FIELD(fixed, ticks))

/* A fragment: the leading bytes of the fields of the stream's next record that is neither a
 * fragment nor a time. This is how a record spans blocks. */
RECORD_TYPE(RECORD_FRAGMENT, 1, 0)

/* The stream's last record; in the definitions, a clean stop. Only a snapshot's definitions have
 * the field: the time up to which the snapshot holds every stream. */
RECORD_TYPE(RECORD_STREAM_END, 2, 0)
LAYOUT(stream_end_record, IF_SET(fixed, drained_ticks))

/* The first record of a stream in a snapshot: the stream begins at this block's position, with no
 * loss. Only the definitions have the field: the time of the last TRAIT_PAIRED record dropped. */
RECORD_TYPE(RECORD_STREAM_START, 21, 0)
LAYOUT(stream_start_record, IF_SET(fixed, unpaired_ticks))

/* ---- In STREAM_DEFINITIONS. A name or site may be defined again, with the same content ---- */

/* The text is whatever the program gave, UTF-8 or not. */
RECORD_TYPE(RECORD_NAME, 3, TRAIT_LASTING)
LAYOUT(name_record, FIELD(name, id) FIELD(bytes, text))

RECORD_TYPE(RECORD_SITE, 4, TRAIT_LASTING)
LAYOUT(site_record,
       FIELD(name, id) FIELD(name, name) FIELD(name, file) FIELD(name, function)
       FIELD(uint32, line))

/* Its time is the start of the recording. A later one only renames it and the session. */
RECORD_TYPE(RECORD_PROCESS, 5, 0)
LAYOUT(process_record,
       FIELD(uint32, pid) FIELD(name, name) FIELD(name, host) FIELD(name, boot_id)
       ADDED(int, realtime_offset_ns) /* CLOCK_REALTIME minus CLOCK_MONOTONIC */
       ADDED(name, session)
       ADDED(int, boottime_offset_ns) /* CLOCK_BOOTTIME minus CLOCK_MONOTONIC */
       ADDED(uint, instance))         /* equal for the recorders of one process; 0: unknown */

RECORD_TYPE(RECORD_THREAD_NAME, 6, TRAIT_KEYED)
LAYOUT(thread_name_record, FIELD(uint, tid) FIELD(name, name))

/* The counter showed the record's time within [earliest, earliest + width] of CLOCK_MONOTONIC. */
RECORD_TYPE(RECORD_HOST_CLOCK, 7, 0)
LAYOUT(host_clock_record, FIELD(uint, earliest_ns) FIELD(uint, width_ns))

/* The source's total so far, for one enum loss_cause. */
RECORD_TYPE(RECORD_LOSS, 8, 0)
LAYOUT(loss_record, FIELD(uint, cause) FIELD(uint, total))

/* A parent that is 0, is undefined or closes a cycle stands for the process. */
RECORD_TYPE(RECORD_TRACK, 22, TRAIT_KEYED)
LAYOUT(track_record, FIELD(uint, track) FIELD(uint, parent) FIELD(name, name))

RECORD_TYPE(RECORD_COUNTER_STYLE, 23, TRAIT_KEYED)
LAYOUT(counter_style_record,
       FIELD(name, counter) FIELD(name, unit) FIELD(uint, color) FIELD(uint, is_line))

/* A fact about the application. */
RECORD_TYPE(RECORD_INFO, 24, TRAIT_KEYED)
LAYOUT(info_record, FIELD(name, key) FIELD(name, value))

/* An address belongs to the last module that holds it and was defined before the event, or else to
 * the first. The build id is in hex. */
RECORD_TYPE(RECORD_MODULE, 25, 0)
LAYOUT(module_record,
       FIELD(uint, start) FIELD(uint, size) FIELD(uint, bias) FIELD(name, path)
       FIELD(name, build_id))

/* The task is pid << 32 | tid: any thread on the source's host, or the process if the tid is 0. */
RECORD_TYPE(RECORD_TASK_NAME, 26, TRAIT_KEYED)
LAYOUT(task_name_record, FIELD(uint, task) FIELD(name, name))

RECORD_TYPE(RECORD_CORE, 27, TRAIT_KEYED)
LAYOUT(core_record,
       FIELD(uint, core) FIELD(uint, package) FIELD(uint, die) FIELD(uint, physical_core))

/* A fact about a GPU queue. The first field is queue << 32 | key, where the key is a name. */
RECORD_TYPE(RECORD_QUEUE_INFO, 28, TRAIT_KEYED)
LAYOUT(queue_info_record, FIELD(uint, queue_and_key) FIELD(double, value))

/* What draws and dispatches run: a pipeline, a program or a kernel. A GPU zone points to it by the
 * argument "shader", whose value is the id. From `created_when` on, it tells of the first creation. */
RECORD_TYPE(RECORD_SHADER, 53, TRAIT_KEYED)
LAYOUT(shader_record,
       FIELD(name, id) FIELD(uint32, api) FIELD(name, kind)
       FIELD(name, given_name) FIELD(name, made_up_name) FIELD(name, hint)
       FIELD(name, stages) FIELD(name, entry_points) FIELD(name, stage_hashes)
       FIELD(name, specialization) FIELD(name, workgroup_size)
       FIELD(uint32, creations) FIELD(uint32, cache_misses) FIELD(uint, all_creations_ns)
       FIELD(uint, created_when) FIELD(uint32, created_tid) FIELD(uint, created_frame)
       FIELD(uint, first_creation_ns) FIELD(uint32, cache)) /* enum shader_cache */

/* Of these two, the last with the same first three fields holds. A value is a number. */
RECORD_TYPE(RECORD_SHADER_STATISTIC, 54, TRAIT_LASTING)
LAYOUT(shader_statistic_record,
       FIELD(name, shader) FIELD(name, part) FIELD(name, name) FIELD(value, value))
RECORD_TYPE(RECORD_SHADER_CODE, 55, TRAIT_LASTING)
LAYOUT(shader_code_record,
       FIELD(name, shader) FIELD(name, part) FIELD(name, format) FIELD(name, code))

/* Then the code, to the record's end. Its id is from the same range as names. */
RECORD_TYPE(RECORD_CODE, 56, TRAIT_LASTING)
LAYOUT(code_record, FIELD(name, id))

/* The recording was paused from `start_ticks` (0: from its start) until `end_ticks` (0: and still
 * is). Threads' records and frames in that time count for nothing, and none pairs across it. */
RECORD_TYPE(RECORD_PAUSE, 61, TRAIT_KEYED)
LAYOUT(pause_record, FIELD(uint, start_ticks) FIELD(uint, end_ticks))

/* ---- In STREAM_SHARED ---- */

/* RECORD_FRAME ends a frame of the named series and begins the next; the first begins with the
 * recording. The other two pair by name, and their series has gaps. A series' first record after a
 * pause states its number. */
RECORD_TYPE(RECORD_FRAME, 9, 0)
RECORD_TYPE(RECORD_FRAME_BEGIN, 29, 0)
RECORD_TYPE(RECORD_FRAME_END, 30, 0)
LAYOUT(frame_record,
       FIELD(name, name)
       ADDED(uint32, tid)    /* the thread that wrote the record */
       ADDED(uint, queue)    /* whose work the frame shows */
       IF_SET(uint, number)) /* of the frame that ends, or for a begin, begins; 0: the next */

RECORD_TYPE(RECORD_COUNTER, 10, 0)
LAYOUT(counter_record, FIELD(name, name) FIELD(name, unit) FIELD(int, value))

/* Stands for frame records of one series that a cut left out: see struct summary_tally. */
RECORD_TYPE(RECORD_FRAMES_LEFT_OUT, 51, 0)
LAYOUT(frames_left_out_record,
       FIELD(name, name) FIELD(uint, count) FIELD(uint, first_type) FIELD(uint, last_type))

/* What became of a frame's image: see enum display_outcome and enum display_source. The frame began
 * at the record of the frame before, whose time is `start_ticks`; 0: with the recording. */
RECORD_TYPE(RECORD_DISPLAY, 60, 0)
LAYOUT(display_record,
       FIELD(name, series) FIELD(uint, frame) FIELD(uint, start_ticks)
       FIELD(uint, start_ns)     /* a when, no later than that: for the index */
       FIELD(uint, end_ns)       /* a when: the last known of present, showing and replacement */
       FIELD(uint, on_screen_ns) /* until then */
       FIELD(uint, outcome) FIELD(uint, source) FIELD(name, mode)
       FIELD(uint, refresh_ns)   /* 0: unknown */
       FIELD(uint, has_variable_refresh))

/* ---- In STREAM_THREAD, about the innermost open zone ---- */

RECORD_TYPE(RECORD_ZONE_ARGUMENT, 11, 0)
LAYOUT(argument_record, FIELD(name, key) FIELD(value, value))

/* The zone handed that work to the GPU; or it ended because that work finished. */
RECORD_TYPE(RECORD_ZONE_SUBMITTED, 12, 0)
RECORD_TYPE(RECORD_ZONE_WAITED_FOR, 13, 0)
LAYOUT(zone_link_record, FIELD(uint, queue) FIELD(uint, submit))

/* Only attributes, and never ATTRIBUTE_TRACK or ATTRIBUTE_TIME. */
RECORD_TYPE(RECORD_ZONE_ATTRIBUTES, 32, 0)

/* ---- In STREAM_THREAD. Threads share no lock to write these: readers merge them by time ---- */

/* Then attributes. An instant without a track is on the thread, or on the fiber that it is in.
 * A slice's attributes hold a track, and the slices of a track nest. */
RECORD_TYPE(RECORD_INSTANT, 33, 0)
RECORD_TYPE(RECORD_SLICE_BEGIN, 34, TRAIT_PAIRED)
LAYOUT(site_event_record, FIELD(name, site))

/* Only attributes, which hold a track and add to those of its innermost slice. */
RECORD_TYPE(RECORD_SLICE_END, 35, TRAIT_PAIRED)

/* Then attributes, of which ATTRIBUTE_TEXT is the message. Severity runs from 0 (trace) through
 * debug, info, warning and error to 5 (fatal). */
RECORD_TYPE(RECORD_MESSAGE, 36, 0)
LAYOUT(message_record, FIELD(name, site) FIELD(uint, severity))

/* Then attributes, of which time and category matter. The value is VALUE_INT or a finite
 * VALUE_DOUBLE. It is one series with the RECORD_COUNTER of the same name. */
RECORD_TYPE(RECORD_COUNTER_VALUE, 37, 0)
LAYOUT(counter_value_record, FIELD(name, counter) FIELD(value, value))

/* From here on the stream's zones, and the records about them, are this fiber's. Fiber 0 returns
 * to the thread's own zones, which stayed open. May repeat the current fiber, with a new name. */
RECORD_TYPE(RECORD_FIBER, 38, TRAIT_PAIRED)
LAYOUT(fiber_record, FIELD(uint, fiber) FIELD(name, name) FIELD(name, group))

/* See enum lock_action. A lock's id is never reused. The name is its present one. */
RECORD_TYPE(RECORD_LOCK, 39, TRAIT_PAIRED)
LAYOUT(lock_record, FIELD(uint, action) FIELD(uint, lock) FIELD(name, name) FIELD(name, site))

/* See enum memory_action. */
RECORD_TYPE(RECORD_MEMORY, 40, TRAIT_PAIRED)
LAYOUT(memory_record,
       FIELD(uint, action) FIELD(name, pool) FIELD(uint, address) FIELD(uint, size))

/* Totals for the life of the thread, and of the whole process (0: unknown). */
RECORD_TYPE(RECORD_THREAD_TIME, 47, 0)
LAYOUT(thread_time_record,
       FIELD(uint, cpu_ns) FIELD(uint, sleeps) FIELD(uint, preemptions) ADDED(uint, process_cpu_ns))

/* ---- In STREAM_THREAD, about any thread of the host. A core of -1 is unknown, a pid of 0 is the
 * source's own, and a tid of 0 is idle or unknown ---- */

/* Then `frame_count` of sample_frame, innermost first. A hardware sample has one, an address. The
 * second type is for the kind "blocked" with the unit "ns", which lasts for its weight. */
RECORD_TYPE(RECORD_SAMPLE, 41, TRAIT_OBSERVED)
RECORD_TYPE(RECORD_BLOCKED_SAMPLE, 62, TRAIT_OBSERVED)
LAYOUT(sample_record,
       FIELD(uint, when) FIELD(uint32, pid) FIELD(uint32, tid) FIELD(int, core)
       FIELD(name, kind) /* such as "cpu" or "cache misses" */
       FIELD(name, unit) FIELD(uint, weight)
       FIELD(uint, frame_count)) /* to STACK_MAX_DEPTH */
LAYOUT(sample_frame,
       FIELD(name, function) FIELD(name, module) FIELD(name, file) FIELD(uint32, line)
       FIELD(uint, address))

/* One thread left the core, in that enum task_state, and another got it. */
RECORD_TYPE(RECORD_SWITCH, 42, TRAIT_OBSERVED)
LAYOUT(switch_record,
       FIELD(uint, when) FIELD(int, core) FIELD(uint32, from_pid) FIELD(uint32, from_tid)
       FIELD(uint, state) FIELD(uint32, to_pid) FIELD(uint32, to_tid))

RECORD_TYPE(RECORD_WAKEUP, 43, TRAIT_OBSERVED)
LAYOUT(wakeup_record,
       FIELD(uint, when) FIELD(int, core) FIELD(uint32, waker_pid) FIELD(uint32, waker_tid)
       FIELD(uint32, woken_pid) FIELD(uint32, woken_tid))

/* The busy share, from 0 to 1, since the last such record. Core -1 is all cores. */
RECORD_TYPE(RECORD_LOAD, 44, TRAIT_OBSERVED)
LAYOUT(load_record, FIELD(uint, when) FIELD(int, core) FIELD(double, busy))

/* The mean since the last such record. */
RECORD_TYPE(RECORD_POWER, 45, TRAIT_OBSERVED)
LAYOUT(power_record, FIELD(uint, when) FIELD(name, domain) FIELD(double, watts))

/* A sample of a GPU that the source's process uses, which covers the `length_ns` before `when`. A
 * double is NaN if it is not known. `throttling` is 0 if that is not known; else 1, with 2 for
 * power, 4 for heat, 8 for current and 16 for any other reason. */
RECORD_TYPE(RECORD_GPU_STATE, 58, TRAIT_OBSERVED)
LAYOUT(gpu_state_record,
       FIELD(uint, when) FIELD(uint, length_ns) FIELD(bytes, pci) FIELD(bytes, name)
       FIELD(uint, throttling) FIELD(bytes, other_process)
       FIELD(double, clock_mhz) FIELD(double, max_clock_mhz) FIELD(double, memory_clock_mhz)
       FIELD(double, power_watts) FIELD(double, power_limit_watts)
       FIELD(double, temperature_celsius)
       FIELD(double, memory_bytes) FIELD(double, total_memory_bytes)
       FIELD(double, own_memory_bytes) FIELD(double, evicted_bytes)
       FIELD(double, busy_share) FIELD(double, own_share) FIELD(double, others_share))

/* ---- In STREAM_QUEUE. A queue has a clock of its own, and an id unique in the source ---- */

/* Comes first, and again when the name changes. See enum gpu_api. */
RECORD_TYPE(RECORD_QUEUE, 14, 0)
LAYOUT(queue_record,
       FIELD(uint, id) FIELD(uint, api) FIELD(name, name) FIELD(name, device) FIELD(name, driver)
       FIELD(double, period_ns) FIELD(uint, valid_bits)
       IF_SET(name, pci)) /* the device's address, as in "0000:03:00.0" */

/* As RECORD_HOST_CLOCK, for a reading of the queue's clock. */
RECORD_TYPE(RECORD_QUEUE_CLOCK, 15, 0)
LAYOUT(queue_clock_record,
       FIELD(uint, device_ticks) FIELD(uint, earliest_ns) FIELD(uint, width_ns))

/* Then `marks_size` bytes of marks: see format/marks.h. Its time is the entry to the submit. Ids
 * rise from 1. With id 0 the marks lie between submits and take no stamp or value. */
RECORD_TYPE(RECORD_QUEUE_SUBMIT, 16, 0)
LAYOUT(queue_submit_record, FIELD(uint, submit) FIELD(uint32, tid) FIELD(uint, marks_size))

/* Then the stamps and values: see results_get(). With an enum loss_cause there are none. Its time
 * is when the work was first known to be complete. Submits may finish in any order. */
RECORD_TYPE(RECORD_QUEUE_RESULTS, 17, 0)
LAYOUT(queue_results_record, FIELD(uint, submit) FIELD(uint, cause))

/* The results of `count` submits in a row, which have `stamps_each` stamps (1 to 4) and no values.
 * Then all their stamps, each an int step from the one before: see format/results_run.h. */
RECORD_TYPE(RECORD_QUEUE_RESULTS_RUN, 52, 0)
LAYOUT(queue_results_run_record,
       FIELD(uint, first_submit) FIELD(uint, count) FIELD(uint, stamps_each))

/* In a cut, RECORD_QUEUE_RESULTS ends with one of these for each stamp: its time on the source's
 * CLOCK_MONOTONIC as the uncut trace gave it. An error of -1 marks an impossible stamp. */
LAYOUT(fitted_stamp, FIELD(int, ns) FIELD(int, error_ns))

/* The submit waited for the other. Comes between that submit and its results. */
RECORD_TYPE(RECORD_QUEUE_DEPENDENCY, 18, 0)
LAYOUT(queue_dependency_record,
       FIELD(uint, submit) FIELD(uint, other_queue) FIELD(uint, other_submit))

/* An argument of the first zone that the submit begins. Comes between it and its results. */
RECORD_TYPE(RECORD_QUEUE_ARGUMENT, 31, 0)
LAYOUT(queue_argument_record, FIELD(uint, submit) FIELD(name, key) FIELD(double, value))

/* Of a queue that holds commands back, as OpenGL's do: a call began that hands all earlier submits
 * to the GPU. No fields. */
RECORD_TYPE(RECORD_QUEUE_FLUSH, 48, 0)

/* How many zones were enqueued whose submits are yet to be written. If the stream ends here, so
 * many never finished. */
RECORD_TYPE(RECORD_QUEUE_UNWRITTEN, 50, 0)
LAYOUT(queue_unwritten_record, FIELD(uint, count))

/* ---- Notes: in a STREAM_DEFINITIONS numbered NOTES_STREAM, which only the command writes ---- */

/* The source died, and all that its pool held is in this file. No fields. */
RECORD_TYPE(RECORD_RECOVERED, 19, 0)

/* Damaged places that a copy left out. Its block has source 0. */
RECORD_TYPE(RECORD_DAMAGE, 20, 0)
LAYOUT(damage_record, FIELD(uint, count))

/* What to add to a source's times. Its block has source 0, and the last for a source holds. */
RECORD_TYPE(RECORD_SHIFT, 46, 0)
LAYOUT(shift_record, FIELD(fixed, source) FIELD(int, correction_ns) FIELD(uint, uncertainty_ns))

/* The filter that cut a source, which a reader applies again. Its block has source 0, and the last
 * for a source holds. Then `loss_count` of loss_record: the process's losses in the whole trace.
 * Outside the notes it has no fields, and stands where records were left out. */
RECORD_TYPE(RECORD_CUT, 49, 0)
LAYOUT(cut_record,
       FIELD(fixed, source)
       FIELD(int, from_ns) FIELD(int, to_ns)    /* INT64_MIN and INT64_MAX: no bound */
       FIELD(int, start_ns) FIELD(int, end_ns)  /* of the whole trace */
       FIELD(uint32, pid)                       /* that was chosen, or 0 */
       FIELD(bytes, pattern) FIELD(bytes, series) FIELD(uint, loss_count))

/* ---- Within a MARK_BEGIN: see format/marks.h ---- */

LAYOUT(mark_begin,
       FIELD(name, name) /* 0: the scope's usual one */
       FIELD(name, site)
       FIELD(uint32, tid) /* that recorded the command; 0: as the submit, and the time is unused */
       FIELD(fixed, ticks) FIELD(uint, argument_count))

/* ---- A block's summary: see format/summary.h. Then summary_tally, up to its checksum ---- */

LAYOUT(summary_fields,
       FIELD(uint, flags) FIELD(uint, types)          /* a bit per type: see summary_type_bit() */
       FIELD(uint, first_ticks) FIELD(uint, length_ticks)
       FIELD(uint, earliest_ns) FIELD(uint, latest_ns) /* of the times that records state; or 0 */
       FIELD(uint, zone_closes) FIELD(uint, zone_opens) /* edges whose other edge lies outside */
       FIELD(uint, outer_ticks)                       /* spent at the lowest level of nesting */
       FIELD(uint, lock_balance) FIELD(uint, slice_balance) /* hashes of begins, less of ends */
       FIELD(uint, first_submit) FIELD(uint, last_submit)
       FIELD(uint, first_mention) FIELD(uint, last_mention) /* submits that other records name */
       FIELD(int, pending_count) FIELD(int, pending_sum))   /* submits and ids, less results' */
LAYOUT(summary_tally,
       FIELD(uint32, type) FIELD(uint32, key) FIELD(uint32, count)
       FIELD(uint32, first_type) FIELD(uint32, last_type) /* of a series of frames */
       FIELD(uint32, closes))                             /* of a scope of marks; `count` opens */

/* ---- Attributes. A later one replaces an earlier of its type, except that flows, and arguments
 * with different keys, add up ---- */

ATTRIBUTE_TYPE(ATTRIBUTE_ARGUMENT, 0, SHAPE_ARGUMENT) /* a double may be NaN */
ATTRIBUTE_TYPE(ATTRIBUTE_NAME, 1, SHAPE_BYTES)        /* replaces the site's name; to NAME_MAX_SIZE */
ATTRIBUTE_TYPE(ATTRIBUTE_TEXT, 2, SHAPE_BYTES)        /* to TEXT_MAX_SIZE */
ATTRIBUTE_TYPE(ATTRIBUTE_COLOR, 3, SHAPE_NUMBER)
ATTRIBUTE_TYPE(ATTRIBUTE_CATEGORY, 4, SHAPE_NUMBER)   /* a name */
ATTRIBUTE_TYPE(ATTRIBUTE_FLOW, 5, SHAPE_NUMBER)       /* an arrow from the last event with this id */
ATTRIBUTE_TYPE(ATTRIBUTE_FLOW_END, 6, SHAPE_NUMBER)   /* the same, and the id is free again */
ATTRIBUTE_TYPE(ATTRIBUTE_TRACK, 7, SHAPE_NUMBER)      /* not 0 */
ATTRIBUTE_TYPE(ATTRIBUTE_TIME, 8, SHAPE_NUMBER)       /* a when; the record's time still gives order */
ATTRIBUTE_TYPE(ATTRIBUTE_CORE, 9, SHAPE_NUMBER)       /* at the begin or the instant */
ATTRIBUTE_TYPE(ATTRIBUTE_END_CORE, 10, SHAPE_NUMBER)
ATTRIBUTE_TYPE(ATTRIBUTE_STACK, 11, SHAPE_BYTES)      /* stack_address up to its end, innermost first */
LAYOUT(stack_address, FIELD(uint, address))

/* clang-format on */
#undef RECORD_TYPE
#undef LAYOUT
#undef ATTRIBUTE_TYPE
#undef FIELD
#undef ADDED
#undef IF_SET
