/* Builds traces with shaders, and reads what the commands say of them. Times are microseconds from
 * the start of the current frame, which lasts 1000. */
#ifndef TESTS_SHADERS_SCENE_H
#define TESTS_SHADERS_SCENE_H

#include "tests/cli/files.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder_events.h"

enum { SCENE_PID = 40, SCENE_TID = 41 };
#define SCENE_START_NS INT64_C(5000000000)

struct shader_scene {
    enum gpu_api api; /* these three may be left out */
    const char *device, *driver;
    const char *path;
    struct builder *builder;
    struct builder_source *source;
    struct builder_stream *thread, *queue;
    int64_t frame_ns;
    uint64_t code_count;
};

void scene_begin(struct shader_scene *scene);
/* Submits the zones so far, and ends the frame. */
void scene_end_frame(struct shader_scene *scene);
/* Returns the trace's path. */
const char *scene_end(struct shader_scene *scene);

/* All but the id may be left out. It is then an unnamed compute shader that was never created. */
struct scene_shader {
    const char *id, *name, *hint, *stages, *stage_hashes, *specialization;
    int created_us, creation_us;
    uint32_t tid;
    enum shader_cache cache;
};
/* Returns its name. */
const char *scene_add_shader(struct shader_scene *scene, struct scene_shader shader);
#define SHADER(scene, ...) scene_add_shader(scene, (struct scene_shader){.id = __VA_ARGS__})

void scene_add_statistic(struct shader_scene *scene, const char *id, const char *part,
                         const char *name, uint64_t value);
void scene_add_code(struct shader_scene *scene, const char *id, const char *part,
                    const char *format, const void *bytes, size_t size);

struct scene_zone {
    const char *shader;
    uint64_t shader_count, draws, dispatches; /* 0: it lacks the argument */
};
void scene_open(struct shader_scene *scene, enum mark_scope scope, const char *name, int us,
                struct scene_zone zone);
void scene_close(struct shader_scene *scene, enum mark_scope scope, int us);
#define OPEN(scene, scope, name, us, ...) \
    scene_open(scene, SCOPE_##scope, name, us, (struct scene_zone){.shader = __VA_ARGS__})
#define CLOSE(scene, scope, us) scene_close(scene, SCOPE_##scope, us)
#define ZONE(scene, scope, name, start_us, end_us, ...) \
    (OPEN(scene, scope, name, start_us, __VA_ARGS__), CLOSE(scene, scope, end_us))

/* One table of a command's JSON, as a line per row: the values of the keys, which have spaces
 * between them, with | between those. An unknown value is a dash. */
const char *rows_in(struct outcome outcome, const char *table, const char *keys);

#endif
