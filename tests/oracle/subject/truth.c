/* Works out from the ledger whether the plant dominated, in which frame, and who the culprit is.
 * Time counts for the plant only while it both went on and held the renderer up. */
#include "tests/oracle/subject/ledger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The frames before this one fill the queues. */
enum { FIRST_FRAME = 6, POINTS = 500 };

static const double DOMINANT_SHARE = 0.75, TURN_SHARE = 0.3, TIE = 0.9;
static const double HITCH_FACTOR = 4, AGREEING_FRAMES = 0.66;

static int64_t frame_ns(unsigned frame)
{
    return ledger.frame_ends_ns[frame] - ledger.frame_ends_ns[frame - 1];
}

static int compare(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* Of one value per frame. */
static int64_t median(int64_t values[MAX_FRAMES])
{
    unsigned count = plan.frames - FIRST_FRAME;
    qsort(values + FIRST_FRAME, count, sizeof *values, compare);
    return values[FIRST_FRAME + count / 2];
}

/* The roles of the spans at evenly spaced points of one frame. */
struct picture {
    unsigned roles[POINTS];
};

static struct picture picture_of(unsigned frame)
{
    struct picture picture = {0};
    int64_t start_ns = ledger.frame_ends_ns[frame - 1], length_ns = frame_ns(frame);
    for (const struct span *span = ledger.spans; span < ledger.spans + ledger.span_count; span++) {
        if (span->end_ns < start_ns || span->start_ns > start_ns + length_ns)
            continue;
        unsigned roles = span->roles;
        /* On llvmpipe the drawing is somewhere in the driver's calls, and no timer says where. */
        if (plan.driver == LLVMPIPE && plan.cause == GPU && roles & (IN_DRIVER | IN_WINDOW))
            roles |= ON_GPU;
        else if (plan.cause == GPU && plan.is_hitch && span->frame != plan.hitch_frame)
            roles &= ~(unsigned)ON_GPU;
        for (int i = 0; i < POINTS; i++) {
            int64_t ns = start_ns + length_ns * i / POINTS;
            picture.roles[i] |= span->start_ns <= ns && ns < span->end_ns ? roles : 0;
        }
    }
    return picture;
}

/* Of the points that have the first role, and one of the second. */
static double share(const struct picture *picture, unsigned first, unsigned second)
{
    int count = 0;
    for (int i = 0; i < POINTS; i++)
        count += picture->roles[i] & first && picture->roles[i] & second;
    return (double)count / POINTS;
}

static double planted_share(unsigned frame)
{
    struct picture picture = picture_of(frame);
    if (plan.cause == GPU)
        return share(&picture, ON_GPU, IN_DRIVER | IN_WINDOW);
    if (plan.cause == STALL) {
        double waiting = share(&picture, ON_GPU, IN_STALL),
               working = share(&picture, PLANTED, HELD);
        bool takes_turns = waiting >= TURN_SHARE && working >= TURN_SHARE;
        return !plan.turns || takes_turns ? waiting + working : 0;
    }
    /* A GPU that is nearly always busy would be a second cause. */
    if (share(&picture, ON_GPU, ON_GPU) >= DOMINANT_SHARE)
        return 0;
    return share(&picture, PLANTED, plan.cause == PRESENT ? IN_WINDOW : HELD);
}

struct finding {
    const char *doubt; /* NULL: the plant took */
    unsigned frame;    /* of a hitch */
    double share;
};

static struct finding find_hitch(int64_t typical_ns)
{
    struct finding finding = {.frame = FIRST_FRAME};
    for (unsigned frame = FIRST_FRAME; frame < plan.frames; frame++) {
        if (frame_ns(frame) > frame_ns(finding.frame))
            finding.frame = frame;
    }
    finding.share = planted_share(finding.frame);
    /* The main thread may be two frames ahead, and the GPU some behind. */
    if (finding.frame + 2 < plan.hitch_frame ||
        finding.frame > plan.hitch_frame + plan.frames_in_flight + 2)
        finding.doubt = "another frame was longer";
    else if ((double)frame_ns(finding.frame) < HITCH_FACTOR * (double)typical_ns)
        finding.doubt = "the hitch was too short";
    else if (finding.share < DOMINANT_SHARE)
        finding.doubt = "the plant was too small a part of the hitch";
    return finding;
}

static struct finding find_limit(void)
{
    double planted_ns = 0, all_ns = 0, agreeing = 0;
    for (unsigned frame = FIRST_FRAME; frame < plan.frames; frame++) {
        double planted = planted_share(frame);
        planted_ns += planted * (double)frame_ns(frame);
        all_ns += (double)frame_ns(frame);
        agreeing += planted >= DOMINANT_SHARE;
    }
    /* With no frames the start-up and the ending count too. The first frames count as neither. */
    if (plan.boundary == BY_NOTHING)
        all_ns = (double)(now_ns() - ledger.start_ns -
                          (ledger.frame_ends_ns[FIRST_FRAME - 1] - ledger.frame_ends_ns[0]));
    struct finding finding = {.share = planted_ns / all_ns};
    if (finding.share < DOMINANT_SHARE)
        finding.doubt = "the plant was too small a part of the run";
    else if (agreeing < AGREEING_FRAMES * (plan.frames - FIRST_FRAME))
        finding.doubt = "the plant limited too few frames";
    return finding;
}

/* A name's cost by two fair measures. For a hitch both are its growth. */
struct cost {
    const char *name;
    int64_t total_ns, typical_ns;
};

static struct cost cost_of(const char *name)
{
    int64_t by_frame[MAX_FRAMES] = {0}, total_ns = 0;
    for (const struct span *span = ledger.spans; span < ledger.spans + ledger.span_count; span++) {
        if (span->name == name) {
            by_frame[span->frame] += span->end_ns - span->start_ns;
            total_ns += span->end_ns - span->start_ns;
        }
    }
    int64_t in_hitch_ns = by_frame[plan.hitch_frame], typical_ns = median(by_frame);
    if (plan.is_hitch)
        total_ns = typical_ns = in_hitch_ns - typical_ns;
    return (struct cost){name, total_ns, typical_ns};
}

/* The dearest name, and any that the clocks cannot tell from it. */
static void print_culprits(void)
{
    struct cost costs[2 * MAX_PASSES], most = {0};
    unsigned count = 0;
    for (const struct span *span = ledger.spans; span < ledger.spans + ledger.span_count; span++) {
        bool is_new = span->name && span->roles & (plan.cause == GPU ? ON_GPU : PLANTED | IN_STALL);
        for (unsigned i = 0; i < count; i++)
            is_new &= costs[i].name != span->name;
        if (!is_new)
            continue;
        NEED(count < sizeof costs / sizeof *costs);
        struct cost cost = costs[count++] = cost_of(span->name);
        most.total_ns = cost.total_ns > most.total_ns ? cost.total_ns : most.total_ns;
        most.typical_ns = cost.typical_ns > most.typical_ns ? cost.typical_ns : most.typical_ns;
    }
    const char *comma = "";
    for (const struct cost *cost = costs; cost < costs + count; cost++) {
        if ((double)cost->total_ns >= TIE * (double)most.total_ns ||
            (double)cost->typical_ns >= TIE * (double)most.typical_ns) {
            printf("%s\"%s\"", comma, cost->name);
            comma = ",";
        }
    }
}

/* Of all frames that have one: the median time in a barrier. */
static int64_t barrier_ns(void)
{
    int64_t by_frame[MAX_FRAMES] = {0};
    for (const struct span *span = ledger.spans; span < ledger.spans + ledger.span_count; span++)
        by_frame[span->frame] += span->roles & IN_BARRIER ? span->end_ns - span->start_ns : 0;
    return plan.is_hitch ? by_frame[plan.hitch_frame] : median(by_frame);
}

void truth_print(void)
{
    int64_t lengths[MAX_FRAMES];
    for (unsigned frame = FIRST_FRAME; frame < plan.frames; frame++)
        lengths[frame] = frame_ns(frame);
    int64_t typical_ns = median(lengths);
    struct finding finding = plan.is_hitch ? find_hitch(typical_ns) : find_limit();

    printf("{\"doubt\":\"%s\",\"share\":%.2f,\"typical_ns\":%" PRId64,
           finding.doubt ? finding.doubt : "", finding.share, typical_ns);
    if (plan.is_hitch)
        printf(",\"start_ns\":%" PRId64 ",\"end_ns\":%" PRId64,
               ledger.frame_ends_ns[finding.frame - 1], ledger.frame_ends_ns[finding.frame]);
    if (ledger.work_wall_ns)
        printf(",\"core_share\":%.2f", (double)ledger.work_cpu_ns / (double)ledger.work_wall_ns);
    if (plan.extras[BARRIERS])
        printf(",\"barrier_ns\":%" PRId64, barrier_ns());
    printf(",\"culprits\":[");
    print_culprits();
    puts("]}");
}
