/* Scenarios: a program that calls gpuzone_start() and gpuzone_stop() itself. */
#include "tests/recorder/subject.h"

#include <signal.h>
#include <string.h>

static void frames(const char *zone, int count, long zones_each)
{
    static gpuzone_site sites[8];
    gpuzone_site *site = sites;
    while (site->name && strcmp(site->name, zone) != 0)
        site++;
    site->name = zone;
    for (int i = 0; i < count; i++) {
        gpuzone_begin_v1(site);
        work(zones_each);
        GPUZONE_END();
        gpuzone_frame_mark();
    }
}

static int file_sink(void *file, const void *data, size_t size)
{
    return fwrite(data, 1, size, file) != size;
}

/* Into the working folder: first.gpuz, second.gpuz through a sink, and one of the default name. */
static int captures(const char *argument)
{
    (void)argument;
    gpuzone_options options = {
        .struct_size = sizeof options, .output_path = "first.gpuz", .name = "the first"};
    REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
    REQUIRE(gpuzone_start(&options) == GPUZONE_ERROR_STATE);
    frames("first", 3, 10);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    REQUIRE(gpuzone_stop() == GPUZONE_ERROR_STATE);
    frames("between", 20, 10000);

    FILE *file = fopen("second.gpuz", "w");
    options = (gpuzone_options){sizeof options, .sink = file_sink, .sink_context = file};
    REQUIRE(file && gpuzone_start(&options) == GPUZONE_OK);
    frames("second", 4, 50000);
    REQUIRE(gpuzone_flush() == GPUZONE_OK && ftell(file) > 200000);
    frames("second", 1, 50000);
    REQUIRE(gpuzone_stop() == GPUZONE_OK && fclose(file) == 0);

    options = (gpuzone_options){sizeof options, .output_path = "no folder/third.gpuz"};
    REQUIRE(gpuzone_start(&options) == GPUZONE_ERROR_OUTPUT);
    REQUIRE(gpuzone_start(NULL) == GPUZONE_OK);
    frames("last", 2, 10);
    return 0;
}

static int stops_unstarted(const char *argument)
{
    (void)argument;
    frames("before", 2, 10);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    frames("after", 3, 10);
    return 0;
}

static int captures_long(const char *path)
{
    const gpuzone_options options = {.struct_size = sizeof options, .output_path = path};
    REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
    frames("early", 1, 10);
    frames("middle", 200, 10000);
    REQUIRE(gpuzone_flush() == GPUZONE_OK);
    frames("late", 1, 10);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    return 0;
}

static int captures_and_dies(const char *path)
{
    frames("before", 100, 10000);
    const gpuzone_options options = {.struct_size = sizeof options, .output_path = path};
    REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
    frames("fatal", 4, 10);
    return raise(SIGKILL);
}

const struct scenario capture_scenarios[] = {{"captures", captures},
                                             {"stops_unstarted", stops_unstarted},
                                             {"captures_long", captures_long},
                                             {"captures_and_dies", captures_and_dies},
                                             {NULL, NULL}};
