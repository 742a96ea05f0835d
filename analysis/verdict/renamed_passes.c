/* Tells a pass's size and formats from its name, as in "pass 640x480 RGBA8+D32F (sky)". */
#include "analysis/verdict/renamed_passes.h"

#include "os/command/text.h"

/* Matching takes quadratic time, and a frame has far fewer. */
enum { MOST_PASSES = 512 };

struct pass_name {
    struct map_entry entry; /* by the name's address */
    const struct gpu_name *name, *judged_name;
};

void pass_names_add(pass_names *passes, const struct gpu_name *name)
{
    if (name->rank != RANK_PASS || map_count(passes) == MOST_PASSES || map_find(passes, name, 0) ||
        !os_pattern_matches("pass [0-9]*x[0-9]*", name->site->name, 0))
        return;
    struct pass_name *pass = allocated(map_get(passes, name, 0, sizeof *pass));
    pass->name = pass->judged_name = name;
}

static size_t target_size(const char *name)
{
    const char *shader = strstr(name, " (");
    return shader ? (size_t)(shader - name) : strlen(name);
}

static bool have_same_target(const struct gpu_name *a, const struct gpu_name *b)
{
    const size_t size = target_size(a->site->name);
    return size == target_size(b->site->name) && memcmp(a->site->name, b->site->name, size) == 0;
}

void pass_names_match(pass_names *other, const pass_names *judged)
{
    for (MAP_EACH(pass_name, missing, judged)) {
        if (map_find(other, missing->name, 0))
            continue;
        for (MAP_EACH(pass_name, pass, other)) {
            if (pass->judged_name == pass->name && !map_find(judged, pass->name, 0) &&
                have_same_target(pass->name, missing->name)) {
                pass->judged_name = missing->name;
                break;
            }
        }
    }
}

const struct gpu_name *pass_names_resolve(const pass_names *passes, const struct gpu_name *name)
{
    const struct pass_name *pass = name->rank == RANK_PASS ? map_find(passes, name, 0) : NULL;
    return pass ? pass->judged_name : name;
}
