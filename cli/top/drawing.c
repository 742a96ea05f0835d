/* Goes down the screen, and gives the table of work what is left. */
#include "cli/top/drawing.h"

#include "cli/common/messages.h"
#include "os/clocks.h"
#include "os/command/self.h"

#include <curses.h>
#include <string.h>
#include <wchar.h>

enum { PAIR_BAD = 1, PAIR_GOOD, SCALE_COLUMNS = 9, EIGHTHS = 8 };

void drawing_prepare(void)
{
    if (os_variable_or("NO_COLOR", NULL) || start_color() == ERR || use_default_colors() == ERR)
        return;
    init_pair(PAIR_BAD, COLOR_RED, -1);
    init_pair(PAIR_GOOD, COLOR_GREEN, -1);
}

/* A line of its own, cut at the edge. The last line is kept for the keys. */
static void put_at(int line, attr_t look, const char *text)
{
    char *harmless = plain_text(text);
    WINDOW *row = derwin(stdscr, 1, COLS, line, 0);
    if (row) {
        wbkgdset(row, ' ' | (look & A_REVERSE));
        werase(row);
        wattr_set(row, look & ~A_COLOR, (short)PAIR_NUMBER(look), NULL);
        waddstr(row, harmless);
        delwin(row);
    }
    free(harmless);
}

static void put(int *line, attr_t look, const char *text)
{
    if (text && *line < LINES - 1)
        put_at((*line)++, look, text);
}

static void put_wrapped(int *line, int most, const char *text)
{
    char *harmless = plain_text(text ? text : "");
    char *wrapped = wrapped_text(harmless, (size_t)most_of(COLS - 2, 1), 0);
    struct text_list lines = text_split(wrapped, "\n");
    for (size_t i = 0; i < (size_t)most && i < lines.count; i++)
        put(line, A_NORMAL, PATH_OF("  %s", lines.items[i]));
    text_list_free(&lines);
    free(wrapped);
    free(harmless);
}

static struct strip_cell cell_of_column(const struct top_picture *picture, int column, int count)
{
    const struct frame_strip *strip = &picture->strip;
    const int64_t cell_count = (picture->end_ns - strip->origin_ns - 1) / strip->cell_ns + 1;
    const int64_t first =
        picture->is_of_whole_run ? cell_count * column / count : cell_count - count + column;
    const int64_t end = picture->is_of_whole_run ? cell_count * (column + 1) / count : 0;
    return strip_between(strip, strip->origin_ns + first * strip->cell_ns,
                         strip->origin_ns + most_of(end, first + 1) * strip->cell_ns);
}

static void draw_strip(int *line, const struct top_picture *picture, int height)
{
    static const char *const blocks[] = {" ",      "\u2581", "\u2582", "\u2583", "\u2584",
                                         "\u2585", "\u2586", "\u2587", "\u2588"};
    const int count = (int)least_of(COLS - SCALE_COLUMNS, STRIP_CELLS);
    int64_t top_ns = 0;
    for (int column = 0; column < count; column++)
        top_ns = most_of(top_ns, cell_of_column(picture, column, count).longest_ns);
    if (!top_ns || *line + height >= LINES)
        return;
    mvprintw(*line, 0, "%*s", SCALE_COLUMNS - 1, time_text(top_ns).text);
    for (int column = 0; column < count; column++) {
        const struct strip_cell cell = cell_of_column(picture, column, count);
        const int64_t level = most_of(
            portion_of((int64_t)height * EIGHTHS, cell.longest_ns, top_ns), cell.longest_ns > 0);
        attr_set(A_NORMAL, cell.is_hitch ? PAIR_BAD : PAIR_GOOD, NULL);
        for (int64_t row = 0; row < height; row++)
            mvaddstr(*line + height - 1 - (int)row, SCALE_COLUMNS + column,
                     blocks[least_of(most_of(level - row * EIGHTHS, 0), EIGHTHS)]);
    }
    attr_set(A_NORMAL, 0, NULL);
    *line += height;
}

static void draw_heading(int *line, const struct top_picture *picture)
{
    const struct recording_status *status = &picture->status;
    put(line, A_REVERSE,
        PATH_OF("%s, %s %.0f s  %s  %s", standing_names[picture->standing],
                picture->is_of_whole_run ? "all" : "at",
                (double)(most_of(picture->end_ns, status->origin_ns) - status->origin_ns) /
                    NS_PER_S,
                picture->process ? picture->process : "", status->name));
    put(line, A_BOLD,
        picture->frames   ? picture->frames
        : picture->end_ns ? "No frames; --step makes them from a zone"
                          : "Nothing has been recorded yet");
}

static void draw_verdicts(int *line, const struct top_picture *picture, int reason_lines)
{
    put(line, A_NORMAL, picture->busy);
    for (size_t i = 0; i < picture->gpus.count; i++)
        put(line, A_NORMAL, picture->gpus.items[i]);
    for (size_t i = 0; i < picture->losses.count && i <= (size_t)LINES / 8; i++)
        put(line, COLOR_PAIR(PAIR_BAD), picture->losses.items[i]);
    if (picture->cause) {
        put(line, A_BOLD, picture->cause);
        put_wrapped(line, reason_lines, picture->reason);
    }
    if (picture->hitch) {
        put(line, A_BOLD,
            PATH_OF("Hitch at %.1f s: %s",
                    (double)(picture->hitch_ns - picture->status.origin_ns) / NS_PER_S,
                    picture->hitch));
        put_wrapped(line, reason_lines, picture->hitch_reason);
    }
}

void picture_draw(const struct top_picture *picture)
{
    int line = 0;
    erase();
    draw_heading(&line, picture);
    draw_strip(&line, picture, (int)least_of(most_of(LINES / 6, 1), 8));
    draw_verdicts(&line, picture, (int)most_of((LINES - 12) / 4, 0));
    if (picture->work.count)
        put(&line, A_REVERSE, picture->work_heading);
    for (size_t i = 0; i < picture->work.count; i++)
        put(&line, A_NORMAL, picture->work.items[i]);
    const char *keys = !picture->status.pid                   ? "q quit"
                       : picture->standing == STANDING_PAUSED ? "q quit  p resume"
                                                              : "q quit  p pause";
    put_at(LINES - 1, A_DIM, PATH_OF("%s  %s", keys, picture->message ? picture->message : ""));
    refresh();
}
