/* What glnn needs of the operating system, apart from files. Each platform's folder implements it. */
#ifndef GLNN_PLATFORM_SYSTEM_H
#define GLNN_PLATFORM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void (*glnn_function)(void);

/* Each gives NULL on failure. A library stays loaded, and `find` gives one only if the process has it already. */
void *glnn_library_open(const char *name);
void *glnn_library_find(const char *name);
glnn_function glnn_library_function(void *library, const char *name);

/* Whether this process is a child that was forked after the first call. */
bool glnn_process_is_forked(void);

/* Monotonic seconds. */
double glnn_clock(void);

/* The seconds for which the calling thread has run. */
double glnn_thread_clock(void);

/* In bytes; not positive if unknown. */
int64_t glnn_physical_memory(void);

/* The bytes that the process may still map under its limits, as `ulimit -v` sets them; INT64_MAX with none. */
int64_t glnn_address_space_left(void);

/* Copies a variable of the environment as UTF-8. False if it is unset, empty or too long. */
bool glnn_environment(const char *name, char *value, size_t size);

typedef struct {
  const char *library; /* the path that this code was loaded from, which may lead into an APK */
  int user;            /* the number of the device's user, who has a folder for each app */
} glnn_android_app;

/* False on any other system. */
bool glnn_android_app_find(glnn_android_app *app);

#endif
