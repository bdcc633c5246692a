// Carriers: how they join, carry loops, wait as spares and retire.
#include "crew.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cpu.h"
#include "failure.h"

enum { SPARES_AHEAD = 2, SECOND = 1000000000, HIRING_PAUSE = SECOND / 10 };

int64_t monotonic_nanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static void initialise_condition(pthread_cond_t *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

void await_until(pthread_cond_t *condition, crew *crew, int64_t deadline) {
  struct timespec time = {.tv_sec = deadline / SECOND, .tv_nsec = deadline % SECOND};
  pthread_cond_timedwait(condition, &crew->lock, &time);
}

int64_t heddle_crew_create(int32_t loops, int32_t spare_limit, int64_t slice_nanos,
                           int64_t retire_nanos) {
  size_t bytes = sizeof(crew) + loops * sizeof(loop);
  crew *crew = aligned_alloc(CACHE_LINE, bytes);
  if (!crew) return failure(CALL_MALLOC, ENOMEM);
  memset(crew, 0, bytes);
  pthread_mutex_init(&crew->lock, NULL);
  initialise_condition(&crew->watchdog_wakeup);
  initialise_condition(&crew->roster_changed);
  crew->loop_count = loops;
  crew->carrier_limit = 2 * loops + spare_limit;
  crew->slice_nanos = slice_nanos;
  crew->retire_nanos = retire_nanos;
  crew->references = 1;
  for (int i = 0; i < loops; i++) {
    crew->loops[i].crew = crew;
    crew->loops[i].context.birth = ALIVE;
  }
  return (int64_t)crew;
}

loop *heddle_crew_loop(crew *crew, int32_t index) { return &crew->loops[index]; }

// A handler that never returns keeps its carrier, and through it the crew's memory.
void heddle_crew_release(crew *crew) {
  pthread_mutex_lock(&crew->lock);
  bool last = --crew->references == 0;
  pthread_mutex_unlock(&crew->lock);
  if (last) free(crew);
}

// Each loop needs a carrier to run on and one in reserve; a few more are made ahead of need.
static int wanted_idle(const crew *crew) {
  return 2 * crew->loop_count - crew->attached + SPARES_AHEAD;
}

int crew_shortage(const crew *crew) {
  int missing = wanted_idle(crew) - crew->idle - crew->starting;
  int allowed = crew->carrier_limit - crew->carriers;
  return missing < allowed ? missing : allowed;
}

carrier *crew_pop_spare(crew *crew) {
  carrier *spare = crew->spares;
  if (spare) crew->spares = spare->next_spare;
  return spare;
}

void crew_assign(carrier *carrier, loop *loop) {
  loop->crew->idle--;
  carrier->work = loop;
  pthread_cond_signal(&carrier->wakeup);
}

static void stand_by(crew *crew, carrier *self) {
  crew->idle++;
  for (int i = 0; i < crew->loop_count; i++) {
    if (!crew->loops[i].reserve) {
      crew->loops[i].reserve = self;
      return;
    }
  }
  self->next_spare = crew->spares;
  crew->spares = self;
}

static bool retire_if_surplus(crew *crew, carrier *self) {
  if (crew->idle <= wanted_idle(crew)) return false;
  for (carrier **link = &crew->spares; *link; link = &(*link)->next_spare) {
    if (*link == self) {
      *link = self->next_spare;
      crew->idle--;
      return true;
    }
  }
  return false;
}

// Returns null when the carrier is to end.
static loop *await_work(crew *crew, carrier *self) {
  if (crew->closed) return NULL;
  self->work = NULL;
  stand_by(crew, self);
  pthread_cond_broadcast(&crew->roster_changed);
  for (int64_t deadline = 0; !self->work && !crew->closed;) {
    int64_t now = monotonic_nanos();
    if (now >= deadline) {
      if (deadline && retire_if_surplus(crew, self)) break;
      deadline = now + crew->retire_nanos;
    }
    await_until(&self->wakeup, crew, deadline);
  }
  return self->work;
}

// From Linux 6.12, a waking thread that asks for short turns preempts one that computes, instead
// of waiting out its turn. Its share of the CPU stays the same. Older kernels ignore the request.
void ask_for_short_turns(void) {
  enum { RESET_ON_FORK = 1, TURN_NANOS = 300000 };
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attributes = {0};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0)) return;
  if (attributes.policy != SCHED_OTHER || attributes.nice < 0) return;
  attributes.flags = RESET_ON_FORK;  // not for the threads that a handler starts
  attributes.runtime = TURN_NANOS;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void heddle_crew_carry(crew *crew) {
  ask_for_short_turns();
  carrier self = {.base.thread_pointer = thread_pointer(),
                  .kernel_thread = (int)raw_syscall(SYS_gettid, 0, 0, 0, 0)};
  initialise_condition(&self.wakeup);
  pthread_mutex_lock(&crew->lock);
  crew->starting--;
  for (loop *work; (work = await_work(crew, &self));) {
    pthread_mutex_unlock(&crew->lock);
    claim_once_parked(&work->context);
    work->context.carrier = &self;
    set_host(&work->context, self.kernel_thread);
    switch_registers(&self.base, &work->context.registers);
    let_go(self.leaver);
    pthread_mutex_lock(&crew->lock);
  }
  crew->carriers--;
  pthread_mutex_unlock(&crew->lock);
  pthread_cond_destroy(&self.wakeup);
  heddle_crew_release(crew);
}

