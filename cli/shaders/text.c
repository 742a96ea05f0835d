/* A headline, the tables, all about the dearest shaders, and what to do about what is absent. */
#include "cli/shaders/text.h"

#include "cli/shaders/tables.h"

#include <inttypes.h>
#include <math.h>

enum { PAGE_WIDTH = 79, TERM_WIDTH = 16 };
enum { DESCRIBED_COUNT = 3, LISTED_USES = 3 };

/* Takes the text, which may be NULL for no line. */
static void print_entry(struct output *output, const char *term, char *text)
{
    if (!text)
        return;
    char *plain = plain_text(text);
    char *lines = wrapped_text(plain, PAGE_WIDTH - TERM_WIDTH - 2, TERM_WIDTH + 2);
    output_print(output, "  %-*s%s\n", TERM_WIDTH, term, lines);
    free(lines);
    free(plain);
    free(text);
}

static char *copy_of(const char *text)
{
    return text ? text_format("%s", text) : NULL;
}

static char *times_text(int64_t gpu_ns, uint64_t calls, int64_t shared_ns, uint64_t shared_passes)
{
    char *text = NULL;
    if (calls)
        text_append(&text, "", "%s in %s call%s", time_text(gpu_ns).text, count_text(calls).text,
                    plural(calls));
    if (calls > 1)
        text_append(&text, "", " of %s", time_text((int64_t)((uint64_t)gpu_ns / calls)).text);
    if (shared_passes)
        text_append(&text, ", and ", "part of %s in %s shared pass%s", time_text(shared_ns).text,
                    count_text(shared_passes).text, shared_passes == 1 ? "" : "es");
    return text;
}

static void print_uses(struct output *output, const struct shader_listing *listing,
                       const struct shader_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->uses.count; i++) {
        const struct shader_use_row *use = &listing->uses.items[row->uses.first + i];
        if ((!use->label && !use->pass) || count++ >= LISTED_USES)
            continue;
        char *text = copy_of(use->label);
        if (use->pass)
            text_append(&text, " > ", "%s", use->pass);
        if (row->uses.count > 1)
            text_append(
                &text, ": ", "%s",
                time_text(saturating_sum(most_of(use->gpu_ns, 0), most_of(use->shared_ns, 0)))
                    .text);
        print_entry(output, count == 1 ? "runs in" : "", text);
    }
    if (count > LISTED_USES)
        print_entry(output, "", text_format("and %zu more", count - LISTED_USES));
}

static char *creation_text(const struct shader_row *row)
{
    if (!row->creation_count)
        return NULL;
    char *text = row->created_after_ns < 0
                     ? text_format("%s before the trace", time_text(-row->created_after_ns).text)
                     : text_format("at %s", time_text(row->created_after_ns).text);
    if (row->created_frame)
        text_append(&text, " ", "in frame %" PRIu64, row->created_frame);
    text_append(&text, " ", "by %s (%" PRIu64 "), thread %" PRIu64,
                row->facts->shader.process->name, row->pid, row->created_tid);
    if (row->created_thread && strcmp(row->created_thread, row->facts->shader.process->name) != 0)
        text_append(&text, " ", "(%s)", row->created_thread);
    return text;
}

static char *creation_cost_text(const struct shader_row *row)
{
    if (!row->creation_count)
        return NULL;
    char *text = text_format("%s", time_text(row->creation_ns).text);
    if (row->cache)
        text_append(&text, ", ", "cache %s", row->cache);
    if (row->creation_count > 1)
        text_append(&text, "; ", "%s for all %s creations", time_text(row->total_creation_ns).text,
                    count_text(row->creation_count).text);
    if (row->creation_count > 1 && row->cache_miss_count)
        text_append(&text, ", ", "of which %s missed", count_text(row->cache_miss_count).text);
    return text;
}

/* A figure with the statistic that it comes from. */
static char *figure_text(const struct shader_row *row, enum shader_figure_kind kind)
{
    const struct shader_figure *figure = &row->facts->figures.of[kind];
    const struct trace_shader_statistic *source = figure->source;
    if (!source)
        return NULL;
    if (kind == FIGURE_WAVES && isnan(row->occupancy))
        return text_format("unknown for this device (%s: %s %.15g)", source->part, source->name,
                           source->value);
    if (kind == FIGURE_WAVES && !isnan(row->occupancy))
        return text_format("%.0f%%%s (%s: %s %.15g)", 100 * row->occupancy,
                           shader_has_low_occupancy(&row->facts->figures) ? ", which is low" : "",
                           source->part, source->name, source->value);
    if (figure->value == 0)
        return text_format("0");
    if (figure->value != source->value)
        return text_format("%.15g (%s: %s %.15g)", figure->value, source->part, source->name,
                           source->value);
    return text_format("%.15g (%s: %s)", figure->value, source->part, source->name);
}

