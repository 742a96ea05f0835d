/* Keeps the spans. */
#include "tests/oracle/subject/ledger.h"

struct ledger ledger;

void ledger_add(struct span span)
{
    unsigned index = ledger.span_count++;
    NEED(index < MAX_SPANS);
    ledger.spans[index] = span;
}

void ledger_note(unsigned roles, unsigned frame, const char *name, int64_t start_ns)
{
    ledger_add((struct span){roles, frame, name, start_ns, now_ns()});
}

void ledger_end_frame(unsigned frame, int64_t ns)
{
    ledger.frame_ends_ns[frame] = ns;
}

void ledger_note_work(int64_t cpu_ns, int64_t wall_ns)
{
    ledger.work_cpu_ns += cpu_ns;
    ledger.work_wall_ns += wall_ns;
}
