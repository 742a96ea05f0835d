/* All recordings of one name share an index tree. Each window takes a small copy of its top under
 * the lock, and does the rest of its work outside it. */
#include "cli/input/recording.h"

#include "cli/common/messages.h"
#include "cli/input/jsonl/lines.h"
#include "cli/input/step_marks.h"
#include "cli/input/trace_files.h"
#include "os/clocks.h"
#include "os/command/processes.h"
#include "os/locks.h"
#include "trace/window/seeker.h"
#include "trace/window/tree.h"
#include "trace/window/view.h"

/* A process that is stopped or paused, or a queue that hangs, holds `settled_ns` back only so far.
 */
#define LONGEST_UNSETTLED_NS INT64_C(3000000000)

/* A writer adds a clock sample every second. After this long, it has nothing more for now. */
#define SILENCE_NS INT64_C(2000000000)

/* Only so soon after the start can a process show up that began before the others. */
#define OPENING_NS INT64_C(1000000000)

/* A new fit of the clock moves a start by less than this, which is no news. */
#define REFIT_NS INT64_C(10000)

/* While it is live, a window goes without the threads that ended this long before it. Else a
 * program that starts threads without end would make each reading slower than the last. */
#define THREAD_MEMORY_NS INT64_C(2000000000)

/* Making an index anew takes a reading of every summary. */
#define RETRY_NS INT64_C(1000000000)

/* The files, until a rotation or the final join replaces them, and their index. */
struct edition {
    unsigned users;
    struct trace_files *files;
    struct index_tree *tree; /* NULL for JSON Lines */
    struct index_progress progress;
    struct input_extent extent; /* not renewed in the middle of a recording: `progress` is */

    os_mutex steps_lock; /* taken before the other, since finding steps takes a reading */
    struct step_marks steps;
};

struct shared_recording {
    os_mutex lock; /* for all of this, and the editions but for their steps */
    unsigned users;
    char *name;
    const struct filter *filter;
    struct time_range chosen; /* by --frames */
    struct edition *edition;
    struct recording_status status;
    int64_t changed_ns; /* when a refresh last found something new */
    int64_t retry_ns;   /* when to replace an index that has failed, as on a full disk; or 0 */
    uint32_t repeated_pids;
    struct map warnings;
};

struct open_recording {
    struct shared_recording *shared;
    struct edition *edition;
    struct recording_status status;
    const atomic_bool *is_cancelled;
    struct trace_index index; /* of recording_index() */
};

static void warn_once(void *context, const char *message)
{
    struct shared_recording *shared = context;
    if (map_find_named(&shared->warnings, 0, message))
        return;
    allocated(map_get_named(&shared->warnings, 0, message, sizeof(struct map_entry)));
    say("warning: %s: %s", shared->name, message);
}

static struct edition *edition_create(struct shared_recording *shared, struct trace_files *files)
{
    struct edition *edition = allocated(calloc(1, sizeof *edition));
    edition->users = 1;
    edition->files = files;
    os_mutex_init(&edition->steps_lock);
    if (!files->lines_path)
        edition->tree = allocated(index_tree_create(&files->parts, warn_once, shared));
    return edition;
}

static void edition_release(struct edition *edition)
{
    if (!edition || --edition->users)
        return;
    step_marks_clear(&edition->steps);
    index_tree_destroy(edition->tree);
    trace_files_close(edition->files);
    free(edition);
}

/* ---- Inputs ---- */

/* What an edition holds at one moment, for use outside the lock. */
struct holdings {
    struct trace_index index; /* it has no trace where there can be no index */
    struct trace_parts parts;
};

static void explain(const struct open_recording *recording, const struct trace_error *error)
{
    if (error->message[0])
        say("%s: %s", recording->shared->name, error->message);
}

/* With the lock. If the index fails, a whole reading says why. */
static struct holdings holdings_take(const struct open_recording *recording, int64_t from_ns)
{
    const int64_t since_ns =
        recording->status.is_live ? most_of(from_ns, 0) - THREAD_MEMORY_NS : INT64_MIN;
    const struct edition *edition = recording->edition;
    struct holdings holdings = {0};
    allocated(trace_parts_borrow(&holdings.parts, &edition->files->parts) ? &holdings : NULL);
    if (edition->tree && index_tree_is_summarized(edition->tree))
        index_tree_open(edition->tree, since_ns, &holdings.index, &(struct trace_error){0});
    if (holdings.index.trace) {
        holdings.index.trace->errors.is_cancelled = recording->is_cancelled;
        holdings.index.trace->errors.warn = NULL;
    }
    return holdings;
}

