#include "gl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gl/features.h"
#include "platform/thread.h"

bool glnn_driver_claim(glnn_error *error) {
  return !glnn_process_is_forked() ||
         glnn_fail(error, "the driver cannot be used in a forked child; fork before the first context");
}

static bool contains(const char *text, const char *part) {
  for (size_t length = strlen(part); *text != '\0'; text++) {
    if (strncasecmp(text, part, length) == 0) return true;
  }
  return false;
}

bool glnn_renderer_is_software(const char *renderer) {
  static const char *const marks[] = {"llvmpipe", "softpipe", "lavapipe", "swiftshader", "software", "basic render"};
  for (size_t i = 0; i < GLNN_COUNT(marks); i++) {
    if (contains(renderer, marks[i])) return true;
  }
  return false;
}

static bool describe(const glnn_native *native, glnn_device *device, glnn_error *error) {
  if (!glnn_features_check(native->system, error)) return false;
  snprintf(device->name, sizeof device->name, "%s", glnn_get_string(GL_RENDERER));
  snprintf(device->vendor, sizeof device->vendor, "%s", glnn_get_string(GL_VENDOR));
  device->software = glnn_renderer_is_software(device->name);
  return true;
}

/* Only a context tells a device's name and whether it is recent enough. */
static bool probe(void *display, glnn_api api, glnn_device *device, glnn_error *error) {
  glnn_native native, previous = glnn_native_current();
  if (display == NULL || !glnn_native_create(display, api, false, &native, error)) return false;
  device->display = display;
  bool usable = false;
  if (glnn_native_switch(&previous, &native)) {
    usable = describe(&native, device, error);
    glnn_native_switch(&native, &previous);
  } else {
    glnn_fail(error, "the driver's context cannot be made current");
  }
  native.system->destroy(&native);
  return usable;
}

/* With `only_best` the search ends at the first hardware device, so that the others are not woken. */
static size_t probe_all(glnn_device devices[GLNN_MAX_DEVICES], glnn_api api, bool only_best, glnn_error *error) {
  glnn_error reason = {""};
  glnn_displays displays = glnn_displays_count();
  size_t count = 0, hardware = 0;
  for (size_t i = 0; i < displays.total && (i < displays.devices || count == 0) && !(only_best && hardware > 0); i++) {
    glnn_device device;
    if (!probe(glnn_display_open(i), api, &device, &reason)) continue;
    size_t place = device.software ? count : hardware++;
    memmove(&devices[place + 1], &devices[place], (count++ - place) * sizeof device);
    devices[place] = device;
  }
  if (count == 0)
    glnn_fail(error, "no OpenGL ES 3.1 device, nor one with OpenGL 4.3: %.1000s",
              reason.text[0] != '\0' ? reason.text : glnn_display_absence());
  return count;
}

/* Threads take turns, so that none uses a display while another is still initialising it. */
static size_t search(glnn_device devices[GLNN_MAX_DEVICES], glnn_api api, bool only_best, glnn_error *error) {
  static glnn_mutex turn;
  if (!glnn_driver_claim(error)) return 0;
  glnn_lock(&turn);
  size_t count = probe_all(devices, api, only_best, error);
  glnn_unlock(&turn);
  return count;
}

size_t glnn_device_list(glnn_device devices[GLNN_MAX_DEVICES], glnn_error *error) {
  return search(devices, GLNN_ANY_API, false, error);
}

static bool matches(const char *wanted, size_t number, const glnn_device *device) {
  if (wanted == NULL) return true;
  char *end = NULL;
  unsigned long wanted_number = strtoul(wanted, &end, 10);
  bool by_number = end != wanted && *end == '\0' && wanted_number <= GLNN_MAX_DEVICES;
  return by_number ? wanted_number == number : contains(device->name, wanted);
}

bool glnn_device_choose(const char *wanted, glnn_api api, glnn_device *device, glnn_error *error) {
  glnn_device devices[GLNN_MAX_DEVICES];
  size_t count = search(devices, api, wanted == NULL, error);
  if (count == 0) return false;
  for (size_t i = 0; i < count; i++) {
    if (!matches(wanted, i + 1, &devices[i])) continue;
    *device = devices[i];
    return true;
  }
  glnn_fail(error, "no device matches '%.80s'; the devices are", wanted);
  for (size_t i = 0; i < count; i++) glnn_fail_more(error, "%s %zu: %s", i > 0 ? "," : "", i + 1, devices[i].name);
  return false;
}
