// The frame of a suspended flow, from its stack pointer upwards:
//
//   0       4       8     16    24    32    40    48    56
//   +-------+-------+-----+-----+-----+-----+-----+-----+--------+
//   | mxcsr | x87cw | r15 | r14 | r13 | r12 | rbx | rbp | return |
//   +-------+-------+-----+-----+-----+-----+-----+-----+--------+
#include "registers.h"

#define FUNCTION(name) .globl name; .hidden name; .type name, @function; .p2align 4; name:
#define SAVE(reg) push reg; .cfi_adjust_cfa_offset 8; .cfi_rel_offset reg, 0
#define RESTORE(reg) pop reg; .cfi_adjust_cfa_offset -8; .cfi_restore reg

    .text

FUNCTION(switch_registers)
    .cfi_startproc
    SAVE(%rbp); SAVE(%rbx); SAVE(%r12); SAVE(%r13); SAVE(%r14); SAVE(%r15)
    sub     $8, %rsp
    .cfi_adjust_cfa_offset 8
    stmxcsr (%rsp)
    fnstcw  4(%rsp)
    mov     (%rsp), %ecx
    movzwl  4(%rsp), %edx

    mov     REGISTERS_THREAD_POINTER(%rsi), %rax
    mov     %rsp, REGISTERS_STACK_POINTER(%rdi)
    mov     REGISTERS_STACK_POINTER(%rsi), %rsp
    wrfsbase %rax

    // Loading control state is slow, and it hardly ever differs. MXCSR's low six bits are status.
    xor     (%rsp), %ecx
    test    $0xffc0, %ecx
    jz      1f
    ldmxcsr (%rsp)
1:  cmp     4(%rsp), %dx
    je      2f
    fldcw   4(%rsp)
2:  add     $8, %rsp
    .cfi_adjust_cfa_offset -8
    RESTORE(%r15); RESTORE(%r14); RESTORE(%r13); RESTORE(%r12); RESTORE(%rbx); RESTORE(%rbp)
    ret
    .cfi_endproc
    .size switch_registers, . - switch_registers

FUNCTION(first_frame)
    .cfi_startproc
    and     $-16, %rdi
    lea     -80(%rdi), %rax
    stmxcsr (%rax)
    fnstcw  4(%rax)
    mov     %rdx, 24(%rax)
    mov     %rsi, 32(%rax)
    movq    $0, 48(%rax)
    lea     call_entry(%rip), %rcx
    mov     %rcx, 56(%rax)
    ret
    .cfi_endproc
    .size first_frame, . - first_frame

FUNCTION(call_entry)
    .cfi_startproc
    .cfi_undefined %rip
    mov     %r13, %rdi
    call    *%r12
    ud2
    .cfi_endproc
    .size call_entry, . - call_entry

    .section .note.GNU-stack, "", @progbits
