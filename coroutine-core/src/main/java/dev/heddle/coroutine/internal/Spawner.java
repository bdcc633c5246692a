package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.TaskOptions;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes tasks: decides their site and first loop, and what they inherit. */
final class Spawner {
  private static final Pattern OWN_FRAMES =
      Pattern.compile(
          "dev\\.heddle\\.(\\w+\\.internal\\..*|coroutine\\.(TaskSpawner|TaskGroup|Coroutine|Generator)\\b.*)");

  private final LoopGroup group;
  private final int taskLimit;
  private final boolean recordCreationSites;
  private final boolean trace;
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();

  /** Each lambda has a class of its own, which stands for its place in the source. */
  private final Map<Class<?>, Site[]> spawnSites = new ConcurrentHashMap<>();

  Spawner(LoopGroup group, SchedulerSettings settings) {
    this.group = group;
    taskLimit = settings.maxTasksPerLoop;
    trace = settings.trace;
    recordCreationSites = settings.recordCreationSites;
  }

  <T extends @Nullable Object> TaskRun<T> admit(
      Loop loop, Site site, Callable<T> body, TaskEndListener onEnd) {
    TaskRun<T> task = newTask(loop, site, body);
    task.classLoader = classLoader;
    task.onEnd = onEnd;
    announce(task);
    if (task instanceof StackTask<T> onStack) {
      onStack.claim = StackRequest.Claim.ADMISSION;
      onStack.pinned = true;
    }
    // The server's connection limit bounds these tasks.
    loop.liveTasks.incrementAndGet();
    task.start();
    return task;
  }

  <T extends @Nullable Object> TaskRun<T> spawn(
      TaskOptions options,
      Class<?> place,
      Callable<T> body,
      @Nullable CancelScope parent,
      @Nullable TaskEndListener onEnd) {
    Strand spawner = Strand.current();
    spawner.requireRoom();
    Loop spawnersLoop = spawner.loop();
    Loop near = spawnersLoop != null && spawnersLoop.group == group ? spawnersLoop : null;
    TaskRun<T> task = newTask(firstLoop(options, near), site(place, options.stackClass()), body);
    task.name = options.name().orElse(task.name);
    task.priority = options.priority();
    task.locals = spawner.locals;
    task.logContext = LogContext.capture();
    task.classLoader = Thread.currentThread().getContextClassLoader();
    task.creationSite = recordCreationSites ? new Throwable() : null;
    task.onEnd = onEnd;

    if (options.dueIn().isPresent()) {
      task.rootScope.deadline = group.timeAfter(Waiter.nanos(options.dueIn().get()));
    }
    count(task, parent != null && near != null);
    announce(task);
    if (parent != null) {
      task.rootScope.link(parent);
    }
    if (task instanceof StackTask<T> onStack) {
      onStack.claim =
          spawner.stack != null || near != null
              ? StackRequest.Claim.CHILD
              : StackRequest.Claim.SPAWN;
      onStack.pinned = options.isPinned();
      onStack.startsAtHome = options.isBlocking();
      if (near == null && !onStack.pinned && options.loop().isEmpty() && group.loopCount() > 1) {
        group.submitFromOutside(onStack);
        return task;
      }
    }
    task.start();
    return task;
  }

  private static <T extends @Nullable Object> TaskRun<T> newTask(
      Loop loop, Site site, Callable<T> body) {
    return site.isShared()
        ? new VirtualTask<>(loop, site, body)
        : new StackTask<>(loop, site, body);
  }

  private void announce(TaskRun<?> task) {
    if (trace || group.logIds) {
      task.drawId();
      task.traced = trace;
      Tracer.event(task, "spawned");
    }
  }

  private Loop firstLoop(TaskOptions options, @Nullable Loop near) {
    int loops = group.loopCount();
    if (options.loop().isEmpty()) {
      return near != null ? near : group.loop(ThreadLocalRandom.current().nextInt(loops));
    }
    int index = options.loop().getAsInt();
    if (index >= loops) {
      throw new IllegalArgumentException(
          "There is no loop " + index + ": this scheduler has loops 0 to " + (loops - 1));
    }
    return group.loop(index);
  }

  /** Counting comes first, so that either close sees the task or the task sees close. */
  private void count(TaskRun<?> task, boolean childOfLiveTask) {
    boolean tooMany = task.loop.liveTasks.incrementAndGet() > taskLimit;
    if (tooMany || (group.isClosing() && !childOfLiveTask)) {
      task.loop.liveTasks.decrementAndGet();
      throw new RejectedExecutionException(
          tooMany
              ? "A loop already has " + taskLimit + " unfinished tasks; see maxTasksPerLoop"
              : "The scheduler is closed");
    }
  }

  private Site site(Class<?> place, StackClass stackClass) {
    Site site = find(spawnSites.get(place), stackClass);
    return site != null ? site : addSite(place, stackClass);
  }

  private static @Nullable Site find(Site @Nullable [] sites, StackClass stackClass) {
    for (int i = 0; sites != null && i < sites.length; i++) {
      if (sites[i].stackClass().equals(stackClass)) {
        return sites[i];
      }
    }
    return null;
  }

  private synchronized Site addSite(Class<?> place, StackClass stackClass) {
    Site[] known = spawnSites.getOrDefault(place, new Site[0]);
    Site site = find(known, stackClass);
    if (site == null) {
      String type = place.getName();
      int lambda = type.indexOf("$$Lambda");
      String name = type.substring(type.lastIndexOf('.') + 1, lambda < 0 ? type.length() : lambda);
      site = group.newSite(name, stackClass, false);
      Site[] all = Arrays.copyOf(known, known.length + 1);
      all[known.length] = site;
      spawnSites.put(place, all);
    }
    return site;
  }

  static Optional<StackTraceElement> firstUserFrame(StackTraceElement[] trace) {
    return Arrays.stream(trace)
        .filter(frame -> !"java.base".equals(frame.getModuleName()))
        .filter(frame -> !OWN_FRAMES.matcher(frame.getClassName()).matches())
        .findFirst();
  }
}
