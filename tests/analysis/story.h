/* Writes JSON Lines for a made-up run of one process, for what no software driver can show at will.
 * Times are milliseconds. */
#ifndef TESTS_ANALYSIS_STORY_H
#define TESTS_ANALYSIS_STORY_H

#include "tests/analysis/query.h"

#include <math.h>
#include <stdio.h>

static struct {
    FILE *file;
    const char *path;
    int frame, submit;
    double frame_start;
} story;

enum { MAIN = 1, WORKER = 2 };

static inline long long ns_of(double ms)
{
    return llround(ms * 1e6) + 1000 * MS;
}

/* `fields` is written with ' for ". */
static inline void tell(const char *type, double start, double end, const char *fields)
{
    fprintf(story.file, "{\"type\":\"%s\",\"pid\":1,\"start_ns\":%lld,\"end_ns\":%lld,", type,
            ns_of(start), ns_of(end));
    for (; *fields; fields++)
        fputc(*fields == '\'' ? '"' : *fields, story.file);
    fputs("}\n", story.file);
}

static inline void story_begin(void)
{
    story.path = scratch_path("story.jsonl");
    story.file = fopen(story.path, "w");
    assert_non_null(story.file);
    story.frame = story.submit = 0;
    story.frame_start = 0;
    tell("thread", 0, 0, "'tid':1,'name':'main'");
    tell("thread", 0, 0, "'tid':2,'name':'worker'");
}

static inline const char *story_end(double end)
{
    tell("process", -1, end, "'name':'game'");
    fclose(story.file);
    return story.path;
}

static inline void zone(int tid, const char *name, double start, double end)
{
    tell("cpu_zone", start, end, test_format("'tid':%d,'name':'%s'", tid, name));
}

/* The main thread ran for `cpu` of that time, and slept for the rest. */
static inline void clocked(double start, double end, double cpu)
{
    tell("thread_time", start, end,
         test_format("'tid':1,'cpu_ns':%lld,'sleeps':%d,'preemptions':0", llround(cpu * 1e6),
                     cpu < end - start - 1e-6));
}

/* A zone of the latest submit. */
static inline void work(const char *queue, const char *kind, const char *name, double submitted,
                        double start, double end, const char *more)
{
    tell("gpu_zone", start, end,
         test_format("'api':'vulkan','queue':'%s','kind':'%s','name':'%s','submit':%d,"
                     "'submit_ns':%lld,'submit_tid':1%s",
                     queue, kind, name, story.submit, ns_of(submitted), more));
}

/* With one pass, unless its name is NULL. Returns the id of the arrow that leaves it. */
static inline int submit(const char *queue, const char *pass, double submitted, double start,
                         double end, const char *more)
{
    story.submit++;
    work(queue, "submit", "submit", submitted, start, end,
         test_format(",'flows_out':[%d]%s", story.submit, more));
    if (pass)
        work(queue, "pass", pass, submitted, start, end, "");
    return story.submit;
}

/* A zone on the queue "gl", which is proven busy from `busy_start` on. */
static inline void gl_work(const char *kind, const char *name, double start, double busy_start,
                           double end)
{
    const char *whose = test_format("'queue':'gl','submit_tid':1,'submit_ns':%lld", ns_of(start));
    tell("gpu_zone", start, end,
         test_format("'api':'opengl','kind':'%s','name':'%s',%s", kind, name, whose));
    tell("gpu_busy", busy_start, end, whose);
}

static inline void wait_for(int arrow, double start, double end)
{
    tell("cpu_zone", start, end,
         test_format("'tid':1,'name':'vkWaitForFences','flows_in':[%d]", arrow));
}

/* Returns `end`. */
static inline double end_frame(double end)
{
    tell("frame", story.frame_start, end,
         test_format("'name':'frame','tid':1,'number':%d", ++story.frame));
    return story.frame_start = end;
}

enum { FRAMES = 40, ODD = 20 };

#define EACH_FRAME(number) \
    int number = 1;        \
    (number) <= FRAMES;    \
    (number)++

static inline struct outcome explain(const char *trace)
{
    return run_gpuzone("explain", trace, "--json");
}

#define RUN ".verdicts[0] | [.cause,.culprit]"
#define WORST ".verdicts[1] | [.frame,.cause,.culprit]"

#endif
