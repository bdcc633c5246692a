// A context's own kernel thread, which sleeps on a side stack while the context is not at home.
//
// It sleeps with every signal blocked, so that no handler runs under a thread pointer that is in use
// elsewhere. It waits in sigtimedwait, which lets it pass on the signals that the JVM aims at a
// thread, and keeps thousands of sleepers out of the process's futex hash.
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "cpu.h"

// Not a real-time signal, so sending it cannot fail; ignored by default, so a late one is harmless.
#define SUMMONS SIGURG

static int process;
static uint64_t awaited;

static uint64_t bit(int signal) { return 1ULL << (signal - 1); }

static int suspend_signal(void) {
  const char *setting = getenv("_JAVA_SR_SIGNUM");
  int signal = setting ? atoi(setting) : 0;
  return signal > SIGSEGV && signal < NSIG ? signal : SIGUSR2;
}

void home_initialise(void) {
  int blocked_io_wakeup = SIGRTMAX - 2;
  process = getpid();
  awaited = bit(SUMMONS) | bit(suspend_signal()) | bit(blocked_io_wakeup);
}

void home_announce_birth(context *c, int outcome) {
  atomic_store(&c->birth, outcome);
  raw_syscall(SYS_futex, (long)&c->birth, FUTEX_WAKE_PRIVATE, 1, 0);
}

static void forward_until_summoned(context *c) {
  while (!atomic_exchange(&c->summoned, 0)) {
    long signal = raw_syscall(SYS_rt_sigtimedwait, (long)&awaited, 0, 0, sizeof awaited);
    int host = atomic_load(&c->host);
    if (signal > 0 && signal != SUMMONS && host) raw_syscall(SYS_tgkill, process, host, signal, 0);
  }
}

// Runs on the side stack, with all signals blocked: raw system calls only.
static void keep_home(void *argument) {
  context *c = argument;
  for (;;) {
    set_host(c, 0);
    if (settle(c)) {
      if (atomic_load(&c->birth) == UNBORN) home_announce_birth(c, ALIVE);
      forward_until_summoned(c);
    }
    c->carrier = NULL;
    set_host(c, c->home);
    c->came_home = true;
    switch_registers(&c->side, &c->registers);
  }
}

// Makes the calling thread the home of `c`, which is running on it.
void home_adopt(context *c) {
  c->registers.thread_pointer = c->side.thread_pointer = thread_pointer();
  c->side.stack_pointer = first_frame(c->side_stack + SIDE_STACK_BYTES, keep_home, c);
  c->home = (int)raw_syscall(SYS_gettid, 0, 0, 0, 0);
  c->carrier = NULL;
  set_host(c, c->home);
  atomic_store(&c->state, BUSY);
}

// Returns when the context runs again, wherever that is.
void home_leave(context *self) {
  const uint64_t everything = ~0ULL;
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&everything, (long)&self->java_signal_mask, 8);
  switch_registers(&self->registers, &self->side);
}

void home_arrive(context *self) {
  self->came_home = false;
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&self->java_signal_mask, 0, 8);
}

// The caller owns `c`, and passes it to its home.
void home_summon(context *c) {
  int home = c->home;  // once summoned, the context may end and be freed
  atomic_store(&c->summoned, 1);
  raw_syscall(SYS_tgkill, process, home, SUMMONS, 0);
}
