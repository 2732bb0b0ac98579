#include "platform/system.h"

#include "platform/windows/text.h"

/* What -z nodelete does elsewhere: the hidden window's thread runs this code for as long as the process lives. */
__attribute__((constructor)) static void stay_loaded(void) {
  static const char inside = 0;
  HMODULE module = NULL;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &inside, &module);
}

void *glnn_library_open(const char *name) { return LoadLibraryA(name); }

void *glnn_library_find(const char *name) { return GetModuleHandleA(name); }

glnn_function glnn_library_function(void *library, const char *name) {
  return library != NULL ? (glnn_function)GetProcAddress(library, name) : NULL;
}

bool glnn_process_is_forked(void) { return false; }

double glnn_clock(void) {
  LARGE_INTEGER now, frequency;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&frequency);
  return (double)now.QuadPart / (double)frequency.QuadPart;
}

static double seconds_of(FILETIME time) { return 1e-7 * (0x1p32 * time.dwHighDateTime + time.dwLowDateTime); }

double glnn_thread_clock(void) {
  FILETIME created, ended, kernel, user;
  return GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user) ? seconds_of(kernel) + seconds_of(user)
                                                                              : 0;
}

int64_t glnn_address_space_left(void) { return INT64_MAX; }

int64_t glnn_physical_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? (int64_t)status.ullTotalPhys : 0;
}

bool glnn_environment(const char *name, char *value, size_t size) {
  enum { NAME_SIZE = 256, VALUE_SIZE = 4096 };
  wchar_t wide_name[NAME_SIZE], wide_value[VALUE_SIZE];
  if (!glnn_widen(name, wide_name, NAME_SIZE)) return false;
  DWORD length = GetEnvironmentVariableW(wide_name, wide_value, VALUE_SIZE);
  return length > 0 && length < VALUE_SIZE && glnn_narrow(wide_value, value, (int)size);
}

bool glnn_android_app_find(glnn_android_app *app) {
  (void)app;
  return false;
}
