/* Finds a tree's mailboxes and pools, puts a request in each, and waits for the writers. */
#include "cli/record/capture.h"

#include "cli/record/drain/server.h"
#include "cli/record/recorders.h"
#include "format/capture.h"
#include "os/clocks.h"
#include "os/command/processes.h"
#include "os/wait.h"

#include <errno.h>

enum { PATIENCE_S = 20 };

#define START_PATIENCE_NS (2 * NS_PER_S)
#define SEARCH_GAP_NS NS_PER_S
#define POLL_GAP_NS (20 * NS_PER_MS)

struct capture {
    int pid;
    struct recorders found;
    int error;
    int64_t search_due_ns;
    uint64_t request; /* our last */
};

static void search(struct capture *capture, bool is_quiet)
{
    recorders_free(&capture->found);
    capture->found = (struct recorders){.is_quiet = is_quiet};
    capture->error = recorders_find_with_command(&capture->found, capture->pid);
    capture->search_due_ns = os_monotonic_ns() + SEARCH_GAP_NS;
}

struct capture *capture_open(int pid)
{
    struct capture *capture = allocated(calloc(1, sizeof *capture));
    capture->pid = pid;
    return capture;
}

void capture_close(struct capture *capture)
{
    if (capture)
        recorders_free(&capture->found);
    free(capture);
}

static bool is_served(const struct mailbox *mailbox)
{
    return !__atomic_load_n(&mailbox->is_closed, __ATOMIC_RELAXED) &&
           os_life_sign_shows(mailbox->server.words);
}

static unsigned mode_of(const struct recorder *recorder)
{
    return capture_mode_of(__atomic_load_n(&recorder->header->capture_state, __ATOMIC_RELAXED));
}

/* A mailbox speaks for all its recorders, so the pools are asked only where none is served. */
static enum capture_status status_of(const struct recorders *found)
{
    enum capture_status status = CAPTURE_IS_ABSENT;
    for (size_t i = 0; i < found->mailboxes.count && status != CAPTURE_IS_RUNNING; i++) {
        const struct mailbox *mailbox = found->mailboxes.items[i].mailbox;
        if (is_served(mailbox))
            status = mailbox_is_paused(mailbox, os_realtime_ns()) ? CAPTURE_IS_PAUSED
                                                                  : CAPTURE_IS_RUNNING;
    }
    const bool has_mailbox = status != CAPTURE_IS_ABSENT;
    for (size_t i = 0; !has_mailbox && i < found->all.count && status != CAPTURE_IS_RUNNING; i++) {
        const struct recorder *recorder = &found->all.items[i];
        if (recorder_is_recording(recorder))
            status = mode_of(recorder) == CAPTURE_PAUSED ? CAPTURE_IS_PAUSED : CAPTURE_IS_RUNNING;
    }
    return status;
}

enum capture_status capture_status(struct capture *capture)
{
    if (status_of(&capture->found) == CAPTURE_IS_ABSENT &&
        os_monotonic_ns() >= capture->search_due_ns)
        search(capture, true);
    return status_of(&capture->found);
}

static uint64_t latest_request(const struct recorders *found)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < found->mailboxes.count; i++)
        latest = capture_request_later(
            latest, capture_request_read(&found->mailboxes.items[i].mailbox->capture_request));
    for (size_t i = 0; i < found->all.count; i++)
        latest = capture_request_later(
            latest, capture_request_read(&found->all.items[i].header->capture_request));
    return latest;
}

static bool lacks_writer(const struct recorder *recorder)
{
    return __atomic_load_n(&recorder->header->lacks_writer, __ATOMIC_RELAXED);
}

/* A writer obeys a request before it serves a flush that was asked for after it. */
static bool writers_await(struct recorders *found)
{
    struct recorder *all = found->all.items;
    for (size_t i = 0; i < found->all.count; i++)
        recorder_ask(&all[i], &all[i].header->flush_requested);
    bool has_all = !found->unreachable;
    for (size_t i = 0; i < found->all.count; i++) {
        const enum reply reply = recorder_await(&all[i], &all[i].header->flush_served,
                                                lacks_writer(&all[i]) ? 0 : PATIENCE_S);
        const bool is_older = reply == REPLY_GIVEN && mode_of(&all[i]) == CAPTURE_UNASKED;
        if (reply == REPLY_NONE && lacks_writer(&all[i]))
            say("process %d has no writer thread to obey, as in a child of clone(), or of a "
                "program with its own malloc(); run the program under `gpuzone record`",
                all[i].pid);
        else if (reply == REPLY_NONE)
            say("process %d is stopped or does not answer; it obeys when it runs again",
                all[i].pid);
        else if (is_older)
            say("process %d records with an older gpuzone, which cannot pause", all[i].pid);
        has_all &= reply != REPLY_NONE && !is_older;
    }
    return has_all;
}

static bool has_any(const struct recorders *found)
{
    return found->all.count + found->mailboxes.count + found->unreachable > 0;
}

static void request_put(const struct recorders *found, uint64_t request)
{
    for (size_t i = 0; i < found->mailboxes.count; i++)
        capture_request_put(&found->mailboxes.items[i].mailbox->capture_request, request);
    for (size_t i = 0; i < found->all.count; i++)
        capture_request_put(&found->all.items[i].header->capture_request, request);
}

static bool ask(struct capture *capture, unsigned mode, int64_t for_ns)
{
    struct recorders *found = &capture->found;
    search(capture, true);
    /* A script may ask in the line after the one that starts the recording. */
    for (const int64_t limit_ns = os_monotonic_ns() + START_PATIENCE_NS;
         !has_any(found) && !capture->error && os_monotonic_ns() < limit_ns; search(capture, true))
        os_sleep_ns(POLL_GAP_NS);
    const int64_t end_ms = os_realtime_ns() / NS_PER_MS + for_ns / NS_PER_MS + 1;
    capture->request = capture_request_after(latest_request(found), mode,
                                             for_ns && end_ms <= CAPTURE_LAST_END_MS ? end_ms : 0);
    request_put(found, capture->request);
    /* A recorder that has begun since the search may have read the request before ours. */
    search(capture, false);
    request_put(found, capture->request);
    if (has_any(found))
        return writers_await(found);
    recorders_explain_none(capture->pid, capture->error);
    return false;
}

bool capture_pause(struct capture *capture)
{
    return ask(capture, CAPTURE_PAUSED, 0);
}

bool capture_resume(struct capture *capture, int64_t for_ns, const enum detail *detail)
{
    return ask(capture, detail ? CAPTURE_AT_DETAIL + *detail : CAPTURE_RUNNING, for_ns);
}

bool capture_await_end(struct capture *capture)
{
    const int64_t end_ns = capture_request_end_ns(capture->request);
    for (int64_t left_ns; (left_ns = end_ns - os_realtime_ns()) > 0;) {
        const bool is_replaced =
            capture_request_later(capture->request, latest_request(&capture->found)) !=
            capture->request;
        if (is_replaced || capture_status(capture) == CAPTURE_IS_ABSENT) {
            say("the capture was cut short: %s",
                is_replaced ? "a later request has replaced it" : "the recording has ended");
            return true;
        }
        os_sleep_ns(left_ns < POLL_GAP_NS ? left_ns : POLL_GAP_NS);
    }
    search(capture, false);
    return writers_await(&capture->found);
}

bool capture_of_record_is_paused(void)
{
    const struct mailbox *mailbox = pool_servers_mailbox();
    return mailbox && mailbox_is_paused(mailbox, os_realtime_ns());
}
