/* The hooks as a library that is preloaded or linked ahead of OpenGL, which needs no libglvnd.
 * Whichever way a program finds a function, it gets the hook, and the hook the real function. */
#include "layers/opengl/engine.h"
#include "layers/opengl/libraries.h"
#include "layers/opengl/real_dlsym.h"
#include "layers/opengl/window_calls.h"

static HOOK(glXGetProcAddress);

static const struct hook_entry *find(const char *name)
{
    static const struct hook_entry entries[] = {
        {&hook_eglGetProcAddress, (gl_function)eglGetProcAddress},
        {&hook_glXGetProcAddress, (gl_function)glXGetProcAddress},
        {&hook_glXGetProcAddressARB, (gl_function)glXGetProcAddressARB},
    };
    const struct hook_entry *entry = hook_find(name);
    return entry ? entry : hook_list_find(&(const struct hook_list)HOOK_LIST(entries), name);
}

static gl_function substitute(const char *name, gl_function real, const void *caller)
{
    const struct hook_entry *entry = real && engine_may_load() ? find(name) : NULL;
    return entry && can_be_next((void *)real) ? hook_substitute(entry, real, caller) : real;
}

#define GET_PROC_ADDRESS(function)                                                  \
    gl_function function(const char *name)                                          \
    {                                                                               \
        return substitute(name, NEXT(function)(name), __builtin_return_address(0)); \
    }

GET_PROC_ADDRESS(eglGetProcAddress)
GET_PROC_ADDRESS(glXGetProcAddress)
GET_PROC_ADDRESS(glXGetProcAddressARB)

#ifdef DLSYM_VERSION

/* Whether a lookup that finds our export would find a function without it. To a library,
 * RTLD_DEFAULT also shows all that was opened along with it, and nothing tells what that was. */
static bool exists_without_us(void *library, const char *name, const void *caller)
{
    const void *next = real_dlsym(RTLD_NEXT, name);
    if (next)
        return !is_variable(next);
    return library == RTLD_DEFAULT && !is_ahead_of_layer(caller) && find_in_plug_ins(name, caller);
}

/* What dlsym(), called from `caller`, is to find. False if the lookup is none of our business. */
static bool hook_look_up(void *library, const char *name, const void *caller, void **found)
{
    const struct hook_entry *entry = find(name);
    if (!entry || (library == RTLD_NEXT && !is_ahead_of_layer(caller)))
        return false;
    /* From ahead of us, RTLD_NEXT finds our export if that is the first of all. */
    void *scope = library == RTLD_NEXT ? RTLD_DEFAULT : library;
    void *real = real_dlsym(scope, name);
    if (real == (void *)entry->ours) {
        /* Our exports must not make OpenGL seem present. The last lookup sets dlerror(). */
        *found = real_dlsym(exists_without_us(library, name, caller) ? scope : RTLD_NEXT, name);
        return true;
    }
    /* Another implementation, such as a browser's own OpenGL ES, is left alone. */
    if (library == RTLD_NEXT || !engine_may_load() || !can_be_next(real) ||
        !implementation_offer(real))
        return false;
    *found = (void *)hook_substitute(entry, (gl_function)real, caller);
    dlerror();
    return true;
}

/* Returned in two registers; on 32-bit x86, through a pointer that the callee pops. */
struct dlsym_decision {
    void *found;
    dlsym_fn *jump_to; /* NULL: return `found` */
};

/* The hook for programs that load OpenGL by hand. What RTLD_NEXT and RTLD_DEFAULT mean depends on
 * who calls dlsym(), so every other lookup must reach it by a jump, which C cannot promise. */
/* clang-format off */
#if defined(__x86_64__)
#define DLSYM_CODE \
    "endbr64\n" \
    "mov (%rsp), %rdx\n" \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n" \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n" \
    "call dlsym_decide\n" \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n" \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n" \
    "test %rdx, %rdx\n jz 1f\n jmp *%rdx\n" \
    "1: ret\n"
#elif defined(__i386__)
#define DLSYM_CODE \
    "endbr32\n" \
    "sub $28, %esp\n .cfi_adjust_cfa_offset 28\n" \
    "lea 16(%esp), %eax\n mov %eax, (%esp)\n" \
    "mov 32(%esp), %eax\n mov %eax, 4(%esp)\n" \
    "mov 36(%esp), %eax\n mov %eax, 8(%esp)\n" \
    "mov 28(%esp), %eax\n mov %eax, 12(%esp)\n" \
    "call dlsym_decide\n .cfi_adjust_cfa_offset -4\n" \
    "mov 12(%esp), %eax\n mov 16(%esp), %edx\n" \
    "add $24, %esp\n .cfi_adjust_cfa_offset -24\n" \
    "test %edx, %edx\n jz 1f\n jmp *%edx\n" \
    "1: ret\n"
#elif defined(__aarch64__)
#define DLSYM_CODE \
    "hint 34\n" /* bti c */ \
    "mov x2, x30\n" \
    "stp x29, x30, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n .cfi_rel_offset x30, 8\n" \
    "stp x0, x1, [sp, 16]\n" \
    "bl dlsym_decide\n" \
    "mov x16, x1\n cbz x16, 1f\n ldp x0, x1, [sp, 16]\n" \
    "1: ldp x29, x30, [sp], 32\n .cfi_adjust_cfa_offset -32\n .cfi_restore x30\n" \
    "cbz x16, 2f\n br x16\n" \
    "2: ret\n"
#endif
/* clang-format on */

__asm__(".pushsection .text\n .globl dlsym\n .type dlsym, %function\n .p2align 4\n"
        "dlsym:\n .cfi_startproc\n" DLSYM_CODE ".cfi_endproc\n .size dlsym, .-dlsym\n"
        ".popsection\n");

__attribute__((used)) struct dlsym_decision dlsym_decide(void *library, const char *name,
                                                         const void *caller)
{
    const char *rest = name && name[0] == 'e' ? name + 1 : name;
    /* Calls no function here: a sanitizer that is starting up asks for glob(), and is not ready for
     * any. */
    bool may_be_hooked =
        rest && rest[0] == 'g' && rest[1] == 'l' && rest[2] >= 'A' && rest[2] <= 'Z';
    void *found = NULL;
    if (may_be_hooked && hook_look_up(library, name, caller, &found))
        return (struct dlsym_decision){.found = found};
    return (struct dlsym_decision){.jump_to = next_dlsym()};
}

#endif
