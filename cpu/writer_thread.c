/* The writer thread's loop, start and stop. */
#include "cpu/writer_thread.h"

#include "cpu/categories.h"
#include "cpu/hooks.h"
#include "cpu/notice.h"
#include "cpu/stream.h"
#include "cpu/thread_guard.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"
#include "os/process.h"
#include "os/threads.h"

static struct {
    bool running;
    os_thread thread;
    atomic_bool stopping;
} writer;

static void *writer_run(void *argument)
{
    thread_guard_set(true);
    os_thread_stop_preempting();
    int64_t exit_check_due_ns = 0;
    while (!writer.stopping) {
        const int64_t due_ns = writer_turn();
        if (trace_file_has_ended())
            categories_switch_off();
        session_exit_if_deserted(&exit_check_due_ns);
        streams_await_backlog(due_ns - os_monotonic_ns());
    }
    return argument;
}

void writer_thread_start(bool has_sink)
{
    writer.stopping = false;
    int error = (has_sink ? os_thread_start : os_hidden_thread_start)(
        &writer.thread, OS_THREAD_PREFIX "writer", writer_run, NULL);
    writer.running = !error;
    if (error)
        notice("no writer thread, so the program's threads write the trace: %s",
               os_error_text(error));
}

void writer_thread_stop(void)
{
    writer.stopping = true;
    streams_wake_writer();
    if (writer.running)
        os_thread_join(&writer.thread);
    writer.running = false;
}

void writer_thread_reset_in_child(void)
{
    writer.running = false;
}
