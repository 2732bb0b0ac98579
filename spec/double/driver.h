/* What the parts of the driver's double share. */
#ifndef GLNN_SPEC_DRIVER_H
#define GLNN_SPEC_DRIVER_H

#include "bindings/support.h"
#include "gl/api.h"

/* Opens the stand-in for a linked function, which can reach the original as __real_name. */
#define WRAP(result, name, parameters)                                                                                 \
  result __real_##name parameters;                                                                                     \
  result __wrap_##name parameters

typedef struct double_stand_in {
  const char *name;
  glnn_function function;
  void *real; /* where the driver's function goes */
  struct double_stand_in *next;
} double_stand_in;

void double_enlist(double_stand_in *stand_in);

/* What glnn gets when it looks up `name` and the driver gives `real`. */
glnn_function double_interpose(const char *name, glnn_function real);

/* The same as WRAP for one of the driver's functions, which glnn looks up. */
#define STAND_IN(result, name, parameters)                                                                             \
  static result(*__real_##name) parameters;                                                                            \
  static result __wrap_##name parameters;                                                                              \
  __attribute__((constructor)) static void enlist_##name(void) {                                                       \
    static double_stand_in entry = {#name, (glnn_function)__wrap_##name, (void *)&__real_##name, NULL};                \
    double_enlist(&entry);                                                                                             \
  }                                                                                                                    \
  static result __wrap_##name parameters

#define ADDRESS(pointer) ((double)(uintptr_t)(pointer))
#define LOG(name, ...) double_log(name, (const double[]){__VA_ARGS__}, GLNN_COUNT(((const double[]){__VA_ARGS__})))

void double_log(const char *name, const double *numbers, size_t count);

enum { REAL, SURFACELESS, ANDROID, TWO_DEVICES, OLD, NONE, DMA_BUF };
extern int double_platform;
extern const char *double_renderer; /* in place of the driver's, unless NULL */

/* driver.hardware_buffer(bytes, format, usage): the one fake AHardwareBuffer, refilled. */
int double_hardware_buffer(lua_State *L);

#endif
