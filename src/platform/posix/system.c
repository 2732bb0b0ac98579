#include "platform/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void *glnn_library_open(const char *name) { return dlopen(name, RTLD_LAZY); }

void *glnn_library_find(const char *name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); }

glnn_function glnn_library_function(void *library, const char *name) {
  return library != NULL ? (glnn_function)dlsym(library, name) : NULL;
}

static bool forked; /* written only in a new child, which has one thread */

static void note_fork(void) { forked = true; }

static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

bool glnn_process_is_forked(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  return forked;
}

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double glnn_clock(void) { return read_clock(CLOCK_MONOTONIC); }

double glnn_thread_clock(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

int64_t glnn_physical_memory(void) { return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

bool glnn_environment(const char *name, char *value, size_t size) {
  const char *text = getenv(name);
  return text != NULL && text[0] != '\0' && (size_t)snprintf(value, size, "%s", text) < size;
}
