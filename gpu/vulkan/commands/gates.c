/* The gates, in assembly: a jump leaves any arguments where they are. */
#include "gpu/vulkan/commands/gates.h"

#include "cpu/permanent.h"
#include "os/locks.h"

#define GATE_SIZE 16
#define HOLDS_COUNT 8

/* clang-format off */
#if defined(__ELF__) && defined(__x86_64__)
#define JUMP "endbr64; jmp *gate_targets + 8 * gate_index(%rip)\n"
#elif defined(__ELF__) && defined(__i386__)
#define JUMP "endbr32; call 1f; 1: pop %eax; jmp *gate_targets + 4 * gate_index - 1b(%eax)\n"
#elif defined(__ELF__) && defined(__aarch64__)
#define JUMP "hint 34; adrp x16, gate_targets + 8 * gate_index\n" \
             "ldr x16, [x16, :lo12:gate_targets + 8 * gate_index]; br x16\n"
#endif

#ifdef JUMP
#define GATE_COUNT 256 /* a driver has under a hundred such commands */
#define TEXT(macro) TEXT_OF(macro)
#define TEXT_OF(value) #value

__asm__(".pushsection .text\n"
        ".globl gate_code; .hidden gate_code; .hidden gate_targets\n"
        ".type gate_code, %function\n"
        ".balign " TEXT(GATE_SIZE) "\n"
        "gate_code: .cfi_startproc\n"
        ".set gate_index, 0\n"
        ".rept " TEXT(GATE_COUNT) "\n"
        JUMP
        ".balign " TEXT(GATE_SIZE) "\n"
        ".set gate_index, gate_index + 1\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".size gate_code, . - gate_code\n"
        ".popsection");
/* clang-format on */

extern __attribute__((visibility("hidden"))) const char gate_code[GATE_COUNT][GATE_SIZE];
__attribute__((used)) _Atomic os_function gate_targets[GATE_COUNT];

static os_function gate_address(size_t index)
{
    return index < GATE_COUNT ? (os_function)gate_code[index] : NULL;
}
#else
static _Atomic os_function gate_targets[1];

static os_function gate_address(size_t index)
{
    (void)index;
    return NULL;
}
#endif

/* Never freed. Devices whose driver gives the same function share a gate. */
struct gate {
    const struct gate *older;
    size_t index;
    os_function next, hook;
    enum detail least_detail;
};

static const struct gate *newest;
static os_mutex lock = OS_MUTEX_INIT; /* for that list, the targets, and changing the details */
OS_UNLOCK_IN_CHILD(&lock)

static struct gate_holds all_holds[HOLDS_COUNT];
_Atomic enum detail gates_detail, gates_assured_detail;

static void gate_aim(const struct gate *gate, enum detail detail)
{
    gate_targets[gate->index] = detail >= gate->least_detail ? gate->hook : gate->next;
}

static const struct gate *gate_find_or_add(struct gate wanted)
{
    for (const struct gate *each = newest; each; each = each->older) {
        if (each->next == wanted.next && each->hook == wanted.hook)
            return each;
    }
    wanted.older = newest;
    wanted.index = newest ? newest->index + 1 : 0;
    struct gate *gate = gate_address(wanted.index) ? permanent_alloc(sizeof *gate) : NULL;
    if (!gate)
        return NULL;
    *gate = wanted;
    gate_aim(gate, gates_detail);
    os_order_for_fork();
    return newest = gate;
}

os_function gate_get(os_function next, os_function hook, enum detail least_detail)
{
    os_lock(&lock);
    const struct gate *gate =
        gate_find_or_add((struct gate){.next = next, .hook = hook, .least_detail = least_detail});
    os_unlock(&lock);
    return gate ? gate_address(gate->index) : hook;
}

struct gate_holds *gate_holds_choose(void)
{
    static atomic_uint turn;
    return &all_holds[turn++ % HOLDS_COUNT];
}

static enum detail highest_held(enum detail detail)
{
    for (size_t i = 0; i < HOLDS_COUNT; i++) {
        for (enum detail each = detail + 1; each <= DETAIL_DRAW; each++)
            detail = all_holds[i].counts[each] ? each : detail;
    }
    return detail;
}

void gates_set(enum detail detail)
{
    os_lock(&lock);
    const enum detail before = gates_detail;
    /* Pairs with gates_hold(): either it sees this and comes here, or its count is seen below. */
    if (detail < before)
        gates_assured_detail = detail;
    detail = highest_held(detail);
    for (const struct gate *each = newest; each && detail != before; each = each->older)
        gate_aim(each, detail);
    gates_detail = detail;
    gates_assured_detail = detail;
    os_unlock(&lock);
}
