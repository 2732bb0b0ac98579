/* The devices that can give a headless context. */
#ifndef GLNN_GL_DEVICE_H
#define GLNN_GL_DEVICE_H

#include <stddef.h>

#include "gl/current.h"

typedef struct {
  void *display;
  char name[160], vendor[80];
  bool software;
} glnn_device;

/* Lists the usable devices, hardware first. Where there is none, `error` says why. */
size_t glnn_device_list(glnn_device devices[GLNN_MAX_DEVICES], glnn_error *error);

/* Finds a device by its number in that list, from 1, or by part of its name; the best one if `wanted` is NULL. */
bool glnn_device_choose(const char *wanted, glnn_api api, glnn_device *device, glnn_error *error);

bool glnn_renderer_is_software(const char *renderer);

/* Notes that the driver is in use, and refuses in a child forked since then, where it would hang. */
bool glnn_driver_claim(glnn_error *error);

#endif