static void print_statistics(struct output *output, const struct shader_listing *listing,
                             const struct shader_row *row)
{
    char *text = NULL;
    for (size_t i = 0; i < row->statistics.count; i++) {
        const struct shader_statistic_row *each =
            &listing->statistics.items[row->statistics.first + i];
        const bool begins_part = !text;
        if (begins_part)
            text = text_format("%s%s", each->part, each->part[0] ? ": " : "");
        text_append(&text, begins_part ? "" : ", ", "%s %s", each->name,
                    each->digits ? each->digits : double_text(each->value).text);
        if (i + 1 == row->statistics.count || strcmp(each[1].part, each->part) != 0) {
            print_entry(output, "statistics", text);
            text = NULL;
        }
    }
}

/* A path is never wrapped, so that it can be copied. */
static void print_code(struct output *output, const struct shader_listing *listing,
                       const struct shader_row *row)
{
    char *kinds = NULL;
    for (size_t i = 0; i < row->codes.count; i++) {
        const struct shader_code_row *code = &listing->codes.items[row->codes.first + i];
        if (!code->file) {
            text_append(&kinds, ", ", "%s%s%s (%s)", code->part, code->part[0] ? " " : "",
                        code->format, bytes_text(code->size).text);
            continue;
        }
        char *path = plain_text(code->file);
        output_print(output, "  %-*s%s\n", TERM_WIDTH, i ? "" : "code", path);
        free(path);
    }
    print_entry(output, "code", kinds);
}

static void describe(struct output *output, const struct shader_listing *listing,
                     const struct shader_row *row)
{
    static const char *const figure_terms[FIGURE_COUNT] = {"registers", "spills", "occupancy",
                                                           "instructions"};
    char *name = plain_text(row->name);
    output_print(output, "\n%s\n", name);
    free(name);
    print_entry(output, "id",
                row->api && row->kind ? text_format("%s (%s %s)", row->id, row->api, row->kind)
                                      : copy_of(row->id));
    print_entry(output, "GPU time",
                times_text(row->gpu_ns, row->calls, row->shared_ns, row->shared_passes));
    print_uses(output, listing, row);
    print_entry(output, "stages", copy_of(row->stages));
    print_entry(output, "entry points", copy_of(row->entry_points));
    print_entry(output, "specialization", copy_of(row->specialization));
    print_entry(output, "workgroup", copy_of(row->workgroup_size));
    print_entry(output, "created", creation_text(row));
    print_entry(output, "that took", creation_cost_text(row));
    for (enum shader_figure_kind kind = 0; kind < FIGURE_COUNT; kind++)
        print_entry(output, figure_terms[kind], figure_text(row, kind));
    /* Statistics that give no figure, as OpenCL's, would otherwise be out of sight. */
    if (listing->pattern || isnan(row->registers))
        print_statistics(output, listing, row);
    print_code(output, listing, row);
}

struct listing_totals {
    size_t timed_count, miss_count, spilling_count, low_count;
    int64_t gpu_ns, shared_ns, creation_ns;
    bool has_shared, has_opengl;
};

struct counted_build {
    struct map_entry entry; /* by process and start */
    int64_t ns;
};

/* The kernels of an OpenCL program each have the time of its whole build, which counts once. */
static int64_t uncounted_ns(struct map *builds, const struct shader_row *row)
{
    if (!row->api || strcmp(row->api, "opencl") != 0)
        return row->total_creation_ns;
    struct counted_build *build = allocated(
        map_get(builds, row->facts->shader.process, (uint64_t)row->created_ns, sizeof *build));
    const int64_t more_ns = most_of(row->total_creation_ns - build->ns, 0);
    build->ns += more_ns;
    return more_ns;
}

static struct listing_totals totals_of(const struct shader_listing *listing)
{
    struct listing_totals totals = {0};
    struct map builds = {0};
    for (ARRAY_EACH(row, listing->shaders)) {
        totals.timed_count += row->calls > 0;
        totals.miss_count += row->cache_miss_count > 0;
        totals.spilling_count += shader_spills(&row->facts->figures);
        totals.low_count += shader_has_low_occupancy(&row->facts->figures);
        totals.gpu_ns = saturating_sum(totals.gpu_ns, most_of(row->gpu_ns, 0));
        totals.shared_ns = saturating_sum(totals.shared_ns, most_of(row->shared_ns, 0));
        if (row->creation_count)
            totals.creation_ns = saturating_sum(totals.creation_ns, uncounted_ns(&builds, row));
        totals.has_shared |= row->shared_passes > 0;
        totals.has_opengl |= row->api && strcmp(row->api, "opengl") == 0;
    }
    map_clear(&builds);
    return totals;
}

