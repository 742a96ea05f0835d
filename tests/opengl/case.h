/* A case is a scenario, which runs in a child process, and a check of the trace that it leaves. */
#ifndef TESTS_OPENGL_CASE_H
#define TESTS_OPENGL_CASE_H

#include "samples/opengl/headless.h"
#include "tests/opengl/drivers.h"
#include "tests/support/timeline.h"

#include <gpuzone/opengl.h>

struct gl_case {
    const char *name;
    void (*scenario)(void);
    void (*check)(const struct timeline *timeline);
    const char *detail;
    const char *frames;
    enum gl_driver driver;
    enum profile profile;
    int signal; /* that ends the scenario */
    bool without_layer;
    bool keeps_shaders;
};

/* Each needs the functions NAME and NAME_check, and takes further fields by their designators. */
/* clang-format off */
#define CASE(name, variant, ...) {#name variant, name, name##_check, .driver = __VA_ARGS__}
/* clang-format on */
#define LAYER(name, ...) CASE(name, "", ON_LLVMPIPE, __VA_ARGS__)
#define NO_LAYER(name, ...) \
    CASE(name, " without the layer", ON_LLVMPIPE, .without_layer = true, __VA_ARGS__)
#define ZINK(name, ...) CASE(name, " on Zink", ON_ZINK, __VA_ARGS__)

/* With no argument runs every case; with one, those that match the pattern. */
int cases_main(int argc, char **argv, const struct gl_case *cases, size_t count);

/* Set before that, by a suite that is skipped on the machine's own driver: the reason. */
extern const char *needs_llvmpipe;

/* The one that is running, in the scenario and in the check. */
extern const struct gl_case *this_case;
extern struct outcome this_outcome;

/* For scenarios. */

/* A current context of the case's profile, with a surface, and ready for draw(). */
struct headless scene_open(void);
/* Fails on a pending error. Without the layer, collects as the documentation says to. */
void scene_close(const struct headless *scene);
void swap(const struct headless *scene);
void draw(void);
void zone(const char *name);
/* A program like that of scene_open(), with the label and a colour of its own. */
GLuint program_labelled(const char *label, int shade);
void pause_ms(int ms);

/* For checks. */

#define assert_zones(timeline, count, ...) \
    assert_int_equal(timeline_count(timeline, .type = "gpu_zone", __VA_ARGS__), count)
#define assert_cpu_zones(timeline, count, text) \
    assert_int_equal(timeline_count(timeline, .type = "cpu_zone", .name = (text)), count)

#endif
