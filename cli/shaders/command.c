/* gpuzone shaders: a row per pipeline, program or kernel, and their code. */
#include "cli/common/printout.h"
#include "cli/shaders/dump.h"
#include "cli/shaders/tables.h"
#include "cli/shaders/text.h"

enum { OPTION_TOP = PRINTOUT_OPTION_COUNT, OPTION_DUMP, OPTION_FORCE, OPTION_NAME, OPTION_FILTER };
enum { DEFAULT_TOP = 20 };

static const struct command_option options[] = {
    PRINTOUT_OPTIONS,
    [OPTION_TOP] = {"top", 0, "N", .help = "rows per table of text, 0 for all; default: 20"},
    [OPTION_DUMP] = {"dump", 0, "FOLDER",
                     .help = "write the chosen shaders' code and assembly into this folder"},
    [OPTION_FORCE] = {"force", 'f', .help = "let --dump replace files"},
    [OPTION_NAME] = {"name", 0, "PATTERN",
                     .help = "only shaders of this name or id, or their work within GPU zones of "
                             "this name; * ? and [] as in the shell"},
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

static void print(struct printout *printout, const struct shader_listing *listing, size_t top,
                  const char *path)
{
    struct table tables[SHADER_TABLE_COUNT];
    shader_tables(listing, tables);
    if (printout->form == PRINTOUT_JSON) {
        struct json json;
        printout_begin_json(&printout->output, &json);
        for (size_t i = 0; i < SHADER_TABLE_COUNT; i++)
            table_print_json(&json, &tables[i]);
        printout_end_json(&json);
    } else if (printout->form == PRINTOUT_CSV) {
        table_print_csv(&printout->output, tables, SHADER_TABLE_COUNT);
    } else {
        shaders_print_text(&printout->output, listing, top, path);
    }
}

static void say_why_empty(const struct shader_listing *listing, const char *prefix)
{
    if (!map_count(&listing->catalog.shaders))
        say("%sthere are no shaders: the program made none that gpuzone saw, or an older version "
            "recorded it",
            prefix);
    else if (listing->pattern)
        say("%sno shader, and no GPU zone that is known to run one, matches --name '%s'", prefix,
            listing->pattern);
    else
        say("%sno shader ran or was created in the chosen time", prefix);
}

static bool has_any_code(const struct shader_catalog *catalog)
{
    for (MAP_EACH(shader_facts, facts, &catalog->shaders))
        if (facts->codes.count)
            return true;
    return false;
}

#define WITHOUT_BINARIES "with the program's own cache of compiled shaders empty"

static bool dump(const struct invocation *invocation, const struct input *input,
                 struct shader_listing *listing)
{
    const char *path = invocation->operands[0];
    if (!listing->shaders.count)
        say_why_empty(listing, "nothing to dump: ");
    else if (input_is_json_lines(input))
        say("%s is JSON Lines, which hold no code; --dump needs the .gpuz trace", path);
    else if (!has_any_code(&listing->catalog))
        say("%s holds no code; record with --shaders, and " WITHOUT_BINARIES, path);
    else if (!listing->codes.count)
        say("%s holds no code of the chosen shaders; record " WITHOUT_BINARIES, path);
    else
        return shaders_dump(listing, invocation->values[OPTION_DUMP], path,
                            invocation->values[OPTION_FORCE]);
    return false;
}

static int run_shaders(const struct invocation *invocation)
{
    const char *const *values = invocation->values;
    if (values[OPTION_DUMP] && strcmp(values[OPTION_DUMP], "-") == 0) {
        say("--dump needs a folder, and cannot write to standard output");
        return STATUS_UNUSABLE;
    }
    uint64_t top = DEFAULT_TOP;
    struct filter filter;
    struct printout printout;
    if (!option_number("top", values[OPTION_TOP], 0, UINT32_MAX, &top) ||
        !filter_parse_range(&values[OPTION_FILTER], &filter))
        return STATUS_UNUSABLE;
    filter.takes_name = true;
    if (!printout_open(&printout, "shaders", invocation, &filter))
        return STATUS_UNUSABLE;

    struct shader_listing listing;
    const bool is_done = shader_listing_read(printout.input, values[OPTION_NAME], &listing) &&
                         (!values[OPTION_DUMP] || dump(invocation, printout.input, &listing));
    if (is_done)
        print(&printout, &listing, (size_t)top, invocation->operands[0]);
    if (is_done && !listing.shaders.count)
        say_why_empty(&listing, "warning: ");
    shader_listing_free(&listing);
    return printout_close(&printout, is_done);
}

const struct command shaders_command = {
    .name = "shaders",
    .summary = "List pipelines, programs and kernels by GPU time, and write their code",
    .description = "IN is a trace, or JSON Lines from convert; - is standard input. The "
                   "compiler's statistics and the code are there only if it was recorded with "
                   "--shaders, and the time of each shader in a pass only with --detail draw.",
    .usage = "IN [OPTION]...",
    .examples = "  gpuzone shaders game.gpuz --frames 100-\n"
                "  gpuzone shaders game.gpuz --name 'shadow pass' --dump code\n"
                "  gpuzone shaders game.gpuz --json\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_shaders,
};