static struct holdings holdings_now(const struct open_recording *recording, int64_t from_ns)
{
    os_lock(&recording->shared->lock);
    const struct holdings holdings = holdings_take(recording, from_ns);
    os_unlock(&recording->shared->lock);
    return holdings;
}

/* Takes the holdings, and a copy that was made of them; without one, all of them are read. */
static struct input *input_of(const struct open_recording *recording, struct holdings *holdings,
                              struct trace *copy, struct input_window window)
{
    const char *lines_path = recording->edition->files->lines_path;
    struct trace_error error = {""};
    view_index_close(&holdings->index);
    window.name = recording->shared->name;
    window.trace = copy;
    if (lines_path)
        window.lines =
            json_lines_open(lines_path, recording->is_cancelled,
                            window.wants_only_extent ? warn_once : NULL, recording->shared, &error);
    else if (!copy)
        window.trace =
            trace_open_parts(&holdings->parts, recording->is_cancelled, NULL, NULL, &error);
    trace_parts_close(&holdings->parts);
    explain(recording, &error);
    return window.trace || window.lines ? input_of_window(&window, recording->shared->filter)
                                        : NULL;
}

/* The times that the filter leaves of a stretch. */
static struct time_range narrowed(const struct shared_recording *shared, int64_t origin_ns,
                                  struct time_range range)
{
    const struct filter *filter = shared->filter;
    range.from_ns = most_of(range.from_ns, shared->chosen.from_ns);
    range.to_ns = least_of(range.to_ns, shared->chosen.to_ns);
    if (filter->from_ns)
        range.from_ns = most_of(range.from_ns, origin_ns + (int64_t)filter->from_ns);
    if (filter->to_ns)
        range.to_ns = least_of(range.to_ns, origin_ns + (int64_t)filter->to_ns);
    return range;
}

static struct input_window window_of(const struct open_recording *recording, int64_t from_ns,
                                     int64_t to_ns)
{
    const int64_t origin_ns = recording->status.origin_ns;
    return (struct input_window){
        .origin_ns = origin_ns,
        .range = narrowed(recording->shared, origin_ns, (struct time_range){from_ns, to_ns})};
}

/* Reads `needed`, which holds the window. */
static struct input *seek(const struct open_recording *recording, struct input_window window,
                          struct time_range needed, bool wants_allocations)
{
    struct holdings holdings = holdings_now(recording, needed.from_ns);
    holdings.index.omits_allocations = !wants_allocations;
    struct trace *copy = index_is_worth_seeking(&holdings.index)
                             ? index_window(&holdings.index, needed.from_ns,
                                            most_of(needed.from_ns, needed.to_ns), 0)
                             : NULL;
    return input_of(recording, &holdings, copy, window);
}

/* With the lock of the steps. */
static bool count_new_steps(const struct open_recording *recording)
{
    struct step_marks *marks = &recording->edition->steps;
    const int64_t to_ns = recording->status.is_live ? recording->status.settled_ns : INT64_MAX;
    if (to_ns <= marks->known_ns)
        return true;
    const struct step_plan plan = step_marks_plan_news(marks, to_ns);
    struct input *input = seek(recording, (struct input_window){.steps = plan}, plan.range, false);
    free(plan.starts.items);
    if (!input)
        return false;
    step_marks_add(marks, input_steps(input));
    input_close(input);
    return true;
}

static struct input *open_window(const struct open_recording *recording, struct input_window window,
                                 bool wants_allocations)
{
    struct edition *edition = recording->edition;
    if (!recording->shared->filter->step)
        return seek(recording, window, window.range, wants_allocations);
    os_lock(&edition->steps_lock);
    const bool is_counted = count_new_steps(recording);
    window.steps = step_marks_plan(&edition->steps, window.range, recording->status.is_live);
    os_unlock(&edition->steps_lock);
    struct input *input =
        is_counted ? seek(recording, window, window.steps.range, wants_allocations) : NULL;
    free(window.steps.starts.items);
    return input;
}

struct input *recording_window(struct open_recording *recording, int64_t from_ns, int64_t to_ns)
{
    return open_window(recording, window_of(recording, from_ns, to_ns), false);
}

struct input *recording_window_with_allocations(struct open_recording *recording, int64_t from_ns,
                                                int64_t to_ns)
{
    return open_window(recording, window_of(recording, from_ns, to_ns), true);
}

