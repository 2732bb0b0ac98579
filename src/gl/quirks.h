/* Every workaround for a driver, with its reason and the devices that need it. What the specification leaves open,
 * such as the error of a division, is no quirk: the kernels allow for that everywhere. */
#ifndef GLNN_GL_QUIRKS_H
#define GLNN_GL_QUIRKS_H

#include <stdbool.h>

#include "error.h"

/* The name, which devices have it (quirks.c defines the tests), and the reason. */
#define GLNN_QUIRKS(X)                                                                                                 \
  X(early_waits, is_zink, "zink 22 ends a wait early if nothing was queued since the last flush")                      \
  X(flush_each_dispatch, is_old_adreno,                                                                                \
    "Qualcomm's driver for older Adrenos has a bug that a flush after each dispatch avoids")                           \
  X(inlined_uniforms, is_zink, "zink 22 builds a loop's bound into the program, and reuses it for other bounds")       \
  X(staged_reads, is_nvidia_driver,                                                                                    \
    "NVIDIA's driver moves a buffer to host memory once it is mapped for reading, which slows later writes")           \
  X(useless_timers, is_llvmpipe, "llvmpipe's timer queries read about zero around a dispatch")

typedef struct {
#define GLNN_FIELD(name, test, reason) bool name;
  GLNN_QUIRKS(GLNN_FIELD)
#undef GLNN_FIELD
} glnn_quirks;

/* The quirks of the device with these names. `changes` may be NULL, or names to add, or with a minus sign to remove,
 * between commas. */
bool glnn_quirks_find(glnn_quirks *quirks, const char *renderer, const char *vendor, const char *changes,
                      glnn_error *error);

#endif
