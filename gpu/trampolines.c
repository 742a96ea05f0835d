/* The trampolines, in assembly: C cannot pass on arguments that it does not know. */
#include "gpu/trampolines.h"

#include <stddef.h>

/* ENTRY notes trampoline_index in a scratch register, after the landing pad that an indirect call
 * may need. BODY keeps the registers that can hold arguments; those on the stack stay in place. */
/* clang-format off */
#if defined(__ELF__) && defined(__x86_64__)
#define ENTRY "endbr64; movl $trampoline_index, %r11d; jmp 1f\n"
#define BODY \
    ".irp r, rdi, rsi, rdx, rcx, r8, r9\n push %\\r; .cfi_adjust_cfa_offset 8\n .endr\n" \
    "sub $136, %rsp; .cfi_adjust_cfa_offset 136\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n .endr\n" \
    "movl %r11d, %esi\n" \
    "call trampoline_enter\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\n(%rsp), %xmm\\n\n .endr\n" \
    "add $136, %rsp; .cfi_adjust_cfa_offset -136\n" \
    ".irp r, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r; .cfi_adjust_cfa_offset -8\n .endr\n" \
    "jmp *%rax\n"
#elif defined(__ELF__) && defined(__i386__)
#define ENTRY "endbr32; movl $trampoline_index, %eax; jmp 1f\n"
#define BODY \
    "sub $12, %esp; .cfi_adjust_cfa_offset 12\n" \
    "movl %eax, 4(%esp)\n" \
    "movl 16(%esp), %eax; movl %eax, (%esp)\n" \
    "call trampoline_enter\n" \
    "add $12, %esp; .cfi_adjust_cfa_offset -12\n" \
    "jmp *%eax\n"
#elif defined(__ELF__) && defined(__aarch64__)
#define ENTRY "hint 34; mov w9, trampoline_index; b 1f\n"
#define BODY \
    "stp x29, x30, [sp, -208]!; .cfi_def_cfa_offset 208\n" \
    ".cfi_offset x29, -208; .cfi_offset x30, -200\n" \
    "mov x29, sp\n" \
    "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]\n" \
    "stp q0, q1, [sp, 80]; stp q2, q3, [sp, 112]; stp q4, q5, [sp, 144]; stp q6, q7, [sp, 176]\n" \
    "mov w1, w9\n" \
    "bl trampoline_enter\n" \
    "mov x16, x0\n" \
    "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]\n" \
    "ldp q0, q1, [sp, 80]; ldp q2, q3, [sp, 112]; ldp q4, q5, [sp, 144]; ldp q6, q7, [sp, 176]\n" \
    "ldp x29, x30, [sp], 208; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30\n" \
    "br x16\n"
#endif

#ifdef ENTRY
#define ENTRY_SIZE 16
#define TEXT(macro) TEXT_OF(macro)
#define TEXT_OF(value) #value

__asm__(".pushsection .text\n"
        ".globl trampolines; .hidden trampolines; .hidden trampoline_enter\n"
        ".type trampolines, %function\n"
        ".balign " TEXT(ENTRY_SIZE) "\n"
        "trampolines: .cfi_startproc\n"
        ".set trampoline_index, 0\n"
        ".rept " TEXT(TRAMPOLINE_COUNT) "\n"
        ENTRY
        ".balign " TEXT(ENTRY_SIZE) "\n"
        ".set trampoline_index, trampoline_index + 1\n"
        ".endr\n"
        "1:\n"
        BODY
        ".cfi_endproc\n"
        ".size trampolines, . - trampolines\n"
        ".popsection");
/* clang-format on */

extern __attribute__((visibility("hidden"))) const char trampolines[TRAMPOLINE_COUNT][ENTRY_SIZE];

static trampoline_handler *_Atomic shared_handler;

/* Only the assembly calls this. */
__attribute__((used)) os_function trampoline_enter(void *handle, uint32_t index)
{
    return atomic_load(&shared_handler)(handle, index);
}

os_function trampoline_get(uint32_t index, trampoline_handler *handler)
{
    shared_handler = handler;
    return index < TRAMPOLINE_COUNT ? (os_function)trampolines[index] : NULL;
}
#else
os_function trampoline_get(uint32_t index, trampoline_handler *handler)
{
    (void)index, (void)handler;
    return NULL;
}
#endif
