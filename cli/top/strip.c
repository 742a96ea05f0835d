/* Keeps a frame in each cell that it covers, so that slow frames leave no gaps. */
#include "cli/top/strip.h"

static int64_t number_at(const struct frame_strip *strip, int64_t ns)
{
    return most_of(ns - strip->origin_ns, 0) / strip->cell_ns;
}

bool strip_add(void *context, const struct frame_row *row)
{
    struct frame_strip *strip = context;
    /* It would dwarf the others. */
    if (row->is_start_up)
        return true;
    const int64_t last = number_at(strip, row->start_ns + row->duration_ns);
    for (int64_t number = most_of(number_at(strip, row->start_ns), last - STRIP_CELLS + 1);
         number <= last; number++) {
        struct strip_cell *cell = &strip->cells[number % STRIP_CELLS];
        if (cell->number < number ||
            (cell->number == number && cell->longest_ns <= row->duration_ns))
            *cell = (struct strip_cell){number, row->duration_ns, row->hitch};
    }
    return true;
}

struct strip_cell strip_between(const struct frame_strip *strip, int64_t from_ns, int64_t to_ns)
{
    struct strip_cell longest = {0};
    for (int64_t number = number_at(strip, from_ns);
         to_ns > strip->origin_ns && number <= number_at(strip, to_ns - 1); number++) {
        const struct strip_cell *cell = &strip->cells[number % STRIP_CELLS];
        if (cell->number == number && cell->longest_ns > longest.longest_ns)
            longest = *cell;
    }
    return longest;
}
