// A context is a stack together with the thread identity that the JVM knows it by.
//
// Whoever moves `state` from PARKED to BUSY owns the context, and may run it or trim it. A resumer
// that finds it BUSY never waits: it leaves WANTED behind, and the owner, instead of letting the
// context rest, has it go on at home.
//
// `host` names the kernel thread that has the context's thread pointer. It is set before a switch
// into the context and cleared after the switch out, because a profiler that has suspended the
// context must always be able to resume it.
#ifndef HEDDLE_CONTEXT_H
#define HEDDLE_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "heddle.h"
#include "registers.h"

enum { PARKED, BUSY, WANTED };
enum { CACHE_LINE = 64, SIDE_STACK_BYTES = 512 };

typedef struct carrier carrier;

struct context {
  // What a switch touches fits in the first cache line.
  _Alignas(CACHE_LINE) registers registers;
  _Atomic int state;
  _Atomic int host;
  carrier *carrier;  // null at home, and while entered by a resumer
  loop *loop;        // the loop that resumed it on that carrier
  uint64_t slice;    // the slice of that loop in which it runs
  char *floor;       // the lowest address that it may write
  bool homeward;     // goes on at home once it has switched out
  bool came_home;    // has yet to unblock the signals that its home slept without

  char *jni_env;     // lies inside the JVM's record of the thread
  registers *resumer;
  registers side;  // where the home sleeps
  uint64_t java_signal_mask;
  int home;
  _Atomic int summoned;
  _Atomic int birth;  // a futex that heddle_stack_start waits on
  long blocked_count;
  int64_t cpu_micros;

  char *mapping;
  size_t mapping_bytes;
  char *origin;     // where Java's frames begin
  char *committed;  // pages from here up stay resident
  const volatile uint64_t *high_canary;
  pthread_t thread;

  // Tiny, because no signal can be delivered on it. A page of its own would cost 4 KiB a stack.
  _Alignas(16) char side_stack[SIDE_STACK_BYTES];
};

enum { UNBORN, ALIVE, STILLBORN };

// Takes a parked context, or else leaves word for its owner and returns false.
static inline bool claim(context *c) {
  for (int state = PARKED;;) {
    int next = state == PARKED ? BUSY : WANTED;
    if (atomic_compare_exchange_weak(&c->state, &state, next)) return next == BUSY;
  }
}

static inline bool try_claim(context *c) {
  int state = PARKED;
  return atomic_compare_exchange_strong(&c->state, &state, BUSY);
}

// Gives up a context that has switched out. Returns false, still owning it, if it is wanted.
static inline bool settle(context *c) {
  int state = BUSY;
  if (atomic_compare_exchange_strong(&c->state, &state, PARKED)) return true;
  atomic_store(&c->state, BUSY);
  return false;
}

static inline void set_host(context *c, int kernel_thread) {
  atomic_store_explicit(&c->host, kernel_thread, memory_order_relaxed);
}

// resume.c
void claim_once_parked(context *c);
void let_go(context *c);

// home.c
void home_initialise(void);
void home_adopt(context *c);
void home_leave(context *self);
void home_arrive(context *self);
void home_summon(context *c);
void home_announce_birth(context *c, int outcome);

// pages.c
void pages_mark_ends(context *c, volatile uint64_t *high_canary);

#endif
