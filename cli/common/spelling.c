/* Finds the word that the user probably meant. */
#include "cli/common/spelling.h"

#include "cli/common/messages.h"
#include "format/settings.h"

#include <ctype.h>

enum { MOST_EDITS = 2 };

static bool is_same(char one, char other)
{
    return tolower((unsigned char)one) == tolower((unsigned char)other);
}

/* An edit is an insertion, a deletion, a replacement or a swap of neighbours. */
static bool is_within_edits(const char *typed, const char *word, int edits)
{
    for (; *typed && is_same(*typed, *word); typed++)
        word++;
    if (!*typed && !*word)
        return true;
    if (edits-- == 0)
        return false;
    const bool is_swap =
        *typed && *word && is_same(typed[0], word[1]) && is_same(typed[1], word[0]);
    return (*typed && is_within_edits(typed + 1, word, edits)) ||
           (*word && is_within_edits(typed, word + 1, edits)) ||
           (*typed && *word && is_within_edits(typed + 1, word + 1, edits)) ||
           (is_swap && is_within_edits(typed + 2, word + 2, edits));
}

void guess_consider(struct guess *guess, const char *word)
{
    const size_t size = strlen(guess->typed);
    /* Two edits turn any short word into any other. */
    const int most = size > 3 ? MOST_EDITS : size > 1;
    const bool is_start = size > 0 && strncasecmp(guess->typed, word, size) == 0;
    for (int edits = 0; edits <= MOST_EDITS && (!guess->best || edits < guess->distance); edits++) {
        if ((edits <= most && is_within_edits(guess->typed, word, edits)) || (edits && is_start)) {
            guess->best = word;
            guess->distance = edits;
        }
    }
}

const char *guess_variable(const char *entry)
{
    entry += strlen(VARIABLE_PREFIX);
    char *typed = allocated(strndup(entry, strcspn(entry, "=")));
    struct guess guess = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(variable_names); i++)
        guess_consider(&guess, variable_names[i]);
    free(typed);
    return guess.best;
}
