/* Threads, and what they wait on. */
#ifndef GLNN_PLATFORM_THREAD_H
#define GLNN_PLATFORM_THREAD_H

#include <stdbool.h>

/* A mutex or a condition that is all zeros is ready for use, and none needs destroying. That holds for glibc, musl and
 * Bionic, and for Windows's slim locks and condition variables. */
#ifdef _WIN32
typedef void *glnn_mutex, *glnn_condition, *glnn_thread_handle;
#else
#include <pthread.h>
typedef pthread_mutex_t glnn_mutex;
typedef pthread_cond_t glnn_condition;
typedef pthread_t glnn_thread_handle;
#endif

void glnn_lock(glnn_mutex *mutex);
void glnn_unlock(glnn_mutex *mutex);

/* With `mutex` locked: waits to be woken, for at most `seconds`, which may be INFINITY. It may also end early. */
void glnn_condition_wait(glnn_condition *condition, glnn_mutex *mutex, double seconds);
void glnn_condition_wake_all(glnn_condition *condition);

typedef struct {
  void (*run)(void *data);
  void *data;
  glnn_thread_handle handle;
} glnn_thread;

/* The caller fills `run` and `data`, and keeps `thread` where it is until it is joined. */
bool glnn_thread_start(glnn_thread *thread);
void glnn_thread_join(glnn_thread *thread);

/* Has one function called as the process exits, but only while its other threads still run. */
void glnn_before_exit(void (*function)(void));

#endif
