/* The time of a pass that several shaders share is never said to be any one's. */
#include "cli/explain/shader_wording.h"

#include <math.h>

#define SAY(...) WORDS(wording->texts, __VA_ARGS__)

enum { MOST_SHADERS = 5, LEAST_SHADER_PERCENT = 3 };

static const struct shader_facts *shader_of(struct shader_catalog *shaders,
                                            const struct gpu_node *part)
{
    return shader_catalog_get(shaders, part->name->queue->process, part->shaders->id);
}

const char *shader_words(struct map *texts, const struct shader_facts *facts)
{
    const struct trace_shader *shader = &facts->shader;
    return strstr(shader->name, shader->id) ? WORDS(texts, "'%s'", shader->name)
                                            : WORDS(texts, "'%s' (%s)", shader->name, shader->id);
}

static double shader_count_of(const struct gpu_node *part)
{
    return part->shaders->count ? (double)part->shaders->count : NAN;
}

static const char *shared_pass_words(const struct wording *wording, const struct gpu_node *part,
                                     const char *shader)
{
    const char *pass = part->name == wording->finding->gpu.culprit->name
                           ? "That pass"
                           : SAY("Within it, the pass '%s'", part->name->site->name);
    const char *holds = part->shaders->count
                            ? SAY("holds %" PRIu32 " shaders", part->shaders->count)
                            : "may hold several shaders";
    if (part->has_draws)
        return SAY("%s %s. Its draws' timestamps miss %s of it, so they cannot say which is slow; "
                   "%s has the most draws.",
                   pass, holds, time_text(part->actual.ns).text, shader);
    return SAY("%s %s, and only --detail draw can split its %s among them; by count, the main one "
               "is %s.",
               pass, holds, time_text(part->actual.ns).text, shader);
}

static const char *own_shader_words(const struct wording *wording, const struct gpu_node *part,
                                    const struct shader_facts *facts)
{
    const struct gpu_profile *gpu = &wording->finding->gpu;
    const char *shader = shader_words(wording->texts, facts);
    if (part->actual.ns < gpu->culprit->actual.ns - gpu->culprit->actual.ns / 50 ||
        gpu_profile_shader_count(gpu, gpu->culprit) > 1)
        return SAY("Its %s shader is %s, with %s.", gpu->has_base ? "most grown" : "dearest",
                   shader, time_text(part->actual.ns).text);
    return strcmp(gpu->culprit->name->site->name, facts->shader.name) != 0
               ? SAY("Its shader is %s.", shader)
           : strstr(facts->shader.name, facts->shader.id)
               ? NULL
               : SAY("That is the shader %s.", facts->shader.id);
}

static void list_shaders(const struct wording *wording, struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    gpu_parts parts = gpu_profile_parts(&finding->gpu, finding->gpu.culprit);
    const int64_t least_ns = finding->gpu.culprit->growth_ns / 100 * LEAST_SHADER_PERCENT;
    for (size_t i = 0; i < parts.count && verdict->shaders.count < MOST_SHADERS; i++) {
        const struct gpu_node *part = parts.items[i];
        if (!part->shaders || part->growth_ns < least_ns)
            continue;
        const struct shader_facts *facts = shader_of(&wording->circumstances->shaders, part);
        const struct verdict_shader row = {
            SAY("%s", facts->shader.name),
            SAY("%s", facts->shader.id),
            part->actual.ns,
            finding->has_typical ? part->typical.ns : NO_TIME,
            shader_count_of(part),
            part->shaders->count == 1
                ? NULL
                : SAY("not its own: of all shaders in '%s'", part->name->site->name)};
        ARRAY_APPEND(verdict->shaders, row);
    }
    free(parts.items);
}

const char *verdict_add_shaders(const struct wording *wording, struct verdict *verdict)
{
    const struct gpu_profile *gpu = &wording->finding->gpu;
    if (verdict->cause != CAUSE_GPU || !gpu->culprit)
        return "";
    list_shaders(wording, verdict);
    const struct gpu_node *part = gpu_profile_main_part(gpu, gpu->culprit);
    if (!part)
        return "";
    const struct shader_facts *facts = shader_of(&wording->circumstances->shaders, part);
    verdict->shader = SAY("%s", facts->shader.id);
    verdict->shader_name = SAY("%s", facts->shader.name);
    verdict->shader_count = shader_count_of(part);
    const char *words = part->shaders->count == 1
                            ? own_shader_words(wording, part, facts)
                            : shared_pass_words(wording, part, shader_words(wording->texts, facts));
    return words ? SAY(" %s", words) : "";
}

