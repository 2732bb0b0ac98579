#include "platform/thread.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

void glnn_lock(glnn_mutex *mutex) { pthread_mutex_lock(mutex); }

void glnn_unlock(glnn_mutex *mutex) { pthread_mutex_unlock(mutex); }

void glnn_condition_wait(glnn_condition *condition, glnn_mutex *mutex, double seconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  long long nanoseconds = deadline.tv_nsec + (long long)(fmin(fmax(seconds, 0), 3600) * 1e9);
  deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
  deadline.tv_nsec = (long)(nanoseconds % 1000000000);
  pthread_cond_timedwait(condition, mutex, &deadline);
}

void glnn_condition_wake_all(glnn_condition *condition) { pthread_cond_broadcast(condition); }

static void *run(void *argument) {
  glnn_thread *thread = argument;
  thread->run(thread->data);
  return NULL;
}

bool glnn_thread_start(glnn_thread *thread) { return pthread_create(&thread->handle, NULL, run, thread) == 0; }

void glnn_thread_join(glnn_thread *thread) { pthread_join(thread->handle, NULL); }

void glnn_before_exit(void (*function)(void)) { atexit(function); }
