/* The hook for programs that load OpenGL by hand. What RTLD_NEXT and RTLD_DEFAULT mean depends on
 * who calls dlsym(), so every other lookup must reach it by a jump, which C cannot promise. */
#include "layers/opengl/preload.h"
#include "layers/opengl/real_dlsym.h"

#include <stddef.h>

/* Returned in two registers; on 32-bit x86, through a pointer that the callee pops. */
struct dlsym_decision {
    void *found;
    dlsym_fn *jump_to; /* NULL: return `found` */
};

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

#ifdef DLSYM_VERSION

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