/* The dearest of all the GPU's work, whatever the cause; or NULL. */
static const struct gpu_node *dearest_shaded_part(const struct gpu_profile *gpu)
{
    gpu_parts parts = gpu_profile_parts(gpu, NULL);
    const struct gpu_node *dearest = NULL;
    for (size_t i = 0; !dearest && i < parts.count; i++)
        dearest = parts.items[i]->shaders ? parts.items[i] : NULL;
    free(parts.items);
    return dearest;
}

/* Which work the user is led to, and how that is said. */
struct lead {
    const struct gpu_node *part; /* or NULL */
    const char *subject;         /* what has it as its shader */
};

static struct lead lead_of_verdict(struct explanation *explanation, const struct finding *findings,
                                   size_t index)
{
    const struct verdict *verdict = &explanation->verdicts.items[index];
    const struct gpu_profile *gpu = &findings[index].gpu;
    return (struct lead){verdict->shader ? gpu_profile_main_part(gpu, gpu->culprit) : NULL,
                         strcmp(verdict->scope, "frame") == 0
                             ? WORDS(&explanation->texts, "frame %" PRIu64, verdict->frame)
                             : "the run"};
}

static struct lead choose_lead(struct explanation *explanation, const struct finding *findings,
                               uint64_t frame)
{
    const size_t count = explanation->verdicts.count;
    struct lead lead = {0};
    if (frame && count > 1)
        lead = lead_of_verdict(explanation, findings, 1);
    for (size_t i = 0; !lead.part && i < count; i++)
        lead = lead_of_verdict(explanation, findings, i);
    return lead.part ? lead : (struct lead){dearest_shaded_part(&findings->gpu), NULL};
}

static const char *lead_words(struct map *texts, struct lead lead, const struct finding *run,
                              const char *shader)
{
    const struct gpu_node *part = lead.part;
    const char *amount =
        WORDS(texts, "%s of the GPU's %s in %s", time_text(part->actual.ns).text,
              time_text(most_of(part->actual.ns, run->row.actual.ns[USE_GPU_BUSY])).text,
              run->sample_count ? "a typical frame" : "the run");
    if (part->shaders->count == 1)
        return lead.subject ? WORDS(texts, "The shader behind %s is %s. To get its code",
                                    lead.subject, shader)
                            : WORDS(texts, "The dearest shader is %s, with %s. To get its code",
                                    shader, amount);
    const char *pass =
        lead.subject
            ? WORDS(texts, "The pass behind %s is '%s'.", lead.subject, part->name->site->name)
            : WORDS(texts, "The dearest pass is '%s', with %s.", part->name->site->name, amount);
    return WORDS(texts, "%s %s", pass,
                 part->has_draws ? "To get the code of all its shaders"
                                 : "A recording with --detail draw may show which of its shaders "
                                   "is slow. To get the code of its main one");
}

void explanation_add_way_to_code(struct explanation *explanation, const struct finding *findings,
                                 struct shader_catalog *shaders, const char *trace_path,
                                 uint64_t frame)
{
    struct map *texts = &explanation->texts;
    const struct lead lead = choose_lead(explanation, findings, frame);
    if (!lead.part)
        return;
    const struct shader_facts *facts = shader_of(shaders, lead.part);
    explanation->way_to_code.text =
        WORDS(texts, "%s%s:", lead_words(texts, lead, findings, shader_words(texts, facts)),
              facts->codes.count ? "" : ", record again with --shaders, and then run");
    /* shell_word() would take a name that starts with a dash for a path. */
    const char *pass = lead.part->name->site->name;
    const bool takes_pass = lead.part->shaders->count != 1 && lead.part->has_draws;
    const char *name = !takes_pass      ? facts->shader.id
                       : pass[0] == '-' ? WORDS(texts, "[-]%s", pass + 1)
                                        : pass;
    explanation->way_to_code.command =
        WORDS(texts, "gpuzone shaders %s --name %s --dump shader-code",
              strcmp(trace_path, "-") == 0 ? "-" : words_keep(texts, shell_word(trace_path)),
              words_keep(texts, shell_word(name)));
}
