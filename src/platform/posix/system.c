#include "platform/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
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

static int64_t limit_of(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur < (rlim_t)INT64_MAX && limit.rlim_cur != RLIM_INFINITY
             ? (int64_t)limit.rlim_cur
             : INT64_MAX;
}

int64_t glnn_address_space_left(void) {
  int64_t all = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
  if (all == INT64_MAX && data == INT64_MAX) return INT64_MAX;
  long long pages = 0, data_pages = 0;
  FILE *sizes = fopen("/proc/self/statm", "r"); /* without it, only the limits are known */
  if (sizes != NULL) {
    if (fscanf(sizes, "%lld %*s %*s %*s %*s %lld", &pages, &data_pages) != 2) pages = data_pages = 0;
    fclose(sizes);
  }
  all -= pages * sysconf(_SC_PAGESIZE);
  data -= data_pages * sysconf(_SC_PAGESIZE);
  return all < data ? all : data;
}

bool glnn_environment(const char *name, char *value, size_t size) {
  const char *text = getenv(name);
  return text != NULL && text[0] != '\0' && (size_t)snprintf(value, size, "%s", text) < size;
}

bool glnn_android_app_find(glnn_android_app *app) {
#ifdef __ANDROID__
  enum { IDS_PER_USER = 100000 };
  Dl_info found;
  if (dladdr(&forked, &found) == 0 || found.dli_fname == NULL) return false;
  *app = (glnn_android_app){found.dli_fname, (int)(getuid() / IDS_PER_USER)};
  return true;
#else
  (void)app;
  return false;
#endif
}
