/* Keeps the findings, and prints them as text or JSON. */
#include "cli/doctor/doctor.h"

#include "cli/common/printout.h"

#include <errno.h>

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
    COLUMN(struct doctor_finding, topic, TEXT, NULL),
    COLUMN(struct doctor_finding, status, TEXT, NULL),
    COLUMN(struct doctor_finding, id, TEXT, NULL),
    COLUMN(struct doctor_finding, device, TEXT, NULL),
    COLUMN(struct doctor_finding, text, TEXT, NULL),
    COLUMN(struct doctor_finding, remedy, TEXT, NULL),
    COLUMN(struct doctor_finding, command, TEXT, NULL),
};

static const struct column device_columns[] = {
    COLUMN(struct doctor_device, api, TEXT, NULL),
    COLUMN(struct doctor_device, name, TEXT, NULL),
    COLUMN(struct doctor_device, driver, TEXT, NULL),
    COLUMN(struct doctor_device, timestamp_bits, COUNT, NULL),
    COLUMN(struct doctor_device, period_ns, NUMBER, NULL),
    COLUMN(struct doctor_device, calibration, TEXT, NULL),
    COLUMN(struct doctor_device, gpu_zone_count, COUNT, NULL),
    COLUMN(struct doctor_device, error_ns, TIME, NULL),
};

static struct {
    struct output output;
    bool is_json;
    const char *topic;  /* of the findings that follow */
    const char *device; /* that they are about; may be NULL */
    size_t problem_count;
    ARRAY(struct doctor_finding) findings;
    ARRAY(struct doctor_device) devices;
    struct text_list texts;
} doctor;

bool doctor_begin(bool is_json)
{
    doctor.is_json = is_json;
    return output_open(&doctor.output, "-", false);
}

const char *doctor_keep(char *text)
{
    return text ? text_list_add(&doctor.texts, text) : NULL;
}

const char *doctor_word(const char *text)
{
    return doctor_keep(shell_word(text));
}

void doctor_begin_topic(const char *topic, const char *title)
{
    if (!doctor.is_json)
        output_print(&doctor.output, "%s%s\n", doctor.topic ? "\n" : "", title);
    doctor.topic = topic;
    doctor.device = NULL;
}

static const char *paragraph(const char *text)
{
    return doctor_keep(wrapped_text(text, PAGE_WIDTH - TEXT_COLUMN, TEXT_COLUMN));
}

static void print_finding(enum severity severity, const struct doctor_finding *finding)
{
    const struct paint paint = paint_on(stdout, severities[severity].color);
    const char *text = finding->text;
    if (finding->device)
        text = doctor_text("%s: %s", finding->device, text);
    if (severity != SEVERITY_OK)
        text = doctor_text("%s [%s]", text, finding->id);
    output_print(&doctor.output, "  %s%s%s%*s%s\n", paint.on, finding->status, paint.off,
                 TEXT_COLUMN - 2 - (int)strlen(finding->status), "", paragraph(text));
    if (finding->remedy)
        output_print(&doctor.output, "%*s%s\n", TEXT_COLUMN, "",
                     paragraph(doctor_text("Remedy: %s", finding->remedy)));
    if (finding->command)
        output_print(&doctor.output, "%*s%s\n", TEXT_COLUMN + 2, "", finding->command);
    if (fflush(doctor.output.file) != 0 && !doctor.output.error)
        doctor.output.error = errno;
}

/* Paths, variables and drivers' names may hold anything. */
static const char *made_plain(const char *text)
{
    return text ? doctor_keep(plain_text(text)) : NULL;
}

void doctor_add(enum severity severity, const char *id, struct doctor_finding finding)
{
    finding.topic = doctor.topic;
    finding.status = severities[severity].name;
    finding.id = id;
    finding.device = doctor.device;
    finding.text = made_plain(finding.text);
    finding.remedy = made_plain(finding.remedy);
    finding.command = made_plain(finding.command);
    doctor.problem_count += severity == SEVERITY_PROBLEM;
    ARRAY_APPEND(doctor.findings, finding);
    if (!doctor.is_json)
        print_finding(severity, &finding);
}

bool doctor_topic_has_findings(void)
{
    return doctor.findings.count &&
           doctor.findings.items[doctor.findings.count - 1].topic == doctor.topic;
}

void doctor_begin_device(const char *name)
{
    doctor.device = made_plain(name);
}

void doctor_add_device(struct doctor_device device)
{
    device.api = doctor.topic;
    device.name = doctor.device;
    device.driver = made_plain(device.driver);
    ARRAY_APPEND(doctor.devices, device);
}

static void print_json(void)
{
    struct json json;
    printout_begin_json(&doctor.output, &json);
    json_string(&json, "version", CLI_VERSION);
    json_uint(&json, "problem_count", doctor.problem_count);
    table_print_json(&json, &TABLE("findings", NULL, finding_columns, doctor.findings.items,
                                   doctor.findings.count));
    table_print_json(
        &json, &TABLE("devices", NULL, device_columns, doctor.devices.items, doctor.devices.count));
    printout_end_json(&json);
}

int doctor_end(void)
{
    const size_t count = doctor.problem_count;
    if (doctor.is_json)
        print_json();
    else if (count)
        output_print(&doctor.output, "\n%zu problem%s found.\n", count, plural(count));
    else
        output_print(&doctor.output, "\nNo problem found.\n");
    if (!output_commit(&doctor.output))
        return STATUS_UNUSABLE;
    return count ? STATUS_FINDING : STATUS_DONE;
}
