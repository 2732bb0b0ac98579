/* Usage: interpreter SCRIPT [THREADS]
 * A host that knows glnn only from the static library. Each thread runs the script in a state of its own. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "glnn.h"

#ifndef PRELOAD
#define PRELOAD glnn_preload_all
#endif

enum { MAX_THREADS = 8 };

/* Gives NULL if the script succeeds. */
static void *run(void *script) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  PRELOAD(L);
  bool failed = luaL_dostring(L, "package.path, package.cpath = '', ''") || luaL_dofile(L, script);
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed ? script : NULL;
}

int main(int count, char **arguments) {
  long threads = count > 2 ? strtol(arguments[2], NULL, 10) : 1;
  if (count < 2 || threads < 1 || threads > MAX_THREADS) return EXIT_FAILURE;
  pthread_t handles[MAX_THREADS];
  for (int i = 0; i < threads; i++) {
    if (pthread_create(&handles[i], NULL, run, arguments[1]) != 0) return EXIT_FAILURE;
  }
  int status = EXIT_SUCCESS;
  for (int i = 0; i < threads; i++) {
    void *failure = NULL;
    if (pthread_join(handles[i], &failure) != 0 || failure != NULL) status = EXIT_FAILURE;
  }
  return status;
}
