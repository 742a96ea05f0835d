/* What a trace says of each shader. Add the events in any order, and call shader_catalog_finish().
 * Its strings are the trace's. */
#ifndef GPUZONE_ANALYSIS_SHADERS_CATALOG_H
#define GPUZONE_ANALYSIS_SHADERS_CATALOG_H

#include "analysis/shaders/figures.h"

/* A name that is made up holds the whole id, or its start. */
enum { SHADER_ID_SIZE = 12, SHORT_ID_SIZE = 6 };

struct shader_facts {
    struct map_entry entry;     /* by the process's index, and the id */
    struct trace_shader shader; /* named by its id, if only a zone or a statistic tells of it */
    ARRAY(struct trace_shader_statistic) statistics; /* part by part */
    ARRAY(struct trace_shader_code) codes;
    struct shader_figures figures; /* after shader_catalog_finish() */
};

/* Starts as zeros. */
struct shader_catalog {
    struct map shaders;
    ARRAY(const struct trace_queue *) queues;
};

void shader_catalog_add(struct shader_catalog *catalog, const struct trace_shader *shader);
void shader_catalog_add_statistic(struct shader_catalog *catalog,
                                  const struct trace_shader_statistic *statistic);
void shader_catalog_add_code(struct shader_catalog *catalog, const struct trace_shader_code *code);
/* Occupancy needs the name of the device. */
void shader_catalog_add_queue(struct shader_catalog *catalog, const struct trace_queue *queue);
void shader_catalog_finish(struct shader_catalog *catalog);
void shader_catalog_free(struct shader_catalog *catalog);

/* Adds the shader if the trace does not describe it. It may be called during the reading, since
 * shaders never move. */
const struct shader_facts *shader_catalog_get(struct shader_catalog *catalog,
                                              const struct trace_process *process, const char *id);
/* The same for the shader that a CPU or GPU zone points to. NULL if it points to none. */
const struct shader_facts *shader_of_zone(struct shader_catalog *catalog,
                                          const struct trace_process *process,
                                          const struct trace_zone *zone);

/* Whether the pattern matches its name or hint, or is its id, whole or short. */
bool shader_matches(const struct trace_shader *shader, const char *pattern);

/* Callbacks named take_shader, take_shader_statistic and take_shader_code, for a visitor whose
 * context is a `type` with the catalog as its `member`. SHADER_CATALOG_CALLBACKS lists them. */
#define SHADER_CATALOG_CALLBACK_(type, member, kind, add)                    \
    static bool take_##kind(void *context, const struct trace_##kind *event) \
    {                                                                        \
        add(&((type *)context)->member, event);                              \
        return true;                                                         \
    }
#define DEFINE_SHADER_CATALOG_CALLBACKS(type, member)                                      \
    SHADER_CATALOG_CALLBACK_(type, member, shader, shader_catalog_add)                     \
    SHADER_CATALOG_CALLBACK_(type, member, shader_statistic, shader_catalog_add_statistic) \
    SHADER_CATALOG_CALLBACK_(type, member, shader_code, shader_catalog_add_code)
#define SHADER_CATALOG_CALLBACKS                                      \
    .shader = take_shader, .shader_statistic = take_shader_statistic, \
    .shader_code = take_shader_code

#endif