void heddle_crew_carrier_failed(crew *crew) {
  pthread_mutex_lock(&crew->lock);
  crew->starting--;
  crew->carriers--;
  crew->references--;
  crew->hire_after = monotonic_nanos() + HIRING_PAUSE;
  pthread_cond_broadcast(&crew->roster_changed);
  pthread_mutex_unlock(&crew->lock);
}

int32_t heddle_crew_await_staffed(crew *crew) {
  pthread_mutex_lock(&crew->lock);
  while (!crew->hire_after && (crew->starting || crew_shortage(crew) > 0)) {
    pthread_cond_wait(&crew->roster_changed, &crew->lock);
  }
  bool staffed = !crew->hire_after;
  pthread_mutex_unlock(&crew->lock);
  return staffed;
}

void heddle_crew_close(crew *crew) {
  pthread_mutex_lock(&crew->lock);
  crew->closed = true;
  for (int i = 0; i < crew->loop_count; i++) {
    carrier *reserve = atomic_exchange(&crew->loops[i].reserve, NULL);
    if (reserve) pthread_cond_signal(&reserve->wakeup);
  }
  for (carrier *spare; (spare = crew_pop_spare(crew));) pthread_cond_signal(&spare->wakeup);
  pthread_cond_signal(&crew->watchdog_wakeup);
  pthread_mutex_unlock(&crew->lock);
}

int32_t heddle_loop_attach(loop *self) {
  crew *crew = self->crew;
  home_adopt(&self->context);
  pthread_mutex_lock(&crew->lock);
  carrier *carrier = crew_pop_spare(crew);
  if (!carrier) carrier = atomic_exchange(&self->reserve, NULL);
  if (carrier) {
    crew->attached++;
    crew->references++;
    crew_assign(carrier, self);
  }
  pthread_mutex_unlock(&crew->lock);
  if (carrier) home_leave(&self->context);
  return carrier != NULL;
}

void heddle_loop_detach(loop *self) {
  crew *crew = self->crew;
  self->context.homeward = true;
  self->context.carrier->leaver = &self->context;
  switch_registers(&self->context.registers, &self->context.carrier->base);
  home_arrive(&self->context);
  pthread_mutex_lock(&crew->lock);
  crew->attached--;
  pthread_mutex_unlock(&crew->lock);
  heddle_crew_release(crew);
}
