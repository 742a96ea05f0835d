/* Draws a window from the best source that is quick enough: the records themselves, the pyramid, or
 * while that is being made, the index. */
#include "cli/view/timeline/answers.h"

#include "cli/view/timeline/pyramid.h"
#include "cli/view/timeline/writing.h"

/* More are gathered than written, since some rows may be left out. */
enum { MOST_GATHERED_BARS = 250000, MOST_WRITTEN_BARS = 60000 };
enum { USUAL_COLUMNS = 2000, MOST_COLUMNS = 1 << 30, MOST_ROWS = 2000 };

/* The pyramid of a small trace is worth a short wait, which spares the user a rough picture. */
enum { PATIENCE_NS = 1000000000, SMALL_BYTES = 2 << 20 };

struct picture {
    const struct question *question;
    struct drawing drawing;
    struct timeline_options options;
};

/* Takes over the input, which may be NULL for one that failed. */
static bool draw_input(struct picture *picture, struct input *input, enum window_form form)
{
    if (!input)
        return false;
    const bool whole = drawing_read(&picture->drawing, input, form);
    input_close(input);
    return whole;
}

static bool draw_pyramid(struct picture *picture, enum window_form form, bool so_far,
                         int64_t *covered_ns)
{
    struct timeline_pyramid *pyramid = picture->question->pyramid;
    struct pyramid_result result;
    picture->drawing.legend = pyramid_legend(pyramid);
    const bool whole = pyramid_draw(pyramid, form, so_far, &picture->drawing, &result);
    picture->options.coarsest_ns = result.coarsest_ns;
    *covered_ns = result.covered_ns;
    return whole;
}

/* What the pyramid does not have yet: all that ends from `covered_ns` on. That includes the zones
 * that are still open, which may reach back into any window. */
static bool draw_rest(struct picture *picture, int64_t covered_ns, bool can_seek)
{
    struct open_recording *recording = picture->question->recording;
    struct time_range range = picture->drawing.range;
    if (covered_ns == INT64_MAX)
        return true;
    if (covered_ns > range.from_ns)
        range = (struct time_range){covered_ns - 1, most_of(range.to_ns, covered_ns + 1)};
    picture->drawing.ends.from_ns = covered_ns;
    picture->drawing.has_arrows = false;
    if (!can_seek)
        return draw_input(picture, recording_window(recording, range.from_ns, range.to_ns),
                          WINDOW_WHOLE);
    enum window_form form;
    struct input *input =
        covered_ns > INT64_MIN ? window_open(recording, range, WINDOW_RECORD_BYTES, &form) : NULL;
    if (!input) {
        form = WINDOW_ROUGH;
        input = window_open_rough(recording, range, picture->drawing.sketch.resolution_ns);
    }
    picture->options.is_rough = form == WINDOW_ROUGH;
    return !input || draw_input(picture, input, form);
}

static bool draw_without_index(struct picture *picture)
{
    const struct question *question = picture->question;
    const struct time_range range = picture->drawing.range;
    const struct pyramid_status status = pyramid_await(question->pyramid, PATIENCE_NS);
    /* Rows for which the pyramid has no room can only be read again, however long that takes. */
    if ((status.covered_ns > INT64_MIN && status.is_light) ||
        legend_dropped_rows(pyramid_legend(question->pyramid)))
        return draw_input(picture,
                          recording_window(question->recording, range.from_ns, range.to_ns),
                          WINDOW_WHOLE);
    int64_t covered_ns;
    if (!draw_pyramid(picture, WINDOW_WHOLE, true, &covered_ns))
        return false;
    picture->options.is_rough = covered_ns == INT64_MIN;
    return picture->options.is_rough || draw_rest(picture, covered_ns, false);
}

static bool draw(struct picture *picture)
{
    const struct question *question = picture->question;
    const uint64_t bytes = window_seekable_bytes(question->recording);
    if (!bytes)
        return draw_without_index(picture);
    enum window_form form;
    struct input *input =
        window_open(question->recording, picture->drawing.range, WINDOW_RECORD_BYTES, &form);
    if (input && form == WINDOW_WHOLE)
        return draw_input(picture, input, form);
    if (atomic_load(question->is_cancelled) && !input)
        return false;

    int64_t covered_ns;
    pyramid_await(question->pyramid, bytes < SMALL_BYTES ? PATIENCE_NS : 0);
    const bool whole = draw_pyramid(picture, input ? form : WINDOW_WHOLE, false, &covered_ns);
    if (!input)
        return whole && draw_rest(picture, covered_ns, true);
    picture->options.is_rough = covered_ns < picture->drawing.range.to_ns;
    return draw_input(picture, input, form) && whole;
}

bool answer_timeline(const struct question *question, struct page_writer *page)
{
    struct time_range range;
    int64_t columns = USUAL_COLUMNS, rows = USUAL_ROW_COUNT, first = 0;
    if (!question_range(question, &range) ||
        !question_number(question, "columns", 1, MOST_COLUMNS, &columns) ||
        !question_number(question, "rows", 1, MOST_ROWS, &rows) ||
        !question_number(question, "first", 0, INT32_MAX, &first))
        return false;
    range.to_ns = most_of(range.to_ns, range.from_ns + 1);

    struct legend legend = LEGEND_INIT;
    struct picture picture = {question,
                              drawing_of(&legend, range, MOST_GATHERED_BARS),
                              {recording_status(question->recording).origin_ns, MOST_WRITTEN_BARS,
                               (size_t)rows, (size_t)first,
                               .pinned_row = question_text(question, "only")}};
    picture.drawing.has_arrows = true;
    sketch_set_resolution(&picture.drawing.sketch, (range.to_ns - range.from_ns) / columns);
    const bool whole = draw(&picture);
    if (whole)
        timeline_write_drawing(page, &picture.drawing, &picture.options);
    drawing_free(&picture.drawing);
    legend_free(&legend);
    return whole;
}
