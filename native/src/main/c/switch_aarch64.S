// The frame of a suspended flow, from its stack pointer upwards:
//
//   0         16           96          160    168      176
//   +---------+------------+-----------+------+--------+
//   | x29 x30 | x19 .. x28 | d8 .. d15 | fpcr | unused |
//   +---------+------------+-----------+------+--------+
#include "registers.h"

#define FUNCTION(name) .globl name; .hidden name; .type name, %function; .p2align 4; name:
#define FRAME 176

    .text

FUNCTION(switch_registers)
    .cfi_startproc
    stp     x29, x30, [sp, #-FRAME]!
    .cfi_def_cfa_offset FRAME
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    stp     x19, x20, [sp, #16]
    stp     x21, x22, [sp, #32]
    stp     x23, x24, [sp, #48]
    stp     x25, x26, [sp, #64]
    stp     x27, x28, [sp, #80]
    stp     d8, d9, [sp, #96]
    stp     d10, d11, [sp, #112]
    stp     d12, d13, [sp, #128]
    stp     d14, d15, [sp, #144]
    mrs     x9, fpcr
    str     x9, [sp, #160]

    mov     x10, sp
    str     x10, [x0, #REGISTERS_STACK_POINTER]
    ldr     x10, [x1, #REGISTERS_STACK_POINTER]
    ldr     x11, [x1, #REGISTERS_THREAD_POINTER]
    mov     sp, x10
    msr     tpidr_el0, x11

    // Writing FPCR is slow, and it hardly ever differs.
    ldr     x10, [sp, #160]
    cmp     x9, x10
    b.eq    1f
    msr     fpcr, x10
1:  ldp     d14, d15, [sp, #144]
    ldp     d12, d13, [sp, #128]
    ldp     d10, d11, [sp, #112]
    ldp     d8, d9, [sp, #96]
    ldp     x27, x28, [sp, #80]
    ldp     x25, x26, [sp, #64]
    ldp     x23, x24, [sp, #48]
    ldp     x21, x22, [sp, #32]
    ldp     x19, x20, [sp, #16]
    ldp     x29, x30, [sp], #FRAME
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size switch_registers, . - switch_registers

FUNCTION(first_frame)
    .cfi_startproc
    and     x0, x0, #-16
    sub     x0, x0, #FRAME
    adr     x9, call_entry
    stp     xzr, x9, [x0]
    stp     x1, x2, [x0, #16]
    mrs     x9, fpcr
    str     x9, [x0, #160]
    ret
    .cfi_endproc
    .size first_frame, . - first_frame

FUNCTION(call_entry)
    .cfi_startproc
    .cfi_undefined x30
    mov     x0, x20
    blr     x19
    brk     #0
    .cfi_endproc
    .size call_entry, . - call_entry

    .section .note.GNU-stack, "", %progbits
