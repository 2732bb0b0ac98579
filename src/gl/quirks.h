/* Every workaround for a driver, with its reason and the devices that need it. What the specification leaves open,
 * such as the error of a division, is no quirk: the kernels allow for that everywhere. */
#ifndef GLNN_GL_QUIRKS_H
#define GLNN_GL_QUIRKS_H

#include <stdbool.h>
#include <stddef.h>

#include "error.h"

/* The name, which devices have it (quirks.c defines the tests), and the reason. lua/glnn/device/probe.lua adds those
 * that it finds by trying. */
#define GLNN_QUIRKS(X)                                                                                                 \
  X(broken_isnan, is_found_by_probe, "the driver's isnan or isinf misses what it tests for")                           \
  X(early_waits, is_zink, "zink 22 ends a wait early if nothing was queued since the last flush")                      \
  X(flush_each_dispatch, is_old_adreno,                                                                                \
    "Qualcomm's driver for older Adrenos has a bug that a flush after each dispatch avoids")                           \
  X(flushed_halves, is_found_by_probe, "the driver takes subnormal halves as zero when it packs or unpacks them")      \
  X(ignored_flushes, is_powervr_driver, "glFlush does not start the queued work on PowerVR")                           \
  X(inlined_uniforms, is_zink, "zink 22 builds a loop's bound into the program, and reuses it for other bounds")       \
  X(scalar_bitwise, has_mali_compiler,                                                                                 \
    "the compiler gets bitwise operations on vectors wrong, as Arm's does for Mali")                                   \
  X(staged_reads, is_nvidia_driver,                                                                                    \
    "NVIDIA's driver moves a buffer to host memory once it is mapped for reading, which slows later writes")           \
  X(unsafe_binaries, is_powervr_rogue, "programs that are loaded from binaries misbehave, as on PowerVR Rogue")        \
  X(unsafe_threads, is_phone_driver, "compiling on another thread can crash the drivers of phones")                    \
  X(unsafe_timers, has_unsafe_timers,                                                                                  \
    "timer queries crash or corrupt memory on older Malis and Adrenos, Tegra and VMware")                              \
  X(useless_timers, has_useless_timers, "timer queries do not measure the device's work on llvmpipe and Adreno")

typedef struct {
#define GLNN_FIELD(name, test, reason) bool name;
  GLNN_QUIRKS(GLNN_FIELD)
#undef GLNN_FIELD
} glnn_quirks;

typedef struct {
  const char *renderer, *vendor, *version;
} glnn_driver_names;

/* Adds the quirks of the driver with these names. `changes` may be NULL, or names to add, or with a minus sign to
 * remove, between commas. Those that it names are set in `named`. */
bool glnn_quirks_find(glnn_quirks *quirks, glnn_quirks *named, glnn_driver_names driver, const char *changes,
                      glnn_error *error);

/* NULL if there is no such quirk. */
bool *glnn_quirks_flag(glnn_quirks *quirks, const char *word, size_t length);

#endif
