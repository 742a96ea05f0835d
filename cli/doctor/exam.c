/* Keeps the findings, and prints them as text or JSON. */
#include "cli/doctor/exam.h"

#include "cli/common/command.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { TEXT_COLUMN = 11, PAGE_WIDTH = 96 };

static const struct {
    const char *name;
    enum color color;
} severities[] = {
    [SEVERITY_OK] = {"ok", COLOR_GREEN},
    [SEVERITY_NOTE] = {"note", COLOR_YELLOW},
    [SEVERITY_PROBLEM] = {"problem", COLOR_RED},
};

static const struct column finding_columns[] = {
    COLUMN(struct finding, topic, TEXT, NULL),   COLUMN(struct finding, status, TEXT, NULL),
    COLUMN(struct finding, id, TEXT, NULL),      COLUMN(struct finding, device, TEXT, NULL),
    COLUMN(struct finding, text, TEXT, NULL),    COLUMN(struct finding, remedy, TEXT, NULL),
    COLUMN(struct finding, command, TEXT, NULL),
};

static const struct column device_columns[] = {
    COLUMN(struct examined_device, api, TEXT, NULL),
    COLUMN(struct examined_device, name, TEXT, NULL),
    COLUMN(struct examined_device, driver, TEXT, NULL),
    COLUMN(struct examined_device, timestamp_bits, COUNT, NULL),
    COLUMN(struct examined_device, period_ns, NUMBER, NULL),
    COLUMN(struct examined_device, calibration, TEXT, NULL),
    COLUMN(struct examined_device, gpu_zone_count, COUNT, NULL),
    COLUMN(struct examined_device, error_ns, TIME, NULL),
};

const char *exam_keep(struct exam *exam, char *text)
{
    if (text)
        ARRAY_APPEND(exam->texts, text);
    return text;
}

const char *exam_word(struct exam *exam, const char *text)
{
    return exam_keep(exam, shell_word(text));
}

void exam_begin_topic(struct exam *exam, const char *topic, const char *title)
{
    if (!exam->is_json)
        output_print(&exam->output, "%s%s\n", exam->topic ? "\n" : "", title);
    exam->topic = topic;
    exam->device = NULL;
}

static const char *paragraph(struct exam *exam, const char *text)
{
    return exam_keep(exam, wrapped_text(text, PAGE_WIDTH - TEXT_COLUMN, TEXT_COLUMN));
}

static void print_finding(struct exam *exam, enum severity severity, const struct finding *finding)
{
    const struct paint paint = paint_for(STDOUT_FILENO, severities[severity].color);
    const char *text = finding->text;
    if (finding->device)
        text = exam_text(exam, "%s: %s", finding->device, text);
    if (severity != SEVERITY_OK)
        text = exam_text(exam, "%s [%s]", text, finding->id);
    output_print(&exam->output, "  %s%s%s%*s%s\n", paint.on, finding->status, paint.off,
                 TEXT_COLUMN - 2 - (int)strlen(finding->status), "", paragraph(exam, text));
    if (finding->remedy)
        output_print(&exam->output, "%*s%s\n", TEXT_COLUMN, "",
                     paragraph(exam, exam_text(exam, "Remedy: %s", finding->remedy)));
    if (finding->command)
        output_print(&exam->output, "%*s%s\n", TEXT_COLUMN + 2, "", finding->command);
    if (fflush(exam->output.file) != 0 && !exam->output.error)
        exam->output.error = errno;
}

/* Paths, variables and drivers' names may hold anything. */
static const char *made_plain(struct exam *exam, const char *text)
{
    return text ? exam_keep(exam, plain_text(text)) : NULL;
}

void exam_add(struct exam *exam, enum severity severity, const char *id, struct finding finding)
{
    finding.topic = exam->topic;
    finding.status = severities[severity].name;
    finding.id = id;
    finding.device = made_plain(exam, exam->device);
    finding.text = made_plain(exam, finding.text);
    finding.remedy = made_plain(exam, finding.remedy);
    finding.command = made_plain(exam, finding.command);
    exam->problem_count += severity == SEVERITY_PROBLEM;
    ARRAY_APPEND(exam->findings, finding);
    if (!exam->is_json)
        print_finding(exam, severity, &finding);
}

static void print_json(struct exam *exam)
{
    struct json json;
    json_open(&json, &exam->output);
    json_begin_object(&json, NULL);
    json_string(&json, "version", CLI_VERSION);
    json_uint(&json, "problem_count", exam->problem_count);
    table_print_json(&json, &TABLE("findings", NULL, finding_columns, exam->findings.items,
                                   exam->findings.count));
    table_print_json(
        &json, &TABLE("devices", NULL, device_columns, exam->devices.items, exam->devices.count));
    json_end_object(&json);
    json_separate(&json, "\n");
    json_close(&json);
}

int exam_end(struct exam *exam)
{
    const size_t count = exam->problem_count;
    if (exam->is_json)
        print_json(exam);
    else if (count)
        output_print(&exam->output, "\n%zu problem%s found.\n", count, plural(count));
    else
        output_print(&exam->output, "\nNo problem found.\n");
    for (size_t i = 0; i < exam->texts.count; i++)
        free(exam->texts.items[i]);
    free(exam->texts.items);
    free(exam->findings.items);
    free(exam->devices.items);
    if (!output_commit(&exam->output))
        return STATUS_UNUSABLE;
    return count ? STATUS_FINDING : STATUS_DONE;
}
