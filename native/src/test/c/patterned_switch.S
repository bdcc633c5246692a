// void patterned_switch(registers *from, const registers *to, uint64_t *values)
// Loads every callee-saved register from `values`, switches, and on its return stores them back.
    .text
    .globl patterned_switch
patterned_switch:
#if defined(__x86_64__)
    .irp reg, rbp, rbx, r12, r13, r14, r15
    push    %\reg
    .endr
    push    %rdx
    .irp reg, rbp, rbx, r12, r13, r14, r15
    mov     (%rdx), %\reg
    add     $8, %rdx
    .endr
    call    switch_registers
    pop     %rdx
    .irp reg, rbp, rbx, r12, r13, r14, r15
    mov     %\reg, (%rdx)
    add     $8, %rdx
    .endr
    .irp reg, r15, r14, r13, r12, rbx, rbp
    pop     %\reg
    .endr
#else
#define SAVED x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, d8, d9, d10, d11, d12, d13, d14, d15
    sub     sp, sp, #176
    stp     x30, x2, [sp]
    add     x9, sp, #16
    .irp reg, SAVED
    str     \reg, [x9], #8
    ldr     \reg, [x2], #8
    .endr
    bl      switch_registers
    ldp     x30, x2, [sp]
    add     x9, sp, #16
    .irp reg, SAVED
    str     \reg, [x2], #8
    ldr     \reg, [x9], #8
    .endr
    add     sp, sp, #176
#endif
    ret

    .section .note.GNU-stack, "", %progbits
