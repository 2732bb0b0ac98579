#include "platform/thread.h"

#include <math.h>
#include <windows.h>

#include "platform/system.h"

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

static void (*exit_function)(void);

static void call_unless_too_late(void) {
  glnn_function is_ending = glnn_library_function(glnn_library_find("ntdll.dll"), "RtlDllShutdownInProgress");
  if (is_ending != NULL && !((BOOLEAN(WINAPI *)(void))is_ending)()) exit_function();
}

/* A DLL's own atexit runs after the threads have been killed, so this joins the list of each C library that the
 * program may exit through. */
void glnn_before_exit(void (*function)(void)) {
  static const char *const registrars[][2] = {{"msvcrt.dll", "atexit"}, {"ucrtbase.dll", "_crt_atexit"}};
  exit_function = function;
  for (size_t i = 0; i < sizeof registrars / sizeof *registrars; i++) {
    glnn_function enlist = glnn_library_function(glnn_library_find(registrars[i][0]), registrars[i][1]);
    if (enlist != NULL) ((int (*)(void (*)(void)))enlist)(call_unless_too_late);
  }
}
