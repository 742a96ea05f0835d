/* The writer's thread. */
#include "cpu/writer_thread.h"

#include "cpu/definitions.h"
#include "cpu/notice.h"
#include "cpu/session.h"
#include "cpu/thread.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"

static struct {
    bool running;
    os_thread thread;
    os_event wake;
    atomic_bool stopping;
} writer;

static void *writer_run(void *argument)
{
    thread_guard_set(true);
    os_thread_stop_preempting();
    int64_t look_due_ns = 0;
    while (!writer.stopping) {
        const int64_t due_ns = writer_turn();
        if (trace_file_has_ended())
            definitions_note_early_end();
        session_exit_if_deserted(&look_due_ns);
        os_event_wait(&writer.wake, due_ns - os_monotonic_ns());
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
    writer_thread_wake();
    if (writer.running)
        os_thread_join(&writer.thread);
    writer.running = false;
}

void writer_thread_wake(void)
{
    os_event_signal(&writer.wake);
}

void writer_thread_reset_in_child(void)
{
    writer.running = false;
}
