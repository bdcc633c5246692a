// The layout that C and the assembly files share.
#ifndef HEDDLE_REGISTERS_H
#define HEDDLE_REGISTERS_H

#define REGISTERS_STACK_POINTER 0
#define REGISTERS_THREAD_POINTER 8

#ifndef __ASSEMBLER__
#include <stddef.h>

// A suspended flow of control. The other registers lie on its stack.
typedef struct {
  void *stack_pointer;
  void *thread_pointer;
} registers;

_Static_assert(offsetof(registers, stack_pointer) == REGISTERS_STACK_POINTER, "see switch_*.S");
_Static_assert(offsetof(registers, thread_pointer) == REGISTERS_THREAD_POINTER, "see switch_*.S");

// Saves the caller in `from` and goes on in `to`. A flow's thread pointer never changes, so it is
// loaded but not saved.
void switch_registers(registers *from, const registers *to);

// Builds a frame below `top` that, once switched to, calls entry(argument). Returns its stack pointer.
void *first_frame(void *top, void (*entry)(void *), void *argument);
#endif

#endif
