// The watchdog takes a loop away from a coroutine that has held its carrier for a whole slice.
#include "crew.h"

enum { QUIET_TICKS_BEFORE_SLEEP = 8 };

static void hand_off(loop *loop, uint64_t slice) {
  carrier *reserve = loop->reserve;
  if (!reserve || !atomic_compare_exchange_strong(&loop->slice, &slice, slice + 1)) return;
  loop->reserve = crew_pop_spare(loop->crew);
  atomic_store(&loop->context.state, PARKED);
  crew_assign(reserve, loop);
}

// Returns whether any loop has run a coroutine since the last look.
static bool look_at_loops(crew *crew, int64_t now) {
  bool active = false;
  for (int i = 0; i < crew->loop_count; i++) {
    loop *loop = &crew->loops[i];
    uint64_t slice = atomic_load(&loop->slice);
    if (slice != loop->seen_slice) {
      loop->seen_slice = slice;
      loop->seen_at = now;
      active = true;
    } else if (slice & 1) {
      if (now - loop->seen_at >= crew->slice_nanos) hand_off(loop, slice);
      active = true;
    }
  }
  return active;
}

// A coroutine opens its slice and then reads the flag; this sets the flag and then reads the
// slices. One of them sees the other.
static void sleep_while_idle(crew *crew, int64_t deadline) {
  atomic_store(&crew->watchdog_asleep, true);
  if (!look_at_loops(crew, monotonic_nanos())) await_until(&crew->watchdog_wakeup, crew, deadline);
  atomic_store(&crew->watchdog_asleep, false);
}

void watchdog_rouse(crew *crew) {
  pthread_mutex_lock(&crew->lock);
  atomic_store(&crew->watchdog_asleep, false);
  pthread_mutex_unlock(&crew->lock);
  pthread_cond_signal(&crew->watchdog_wakeup);
}

int32_t heddle_crew_watch(crew *crew) {
  ask_for_short_turns();
  pthread_mutex_lock(&crew->lock);
  for (int quiet_ticks = 0; !crew->closed;) {
    int64_t now = monotonic_nanos();
    quiet_ticks = look_at_loops(crew, now) ? 0 : quiet_ticks + 1;
    bool shorthanded = crew_shortage(crew) > 0;
    if (shorthanded && now >= crew->hire_after) {
      crew->carriers++;
      crew->starting++;
      crew->references++;
      pthread_mutex_unlock(&crew->lock);
      return true;
    }
    if (quiet_ticks < QUIET_TICKS_BEFORE_SLEEP) {
      await_until(&crew->watchdog_wakeup, crew, now + crew->slice_nanos);
    } else {
      // A loop without a reserve opens no slice, so hiring must not depend on being roused.
      sleep_while_idle(crew, shorthanded ? crew->hire_after : INT64_MAX);
      quiet_ticks = 0;
    }
  }
  pthread_mutex_unlock(&crew->lock);
  return false;
}
