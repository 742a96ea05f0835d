/* A tile is a row of lanes. Each has a head, by which a reading can pass over it, and then its
 * bars.
 */
#include "cli/view/timeline/tiles.h"

#include "format/fields.h"
#include "os/command/files.h"

enum { MOST_BAR_BYTES = 7 * VARINT_MAX };

struct lane_head {
    uint32_t row, size;
    uint16_t lane, form;
    uint32_t unused;
    struct time_range range;
};

void tile_file_close(struct tile_file *file)
{
    if (file->file)
        fclose(file->file);
    free(file->bytes.items);
    *file = (struct tile_file){0};
}

static uint8_t *put_bar(uint8_t *out, enum lane_form form, int64_t last_ns, const struct bar *bar)
{
    out = put_uint(out, (uint64_t)(bar->start_ns - last_ns));
    out = put_uint(put_uint(out, (uint64_t)(bar->end_ns - bar->start_ns)), bar->count);
    if (form == LANE_VALUES) {
        out = put_double(out, bar->last);
        return bar->count == 1 ? out : put_double(put_double(out, bar->least), bar->most);
    }
    out = put_uint(out, bar->label);
    return bar->count == 1 ? put_int(out, bar->figure)
                           : put_int(put_int(out, bar->busy_ns), bar->longest_ns);
}

static struct bar get_bar(struct fields *in, enum lane_form form, int64_t last_ns)
{
    const int64_t start_ns = last_ns + (int64_t)get_uint(in);
    struct bar bar = bar_of(start_ns, start_ns + (int64_t)get_uint(in), 0, 0);
    bar.count = (uint32_t)get_uint(in);
    if (form == LANE_VALUES) {
        bar.last = get_double(in);
        bar.least = bar.count == 1 ? bar.last : get_double(in);
        bar.most = bar.count == 1 ? bar.last : get_double(in);
        return bar;
    }
    bar.label = (uint32_t)get_uint(in);
    if (bar.count == 1) {
        bar.figure = get_int(in);
    } else {
        bar.busy_ns = get_int(in);
        bar.longest_ns = get_int(in);
    }
    return bar;
}

static void put_lane(struct tile_file *file, struct lane_head head, const struct sketch_lane *lane,
                     struct tile *tile)
{
    if (!array_reserve(&file->bytes, sizeof head + lane->bars.count * MOST_BAR_BYTES))
        out_of_memory();
    uint8_t *const start = file->bytes.items + file->bytes.count + sizeof head, *out = start;
    int64_t last_ns = lane->bars.items->start_ns;
    head.range = (struct time_range){last_ns, last_ns};
    for (ARRAY_EACH(bar, lane->bars)) {
        out = put_bar(out, lane->form, last_ns, bar);
        last_ns = bar->start_ns;
        head.range.to_ns = most_of(head.range.to_ns, bar->end_ns);
    }
    head.size = (uint32_t)(out - start);
    memcpy(start - sizeof head, &head, sizeof head);
    file->bytes.count += sizeof head + head.size;
    tile->range.from_ns = least_of(tile->range.from_ns, head.range.from_ns);
    tile->range.to_ns = most_of(tile->range.to_ns, head.range.to_ns);
}

bool tile_write(struct tile_file *file, const struct sketch *sketch, struct tile *tile)
{
    *tile = (struct tile){file->size, 0, {INT64_MAX, INT64_MIN}, sketch->resolution_ns};
    file->bytes.count = 0;
    for (uint32_t row = 0; row < sketch->rows.count; row++) {
        const sketch_row *lanes = &sketch->rows.items[row];
        for (uint16_t i = 0; i < lanes->count; i++)
            if (lanes->items[i].bars.count)
                put_lane(file, (struct lane_head){row, .lane = i, (uint16_t)lanes->items[i].form},
                         &lanes->items[i], tile);
    }
    tile->size = file->bytes.count;
    file->size += tile->size;
    if (!file->file)
        file->file = os_temporary_file();
    return !tile->size ||
           (file->file && fwrite(file->bytes.items, tile->size, 1, file->file) == 1 &&
            fflush(file->file) == 0);
}

static bool touches(struct time_range a, struct time_range b)
{
    return a.from_ns <= b.to_ns && b.from_ns <= a.to_ns;
}

bool tile_read(struct tile_file *file, const struct tile *tile, struct tile_reading *reading,
               struct sketch *sketch)
{
    if (!tile->size || !touches(tile->range, reading->range))
        return true;
    if (!array_fit(&file->bytes, tile->size))
        out_of_memory();
    if (os_read_at(file->file, tile->offset, file->bytes.items, tile->size) != (int64_t)tile->size)
        return false;
    struct lane_head head;
    for (size_t at = 0; at < tile->size; at += sizeof head + head.size) {
        memcpy(&head, file->bytes.items + at, sizeof head);
        if (!touches(head.range, reading->range) ||
            (reading->wants_row && !reading->wants_row(reading->context, head.row)))
            continue;
        struct sketch_lane *lane = sketch_lane(sketch, head.row, head.lane, head.form);
        struct fields in = fields_of(file->bytes.items + at + sizeof head, head.size);
        for (struct bar bar = {.start_ns = head.range.from_ns};
             fields_left(&in) && bar.start_ns < reading->range.to_ns;) {
            bar = get_bar(&in, head.form, bar.start_ns);
            if (!time_range_has(reading->range, bar.start_ns, bar.end_ns))
                continue;
            sketch_add(sketch, lane, &bar);
            if (bar.count > 1)
                reading->coarsest_ns = most_of(reading->coarsest_ns, tile->resolution_ns);
        }
        sketch_fit(sketch);
    }
    return true;
}
