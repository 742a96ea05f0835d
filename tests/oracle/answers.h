/* Reading gpuzone's JSON, and keeping the score. */
#ifndef TESTS_ORACLE_ANSWERS_H
#define TESTS_ORACLE_ANSWERS_H

#include "tests/oracle/plan.h"
#include "tests/support/timeline.h"

#include <string.h>

/* The first three go from better to worse. A void run is one whose plant did not take. */
enum grade { RIGHT, UNCLEAR, WRONG, VOID, GRADE_COUNT };

struct score {
    enum grade grade;
    const char *fault;                         /* NULL if right */
    const char *verdict;                       /* in words; NULL if there was none */
    bool named_shader;                         /* the right one */
    bool due[EXTRA_COUNT], found[EXTRA_COUNT]; /* in the verdict on the plant */
};

#define for_each(item, object, field)                                                   \
    for (yajl_val item, *item##_at = array_of(object, field)->u.array.values,           \
                        *item##_end = item##_at + array_of(object, field)->u.array.len; \
         item##_at < item##_end && ((item) = *item##_at); item##_at++)

static inline yajl_val array_of(yajl_val object, const char *field)
{
    yajl_val array = event_field(object, field);
    if (!YAJL_IS_ARRAY(array))
        test_fail("there is no array %s", field);
    return array;
}

static inline const char *text_or_null(yajl_val object, const char *field)
{
    yajl_val value = event_field(object, field);
    return YAJL_GET_STRING(value);
}

static inline bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* Keeps the worst. */
static inline void mark(struct score *score, enum grade grade, const char *fault)
{
    if (grade > score->grade) {
        score->grade = grade;
        score->fault = fault;
    }
}

#endif
