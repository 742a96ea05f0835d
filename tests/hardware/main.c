/* hardware_check: runs the GPU benchmarks and the engines' tests on this machine's own drivers, and
 * writes one results file. It is scripts/hardware, and the bundle's `run`. */
#include "tests/hardware/base.h"
#include "tests/hardware/report.h"
#include "tests/hardware/results.h"
#include "tests/hardware/surroundings.h"

#include <getopt.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char usage[] =
    "usage: run [OPTION...] [PART...]\n"
    "\n"
    "Tests and measures gpuzone on this machine's GPU, which should be otherwise idle.\n"
    "\n"
    "  PART               run only the parts whose names hold this: vulkan, /time/, /tests/, ...\n"
    "  --list             name the parts\n"
    "  -o, --output FILE  the results; gpuzone-results.txt by default\n"
    "  --quick            only show that the benchmarks work; their figures then mean nothing\n"
    "  --jobs N           run so many test programs at once; one a core by default, up to 8\n"
    "  --timeout SECONDS  for one test, 30 by default; a silent part gets four times that\n"
    "\n"
    "The status is 0 if nothing failed, 1 if something did, and 77 if nothing could run.";

enum { MAX_STEPS = 64, MAX_JOBS = 8 };

static struct {
    const char *output;
    bool list;
    bool quick;
    long jobs;
    long timeout_s;
} options = {.output = "gpuzone-results.txt", .timeout_s = 30};

struct plan {
    struct step steps[MAX_STEPS];
    size_t count;
};

static long positive_number(const char *text)
{
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number <= 0 || number > 1000000)
        die("'%s' is not a number from 1 to 1000000", text);
    return number;
}

