/* Puts into words which shaders are behind GPU work, and how to get their code. */
#ifndef GPUZONE_CLI_EXPLAIN_SHADER_WORDING_H
#define GPUZONE_CLI_EXPLAIN_SHADER_WORDING_H

#include "cli/explain/wording.h"

/* As in "'bloom' (1a2b3c4d5e6f)". */
const char *shader_words(struct map *texts, const struct shader_facts *facts);

/* Returns what finding_reason() is to say of the culprit's shader. */
const char *verdict_add_shaders(const struct wording *wording, struct verdict *verdict);

/* `findings` has one for each of the explanation's verdicts. `frame` is the one that the user asked
 * about, or 0. */
void explanation_add_way_to_code(struct explanation *explanation, const struct finding *findings,
                                 struct shader_catalog *shaders, const char *trace_path,
                                 uint64_t frame);

#endif