struct input *recording_frames(struct open_recording *recording, int64_t from_ns)
{
    if (recording->shared->filter->step)
        return recording_window(recording, from_ns, INT64_MAX);
    struct holdings holdings = holdings_now(recording, INT64_MAX);
    return input_of(recording, &holdings,
                    holdings.index.trace ? index_frames(&holdings.index, from_ns) : NULL,
                    window_of(recording, from_ns, INT64_MAX));
}

static void index_close(struct open_recording *recording)
{
    view_index_close(&recording->index);
    recording->index.trace = NULL;
}

struct trace_index *recording_index(struct open_recording *recording, int64_t from_ns)
{
    index_close(recording);
    if (recording->shared->filter->step)
        return NULL;
    struct holdings holdings = holdings_now(recording, from_ns);
    trace_parts_close(&holdings.parts);
    recording->index = holdings.index;
    return recording->index.trace ? &recording->index : NULL;
}

struct input *recording_input_of(struct open_recording *recording, struct trace *copy,
                                 int64_t from_ns, int64_t to_ns)
{
    return input_of(recording, &(struct holdings){0}, copy, window_of(recording, from_ns, to_ns));
}

/* ---- Refreshing, with the lock ---- */

static bool find_extent(struct shared_recording *shared, struct edition *edition)
{
    const struct open_recording own = {shared, .edition = edition};
    struct holdings holdings = holdings_take(&own, INT64_MIN);
    struct trace *outline =
        holdings.index.trace ? index_outline(&holdings.index, INT64_MIN, INT64_MIN) : NULL;
    struct input *input =
        input_of(&own, &holdings, outline, (struct input_window){.wants_only_extent = true});
    if (!input)
        return false;
    edition->extent = input_extent(input);
    input_close(input);
    return true;
}

/* `record` stands for all its processes, unless it has been killed. */
static int pid_to_ask(const struct edition *edition)
{
    const struct trace_files *files = edition->files;
    struct os_process_state command;
    if (files->note.folder && os_process_read(files->note.pid, &command) && !command.is_zombie)
        return files->note.pid;
    return files->pid ? files->pid : (int)edition->progress.live_pid;
}

static void status_update(struct shared_recording *shared)
{
    const struct edition *edition = shared->edition;
    const struct index_progress *progress = &edition->progress;
    const struct input_extent *extent = &edition->extent;
    struct recording_status *status = &shared->status;
    const bool is_live = trace_files_may_grow(edition->files);
    status->revision += is_live != status->is_live;
    status->is_live = is_live;
    status->was_live |= is_live;
    status->has_crashed = is_live ? progress->has_crashed : extent->has_crashed;
    status->pid = is_live ? pid_to_ask(edition) : 0;
    if (!extent->has_processes)
        return;
    if (!status->end_ns || extent->start_ns < status->origin_ns - REFIT_NS)
        status->origin_ns = extent->start_ns;
    const struct time_range held = narrowed(
        shared, status->origin_ns,
        (struct time_range){
            most_of(extent->start_ns, extent->held.from_ns),
            least_of(most_of(extent->end_ns, is_live ? progress->end_ns : 0), extent->held.to_ns)});
    if (!status->end_ns || !status->was_live || llabs(held.from_ns - status->start_ns) > REFIT_NS)
        status->start_ns = held.from_ns;
    status->end_ns = most_of(status->start_ns, held.to_ns);
    status->whole_ns = least_of(most_of(status->start_ns, extent->whole_ns), status->end_ns);
    const bool is_silent = os_monotonic_ns() - shared->changed_ns > SILENCE_NS;
    status->revision += is_live && is_silent && status->settled_ns < status->end_ns;
    const int64_t settled_ns = is_live && !is_silent
                                   ? most_of(least_of(progress->settled_ns, status->end_ns),
                                             status->end_ns - LONGEST_UNSETTLED_NS)
                                   : status->end_ns;
    status->settled_ns = most_of(status->settled_ns, most_of(status->start_ns, settled_ns));
}

