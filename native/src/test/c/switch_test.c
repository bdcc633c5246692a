// Two flows switch back and forth, and each checks that the other's state never reaches it.
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "cpu.h"
#include "registers.h"

#define CHECK(condition)                                       \
  if (!(condition)) {                                          \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition);    \
    _exit(1);                                                  \
  }

enum { TRIPS = 1000, MOST_SAVED_REGISTERS = 19 };

void patterned_switch(registers *from, const registers *to, uint64_t *values);

static registers first, second;
static __thread int identity;
static sem_t lent;
static int trips_of_second;

#if defined(__x86_64__)
static void set_flush_to_zero(bool on) {
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8000) | on << 15);
}
#else
static void set_flush_to_zero(bool on) {
  __builtin_aarch64_set_fpcr((__builtin_aarch64_get_fpcr() & ~(1 << 24)) | on << 24);
}
#endif

// On x86-64, double obeys MXCSR and long double obeys the x87 control word.
static void check_arithmetic(bool upward, bool flushing) {
  volatile double tiny = 1e-40, smallest_normal = DBL_MIN;
  volatile long double long_tiny = 1e-40L;
  CHECK((1 + tiny > 1) == upward);
  CHECK((1 + long_tiny > 1) == upward);
  CHECK((smallest_normal / 4 == 0) == flushing);
}

// Each bit of `mode` changes one setting, so the flows differ in none, either and both.
static void switch_and_check(registers *from, registers *to, int own_identity, int mode) {
  uint64_t values[MOST_SAVED_REGISTERS], base = 0x0101010101010101 * own_identity + mode;
  for (int i = 0; i < MOST_SAVED_REGISTERS; i++) values[i] = base + (i << 16);
  fesetround(mode & 1 ? FE_UPWARD : FE_TONEAREST);
  set_flush_to_zero(mode & 2);

  patterned_switch(from, to, values);

  for (int i = 0; i < MOST_SAVED_REGISTERS; i++) CHECK(values[i] == base + (i << 16));
  CHECK(thread_pointer() == from->thread_pointer);
  CHECK(identity == own_identity);
  check_arithmetic(mode & 1, mode & 2);
}

static void run_second(void *argument) {
  CHECK(argument == &second);
  CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
  check_arithmetic(false, false);  // as when its frame was built, not as its first resumer has it
  for (;;) switch_and_check(&second, &first, 2, trips_of_second++ / 4);
}

static void *lend_identity(void *unused) {
  identity = 2;
  second.thread_pointer = thread_pointer();
  sem_post(&lent);
  for (;;) pause();
  return unused;
}

int main(void) {
  static char stack[64 << 10];
  pthread_t lender;
  CHECK(can_set_thread_pointer() && !has_shadow_stack());
  sem_init(&lent, 0, 0);
  CHECK(pthread_create(&lender, NULL, lend_identity, NULL) == 0);
  sem_wait(&lent);
  identity = 1;
  first.thread_pointer = thread_pointer();
  second.stack_pointer = first_frame(stack + sizeof stack - 3, run_second, &second);

  for (int trip = 0; trip < TRIPS; trip++) switch_and_check(&first, &second, 1, trip + 3);

  CHECK(trips_of_second == TRIPS);
  puts("passed");
  return 0;
}