/* Takes the text. */
static void print_paragraph(struct output *output, char *text)
{
    char *lines = wrapped_text(text, PAGE_WIDTH, 0);
    output_print(output, "%s\n", lines);
    free(lines);
    free(text);
}

static char *headline(size_t count, const struct listing_totals *totals)
{
    char *text = text_format("%s shader%s", count_text(count).text, plural(count));
    if (totals->timed_count && totals->timed_count < count)
        text_append(&text, ", of which ", "%s", count_text(totals->timed_count).text);
    if (totals->timed_count)
        text_append(&text, " ", "took %s of GPU time", time_text(totals->gpu_ns).text);
    if (totals->has_shared)
        text_append(&text, "; ", "shared passes took %s", time_text(totals->shared_ns).text);
    text_append(&text, "", ".");
    if (totals->creation_ns)
        text_append(&text, " ", "Creation took %s.", time_text(totals->creation_ns).text);
    if (totals->miss_count)
        text_append(&text, " ", "%s missed the cache.", count_text(totals->miss_count).text);
    if (totals->spilling_count)
        text_append(&text, " ", "%s spill%s registers.", count_text(totals->spilling_count).text,
                    totals->spilling_count == 1 ? "s" : "");
    if (totals->low_count)
        text_append(&text, " ", "%s %s low occupancy.", count_text(totals->low_count).text,
                    totals->low_count == 1 ? "has" : "have");
    return text;
}

static char *dump_text(const struct shader_listing *listing)
{
    bool has_spirv = false;
    for (ARRAY_EACH(code, listing->codes))
        has_spirv |= strcmp(code->format, "spirv") == 0;
    return text_format("The code is in %s file%s.%s", count_text(listing->codes.count).text,
                       plural(listing->codes.count),
                       has_spirv ? " To read a .spv file: spirv-cross -V FILE, or spirv-dis." : "");
}

static void print_advice(struct output *output, const struct shader_listing *listing,
                         const struct listing_totals *totals, const char *trace_path)
{
    if (listing->has_unsplit_passes)
        print_paragraph(
            output, copy_of("A shared pass is listed with its main shader, but others may draw in "
                            "it too. To split passes by shader, record with --detail draw."));
    else if (listing->has_short_draws && totals->has_shared)
        print_paragraph(
            output,
            copy_of("Some passes lie mostly outside of their draws, as on tilers and software "
                    "drivers. That time is listed as shared, with the pass's main shader."));
    else if (!totals->timed_count)
        print_paragraph(
            output,
            copy_of(
                "No draw or dispatch of these was timed. If they ran, record with --detail draw."));
    if (listing->misses_drawing)
        print_paragraph(output, copy_of("This software driver draws outside of its timestamps, so "
                                        "these times miss most of the work."));
    if (!listing->codes.count && !listing->statistics.count)
        print_paragraph(output, copy_of("For the shaders' code and the compiler's statistics, "
                                        "record with --shaders."));
    else if (!listing->statistics.count)
        print_paragraph(output,
                        copy_of(totals->has_opengl
                                    ? "OpenGL has no way to ask for the compiler's statistics."
                                    : "The driver gave no statistics for these shaders."));
    char *word = shell_word(trace_path), *path = plain_text(word);
    if (listing->codes.count && listing->codes.items->file)
        print_paragraph(output, dump_text(listing));
    else if (listing->codes.count && listing->codes.items->bytes)
        output_print(output, "To write the code into files, add --dump FOLDER.\n");
    if (!listing->pattern && listing->shaders.count > DESCRIBED_COUNT)
        output_print(output, "All about one shader: gpuzone shaders %s --name ID\n",
                     strcmp(trace_path, "-") == 0 ? "-" : path);
    free(path);
    free(word);
}

void shaders_print_text(struct output *output, const struct shader_listing *listing,
                        size_t most_rows, const char *trace_path)
{
    const size_t count = listing->shaders.count;
    if (!count)
        return;
    const struct listing_totals totals = totals_of(listing);
    print_paragraph(output, headline(count, &totals));
    if (count > 1)
        shader_tables_print(output, listing, most_rows);
    for (size_t i = 0;
         i < count && (i < most_rows || !most_rows) && (i < DESCRIBED_COUNT || listing->pattern);
         i++)
        describe(output, listing, &listing->shaders.items[i]);
    output_print(output, "\n");
    print_advice(output, listing, &totals, trace_path);
}
