/* The programs' commands, and the variables that each way gives them. */
#include "bench/programs/subjects.h"

#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 80, LINE_SIZE = 1024 };

const char *const way_labels[WAYS] = {"untraced", "  under the layers", "  under record",
                                      "  timing itself, without gpuzone"};

#define FFMPEG "ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=320x240 -frames:v # "
#define GLMARK2 "glmark2 -s 320x240 "
#define SCENE(name) " -b " name ":duration=1000:nframes=#"

static const struct subject subjects[] = {
    {"vkcube", "vkcube --present_mode 1 --c #", 500, 3, 1.02, .needs_display = true},
    {"ffmpeg-vulkan",
     FFMPEG "-init_hw_device vulkan=v:0 -filter_hw_device v -vf format=rgba,hwupload,gblur_vulkan,"
            "scale_vulkan=160:120,hwdownload,format=rgba -f null -",
     30, 8, .limit = 1.02},
    {"glmark2", GLMARK2 SCENE("conditionals"), 300, 2, 1.02, .needs_display = true,
     .can_time_itself = true},
    /* All but the two that take 100 ms a frame on llvmpipe. Its frame is one of each scene. */
    {"glmark2-scenes",
     GLMARK2 SCENE("build") SCENE("texture") SCENE("shading") SCENE("bump") SCENE("effect2d")
         SCENE("pulsar") SCENE("desktop") SCENE("buffer") SCENE("ideas") SCENE("jellyfish")
             SCENE("shadow") SCENE("clear") SCENE("conditionals") SCENE("function") SCENE("loop"),
     60, 30, 1.02, .needs_display = true, .is_too_slow_for_valgrind = true,
     .can_time_itself = true},
    {"ffmpeg-opencl",
     FFMPEG "-init_hw_device opencl=o:0.0 -filter_hw_device o -vf format=yuv420p,hwupload,"
            "avgblur_opencl=3,unsharp_opencl,hwdownload,format=yuv420p -f null -",
     70, 9, .limit = 1.02},
    {"clpeak", "clpeak --kernel-latency", 0, 20002, .limit = 1.10},
};

static char traces[WAYS][80];

void subjects_measure(void (*measure)(const struct subject *, bool quick), bool quick)
{
    const char *only = getenv("GPUZONE_TEST_PROGRAM");
    bench_choose_vulkan_driver();
    setenv("vblank_mode", "0", 1);
    setenv("__GL_SYNC_TO_VBLANK", "0", 1);
    for (enum way way = 0; way < WAYS; way++)
        snprintf(traces[way], sizeof traces[way], "%d-%s", way, bench_trace_path());
    for (size_t i = 0; i < sizeof subjects / sizeof subjects[0]; i++) {
        const struct subject *subject = &subjects[i];
        /* The tests run the rest, and check them more closely. */
        if (only ? strcmp(only, subject->name) != 0 : quick && i != 1)
            continue;
        if (subject->needs_display && !getenv("DISPLAY"))
            printf("\nWithout %s: it needs a display, such as xvfb-run's.\n", subject->name);
        else
            measure(subject, quick);
    }
}

enum way subject_way_count(const struct subject *subject)
{
    return subject->can_time_itself ? WAYS : SELF_TIMED;
}

void subject_exec(const struct subject *subject, unsigned frames, enum way way, const char *tool)
{
    if (way == UNDER_LAYERS)
        bench_turn_layers_on(traces[way]);
    if (way == SELF_TIMED)
        setenv("LD_PRELOAD", SELF_TIMED_LIBRARY, 1);
    char line[LINE_SIZE];
    int size = snprintf(line, sizeof line, "%s ", tool);
    for (const char *next = subject->command; *next && size < LINE_SIZE - 16; next++)
        size +=
            *next == '#' ? sprintf(line + size, "%u", frames) : sprintf(line + size, "%c", *next);
    const char *words[MOST_WORDS] = {GPUZONE_COMMAND, "record", "-o", traces[way], "--"};
    size_t count = way == UNDER_RECORD ? 5 : 0;
    for (char *word = strtok(line, " "); word && count + 1 < MOST_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    words[count] = NULL;
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    if (count)
        execvp(words[0], (char *const *)words);
    _exit(127);
}

void subject_check_trace(const struct subject *subject, unsigned frames, enum way way)
{
    if (way != UNDER_LAYERS && way != UNDER_RECORD)
        return;
    const uint64_t least = (uint64_t)subject->zones * (frames ? frames : 1);
    const uint64_t found = read_back(traces[way]).gpu_zones;
    if (found < least)
        expect_count("GPU zones", found, least);
}
