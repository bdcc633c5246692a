// A stack's life: its mapping, the pthread that is started on it, and that thread's stay in the JVM.
//
//   mapping                  floor                        origin
//   | guard page | JVM guard | shadow zone | Java frames  | TLS, thread control block  |
#include <errno.h>
#include <jni.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "cpu.h"
#include "failure.h"

static JavaVM *vm;
static jclass entry_class;
static jmethodID entry_method;

JNIEXPORT jint JNI_OnLoad(JavaVM *loading_vm, void *reserved) {
  (void)reserved;
  JNIEnv *env;
  vm = loading_vm;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
  jclass found = (*env)->FindClass(env, "dev/heddle/engine/internal/StackEntry");
  if (!found) return JNI_ERR;
  // Weak, so that the class loader that brought Heddle can be collected.
  entry_class = (*env)->NewWeakGlobalRef(env, found);
  entry_method = (*env)->GetStaticMethodID(env, found, "enter", "(J)V");
  if (!entry_class || !entry_method) return JNI_ERR;
  home_initialise();
  return JNI_VERSION_1_8;
}

static int64_t unmap(context *stack) {
  int64_t result = munmap(stack->mapping, stack->mapping_bytes) ? failure(CALL_MUNMAP, errno) : 0;
  free(stack);
  return result;
}

static int64_t abandon(context *stack, int64_t cause) {
  unmap(stack);
  return cause;
}

int64_t heddle_stack_map(int64_t bytes) {
  size_t page = getpagesize();
  context *stack = aligned_alloc(CACHE_LINE, sizeof *stack);
  if (!stack) return failure(CALL_MALLOC, ENOMEM);
  memset(stack, 0, sizeof *stack);
  stack->mapping_bytes = page + (bytes + page - 1) / page  * page;
  // The guard page has the flags of the JVM's own guard above it, so the two count as one mapping.
  stack->mapping = mmap(NULL, stack->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack->mapping == MAP_FAILED) {
    int error = errno;
    free(stack);
    return failure(CALL_MMAP, error);
  }
  char *usable = stack->mapping + page;
  if (mprotect(usable, stack->mapping_bytes - page, PROT_READ | PROT_WRITE)) {
    return abandon(stack, failure(CALL_MPROTECT, errno));
  }
  // EINVAL: this kernel has no transparent huge pages.
  if (madvise(usable, stack->mapping_bytes - page, MADV_NOHUGEPAGE) && errno != EINVAL) {
    return abandon(stack, failure(CALL_MADVISE, errno));
  }
  return (int64_t)stack;
}

// A home that is woken then lets its loop finish the turn, instead of preempting it.
static void prefer_batch_scheduling(void) {
  if (sched_getscheduler(0) == SCHED_OTHER) {
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
  }
}

static void *live(void *argument) {
  context *stack = argument;
  volatile uint64_t high_canary;
  JNIEnv *env;
  JavaVMAttachArgs identity = {.version = JNI_VERSION_1_8, .name = "heddle-stack"};
  pthread_setname_np(pthread_self(), identity.name);
  if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &identity) == JNI_OK) {
    stack->jni_env = (char *)env;
    home_adopt(stack);
    pages_mark_ends(stack, &high_canary);
    prefer_batch_scheduling();
    (*env)->CallStaticVoidMethod(env, entry_class, entry_method, (jlong)stack);
    heddle_go_home(stack);  // only its own kernel thread can end a pthread
    (*vm)->DetachCurrentThread(vm);
  }
  if (atomic_load(&stack->birth) == UNBORN) home_announce_birth(stack, STILLBORN);
  return NULL;
}

// Since Linux 6.17 a process's futex hash is sized by its CPUs, so every wake walks past a share of
// all the handlers that are blocked at home. Where the kernel declines, that is only slower.
static void widen_futex_hash_once_stacks_are_many(void) {
  enum { FUTEX_HASH = 78, SET_SLOTS = 1, GET_SLOTS = 2, SLOTS = 4096, MANY = 128 };
  static _Atomic int64_t started;
  if (++started != MANY) return;
  int slots = prctl(FUTEX_HASH, GET_SLOTS, 0L, 0L, 0L);
  if (slots > 0 && slots < SLOTS) prctl(FUTEX_HASH, SET_SLOTS, (long)SLOTS, 0L, 0L);
}

int64_t heddle_stack_start(context *stack) {
  widen_futex_hash_once_stacks_are_many();
  size_t page = getpagesize();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = pthread_attr_setstack(&attributes, stack->mapping + page, stack->mapping_bytes - page);
  if (!error) error = pthread_create(&stack->thread, &attributes, live, stack);
  pthread_attr_destroy(&attributes);
  return error ? abandon(stack, failure(CALL_PTHREAD_CREATE, error)) : 0;
}

int64_t heddle_stack_await_start(context *stack) {
  while (atomic_load(&stack->birth) == UNBORN) {
    raw_syscall(SYS_futex, (long)&stack->birth, FUTEX_WAIT_PRIVATE, UNBORN, 0);
  }
  if (atomic_load(&stack->birth) == ALIVE) return 0;
  heddle_stack_destroy(stack);
  return failure(CALL_ATTACH, ENOMEM);
}

int64_t heddle_stack_destroy(context *stack) {
  int error = pthread_join(stack->thread, NULL);
  return error ? failure(CALL_PTHREAD_JOIN, error) : unmap(stack);
}

void heddle_trim_malloc(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

int64_t heddle_stack_address(context *stack) { return (int64_t)stack->mapping; }
