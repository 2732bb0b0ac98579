#include "platform/thread.h"

#include <math.h>
#include <windows.h>

_Static_assert(sizeof(glnn_mutex) == sizeof(SRWLOCK) && sizeof(glnn_condition) == sizeof(CONDITION_VARIABLE),
               "each is one pointer");

void glnn_lock(glnn_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }

void glnn_unlock(glnn_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void glnn_condition_wait(glnn_condition *condition, glnn_mutex *mutex, double seconds) {
  DWORD milliseconds = (DWORD)ceil(fmin(fmax(seconds, 0), 3600) * 1000);
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
}

void glnn_condition_wake_all(glnn_condition *condition) { WakeAllConditionVariable((CONDITION_VARIABLE *)condition); }

static DWORD WINAPI run(void *argument) {
  glnn_thread *thread = argument;
  thread->run(thread->data);
  return 0;
}

bool glnn_thread_start(glnn_thread *thread) {
  thread->handle = CreateThread(NULL, 0, run, thread, 0, NULL);
  return thread->handle != NULL;
}

void glnn_thread_join(glnn_thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
}