/* Returns the parts that were asked for, with NULL after them. */
static char **read_options(int argc, char **argv)
{
    static const struct option known[] = {{"list", no_argument, NULL, 'l'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"quick", no_argument, NULL, 'q'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    options.jobs = cores < 1 ? 1 : cores < MAX_JOBS ? cores : MAX_JOBS;
    for (int option; (option = getopt_long(argc, argv, "o:h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            options.list = true;
            break;
        case 'o':
            options.output = optarg;
            break;
        case 'q':
            options.quick = true;
            break;
        case 'j':
            options.jobs = positive_number(optarg);
            break;
        case 't':
            options.timeout_s = positive_number(optarg);
            break;
        case 'h':
            puts(usage);
            exit(0);
        default:
            die("%s", usage);
        }
    }
    return &argv[optind];
}

static struct step run_quietly(const char *program, const char *argument)
{
    struct step step = {program, {program, argument}, .status = 1, .output = text_of("%s", "")};
    steps_run(&step, 1, 1, NULL);
    return step;
}

static const char *benchmark_of(const char *api)
{
    return text_of("build/bench/gpu_time_%s", api);
}

static void plan_add(struct plan *plan, struct step step)
{
    if (plan->count == MAX_STEPS)
        die("too many parts");
    plan->steps[plan->count++] = step;
}

static void plan_benchmarks(struct plan *plan, const char *api)
{
    struct step listing = run_quietly(benchmark_of(api), "list");
    if (listing.status != 0)
        die("gpu_time_%s cannot run here:\n%s", api, listing.output);
    for (const char *job; (job = strsep(&listing.output, "\n")) && *job;) {
        const char *group =
            strcmp(job, "timestamps") == 0 || strcmp(job, "state") == 0 ? "" : "time/";
        plan_add(plan,
                 (struct step){text_of("%s/%s%s", api, group, job),
                               .arguments = {benchmark_of(api), options.quick ? "--quick" : job,
                                             options.quick ? job : NULL}});
    }
}

/* HARDWARE_TESTS has words such as "vulkan_labels" and "contract_vulkan". After a colon comes a
 * pattern for the cases to run. */
static void plan_tests(struct plan *plan)
{
    char *rest = text_of("%s", HARDWARE_TESTS);
    for (char *pattern; (pattern = strsep(&rest, " ")) && *pattern;) {
        const char *test = strsep(&pattern, ":"), *second = strchr(test, '_') + 1;
        const char *name = starts_with(test, "contract_")
                               ? text_of("%s/tests/contract", second)
                               : text_of("%.*s/tests/%s", (int)(second - test - 1), test, second);
        plan_add(plan, (struct step){
                           name, .arguments = {text_of("build/tests/bin/test_%s", test), pattern}});
    }
}

enum { DOCTOR, BENCHMARKS, TESTS, PLANS };

/* Keeps the steps whose names hold one of the words, or else those that hold none. */
static size_t keep_steps(struct plan *plans, char *const *words, bool matching)
{
    size_t dropped = 0;
    for (struct plan *plan = plans; plan < plans + PLANS; plan++) {
        size_t kept = 0;
        for (size_t i = 0; i < plan->count; i++) {
            bool matches = false;
            for (char *const *word = words; *word; word++)
                matches |= strstr(plan->steps[i].name, *word) != NULL;
            if (matches == matching)
                plan->steps[kept++] = plan->steps[i];
        }
        dropped += plan->count - kept;
        plan->count = kept;
    }
    return dropped;
}

static size_t count_steps(const struct plan *plans, const char *word)
{
    size_t count = 0;
    for (const struct plan *plan = plans; plan < plans + PLANS; plan++) {
        for (size_t i = 0; i < plan->count; i++)
            count += strstr(plan->steps[i].name, word) != NULL;
    }
    return count;
}

static void describe_machine(const char *carried)
{
    struct utsname system = {0};
    uname(&system);
    const struct step version = run_quietly("build/bin/gpuzone", "--version");
    results_add("%s%s", version.output, contents_of("build/revision", NULL));
    results_add("Linux %s on %s, %ld cores, glibc %s\n", system.release, system.machine,
                sysconf(_SC_NPROCESSORS_ONLN), gnu_get_libc_version());
    if (*carried)
        results_add("Libraries from the bundle:%s\n", carried);
    if (options.quick)
        results_add("This is a quick run: its figures mean nothing.\n");
}

/* Drops the API's steps if it has no device that works. */
static void describe_api(struct plan *plans, const char *api)
{
    char *prefix = text_of("%s/", api);
    if (count_steps(plans, prefix) == 0)
        return;
    struct step device = run_quietly(benchmark_of(api), "device");
    if (device.status == 0 || device.status == EXIT_SKIPPED) {
        results_add("%s: %s%s", api, device.status ? "not run: " : "", device.output);
    } else {
        device.name = text_of("%s/device", api);
        report_program(&device);
    }
    if (device.status != 0)
        report_not_run(keep_steps(plans, (char *[]){prefix, NULL}, false));
}

static void describe_validation(void)
{
    const struct step probe = run_quietly("build/tests/bin/test_vulkan_programs", "--machine");
    results_add("Vulkan's validation layer: %s\n", strstr(probe.output, "note 1 validation")
                                                       ? "in use"
                                                       : "missing, so the tests run without it");
}

static void make_plans(struct plan *plans, char *const *apis, char *const *parts)
{
    plan_add(&plans[DOCTOR], (struct step){"doctor", .arguments = {"build/bin/gpuzone", "doctor"}});
    for (char *const *api = apis; *api; api++)
        plan_benchmarks(&plans[BENCHMARKS], *api);
    plan_tests(&plans[TESTS]);
    for (char *const *part = parts; *part; part++) {
        if (count_steps(plans, *part) == 0)
            die("no part's name holds '%s': see --list", *part);
    }
    if (*parts)
        keep_steps(plans, parts, true);
}

int main(int argc, char **argv)
{
    static char *const apis[] = {HARDWARE_APIS NULL};
    static struct plan plans[PLANS];
    const double start_s = now_s();
    char *const *parts = read_options(argc, argv);
    const char *output = options.output[0] == '/'
                             ? options.output
                             : text_of("%s/%s", get_current_dir_name(), options.output);
    const char *carried = surroundings_enter();
    setenv("GPUZONE_TEST_TIMEOUT_S", text_of("%ld", options.timeout_s), 1);
    steps_prepare(4 * (double)options.timeout_s);
    make_plans(plans, apis, parts);
    if (options.list) {
        for (const struct plan *plan = plans; plan < plans + PLANS; plan++) {
            for (size_t i = 0; i < plan->count; i++)
                puts(plan->steps[i].name);
        }
        return 0;
    }

    results_open(output);
    describe_machine(carried);
    for (char *const *api = apis; *api; api++)
        describe_api(plans, *api);
    if (count_steps(plans, "vulkan/tests/"))
        describe_validation();
    /* The benchmarks need the GPU to themselves, and come before any test that might hang it. */
    steps_run(plans[DOCTOR].steps, plans[DOCTOR].count, 1, report_program);
    steps_run(plans[BENCHMARKS].steps, plans[BENCHMARKS].count, 1, report_program);
    steps_run(plans[TESTS].steps, plans[TESTS].count, (size_t)options.jobs, report_tests);
    const int status = report_totals(now_s() - start_s);
    printf("The results are in %s\n", output);
    return status;
}