static bool take_news(struct shared_recording *shared, bool is_first)
{
    struct edition *edition = shared->edition;
    struct trace_error error;
    const struct index_progress before = edition->progress;
    if (edition->tree && !index_tree_extend(edition->tree, &error)) {
        say("%s: %s", shared->name, error.message);
        shared->retry_ns = shared->retry_ns ? shared->retry_ns : os_monotonic_ns() + RETRY_NS;
        return false;
    }
    if (edition->tree)
        edition->progress = index_tree_progress(edition->tree);
    shared->status.numbering += edition->progress.repeated_pids != shared->repeated_pids;
    shared->repeated_pids = edition->progress.repeated_pids;
    const bool is_new = is_first || edition->progress.revision != before.revision;
    const struct input_extent *extent = &edition->extent;
    const bool may_start_earlier = extent->end_ns - extent->start_ns < OPENING_NS;
    if ((is_first || (is_new && may_start_earlier) || !trace_files_may_grow(edition->files)) &&
        !find_extent(shared, edition))
        return false;
    if (is_new) {
        shared->status.revision++;
        shared->changed_ns = os_monotonic_ns();
    }
    status_update(shared);
    return true;
}

static bool shared_refresh(struct shared_recording *shared)
{
    if (!shared->status.is_live)
        return true;
    struct trace_files *successor = trace_files_refresh(shared->edition->files);
    if (!successor && shared->retry_ns && os_monotonic_ns() >= shared->retry_ns)
        successor = trace_files_open_again(shared->edition->files);
    if (successor) {
        shared->retry_ns = 0;
        shared->status.numbering += shared->filter->step != NULL;
        edition_release(shared->edition);
        shared->edition = edition_create(shared, successor);
    }
    return take_news(shared, successor);
}

static void catch_up(struct open_recording *recording)
{
    struct shared_recording *shared = recording->shared;
    shared->edition->users++;
    edition_release(recording->edition);
    recording->edition = shared->edition;
    recording->status = shared->status;
}

/* ---- Recordings ---- */

bool recording_refresh(struct open_recording *recording)
{
    index_close(recording);
    os_lock(&recording->shared->lock);
    const bool is_whole = shared_refresh(recording->shared);
    catch_up(recording);
    os_unlock(&recording->shared->lock);
    return is_whole;
}

void recording_rest(struct open_recording *recording)
{
    index_close(recording);
    os_lock(&recording->shared->lock);
    edition_release(recording->edition);
    os_unlock(&recording->shared->lock);
    recording->edition = NULL;
}

static struct open_recording *recording_of(struct shared_recording *shared)
{
    struct open_recording *recording = allocated(calloc(1, sizeof *recording));
    recording->shared = shared;
    os_lock(&shared->lock);
    shared->users++;
    catch_up(recording);
    os_unlock(&shared->lock);
    return recording;
}

/* Refuses a filter as the other commands do, but lets a live recording come to fit it. */
static bool check_filter(struct open_recording *recording)
{
    struct shared_recording *shared = recording->shared;
    const struct filter *filter = shared->filter;
    if (!filter->first_frame &&
        (recording->status.is_live || (filter_keeps_all(filter) && !filter->series)))
        return true;
    struct input *input = input_open_files(recording->edition->files, filter);
    if (!input)
        return false;
    if (filter->first_frame)
        shared->chosen =
            (struct time_range){input_selection(input)->from_ns, input_selection(input)->to_ns};
    input_close(input);
    shared->status.settled_ns = 0;
    status_update(shared);
    recording->status = shared->status;
    return true;
}

struct open_recording *recording_open(const char *name, const struct filter *filter)
{
    struct trace_files *files = trace_files_follow(name);
    if (!files)
        return NULL;
    struct shared_recording *shared = allocated(calloc(1, sizeof *shared));
    os_mutex_init(&shared->lock);
    shared->name = text_format("%s", files->name);
    shared->status.name = path_name(shared->name);
    shared->filter = filter;
    shared->chosen = (struct time_range){INT64_MIN, INT64_MAX};
    shared->edition = edition_create(shared, files);
    const bool is_usable = take_news(shared, true);
    struct open_recording *recording = recording_of(shared);
    if (is_usable && check_filter(recording))
        return recording;
    recording_close(recording);
    return NULL;
}

struct open_recording *recording_open_again(const struct open_recording *recording)
{
    return recording_of(recording->shared);
}

void recording_close(struct open_recording *recording)
{
    if (!recording)
        return;
    struct shared_recording *shared = recording->shared;
    index_close(recording);
    os_lock(&shared->lock);
    edition_release(recording->edition);
    const bool was_last = --shared->users == 0;
    os_unlock(&shared->lock);
    free(recording);
    if (!was_last)
        return;
    edition_release(shared->edition);
    map_clear(&shared->warnings);
    free(shared->name);
    free(shared);
}

struct recording_status recording_status(const struct open_recording *recording)
{
    return recording->status;
}

void recording_cancel_by(struct open_recording *recording, const atomic_bool *is_cancelled)
{
    recording->is_cancelled = is_cancelled;
}
