// The ways into and out of a context: on a loop's carrier, at home, or entered by a resumer.
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "cpu.h"
#include "crew.h"

enum { RESUME_PARKED, RESUME_HANDED_OFF, RESUME_AWAY };

// For a context that is just now switching out on another kernel thread, or being trimmed.
void claim_once_parked(context *c) {
  while (!try_claim(c)) sched_yield();
}

// Called by its owner when `c` has switched out away from its loop.
void let_go(context *c) {
  set_host(c, 0);
  if (c->homeward) {
    c->homeward = false;
    home_summon(c);
  } else if (!settle(c)) {
    home_summon(c);
  }
}

// Called by its resumer, who alone may resume it next, when `c` has switched back.
static void rest(context *c) {
  set_host(c, 0);
  atomic_store_explicit(&c->state, PARKED, memory_order_release);
}

static void switch_out(context *self, const registers *to) {
  switch_registers(&self->registers, to);
  if (!self->carrier) return;
  // The loop's registers are saved by now, so from here on the watchdog may take it.
  loop *loop = self->loop;
  self->slice = atomic_fetch_add(&loop->slice, 1) + 1;
  if (atomic_load(&loop->crew->watchdog_asleep)) watchdog_rouse(loop->crew);
}

int32_t heddle_resume(loop *self, context *stack) {
  if (!claim(stack)) return RESUME_AWAY;
  if (!atomic_load_explicit(&self->reserve, memory_order_relaxed)) {
    home_summon(stack);
    return RESUME_AWAY;
  }
  carrier *carrier = self->context.carrier;
  stack->loop = self;
  stack->carrier = carrier;
  set_host(stack, carrier->kernel_thread);
  switch_registers(&self->context.registers, &stack->registers);
  if (self->context.carrier != carrier) return RESUME_HANDED_OFF;
  if (stack->homeward) {
    let_go(stack);
    return RESUME_AWAY;
  }
  rest(stack);
  return RESUME_PARKED;
}

void heddle_resume_at_home(context *stack) {
  if (claim(stack)) home_summon(stack);
}

int32_t heddle_park_on_loop(context *self) {
  uint64_t slice = self->slice;
  if (!self->carrier || !atomic_compare_exchange_strong(&self->loop->slice, &slice, slice + 1)) {
    return false;
  }
  switch_out(self, &self->loop->context.registers);
  return true;
}

void heddle_park_away(context *self) {
  if (self->carrier) self->carrier->leaver = self;
  switch_out(self, self->carrier ? &self->carrier->base : &self->side);
}

void heddle_go_home(context *self) {
  if (!self->carrier) return;
  self->homeward = true;
  if (!heddle_park_on_loop(self)) heddle_park_away(self);
}

static int host_of(context *self_or_null) {
  static __thread int plain_thread;
  if (self_or_null) return atomic_load_explicit(&self_or_null->host, memory_order_relaxed);
  if (!plain_thread) plain_thread = (int)raw_syscall(SYS_gettid, 0, 0, 0, 0);
  return plain_thread;
}

void heddle_enter(context *self_or_null, context *stack) {
  registers resumer = {.thread_pointer = thread_pointer()};
  claim_once_parked(stack);
  stack->carrier = NULL;
  stack->resumer = &resumer;
  set_host(stack, host_of(self_or_null));
  switch_registers(&resumer, &stack->registers);
  stack->resumer = NULL;
  rest(stack);
}

void heddle_leave(context *self) { switch_out(self, self->resumer); }

void heddle_start_timing(context *self) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  self->blocked_count = usage.ru_nvcsw;
  self->cpu_micros = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                     usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

// Tells a run that blocked or computed from one that only waited its turn on a starved CPU.
int32_t heddle_held_kernel_thread(context *self, int64_t nanos) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  if (usage.ru_nvcsw != self->blocked_count) return true;
  struct timespec cpu;  // getrusage is up to a timer tick behind
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return (cpu.tv_sec * 1000000 + cpu.tv_nsec / 1000 - self->cpu_micros) * 1000 >= nanos;
}
