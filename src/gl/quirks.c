#include "gl/quirks.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_zink(glnn_driver_names device) { return starts_with(device.renderer, "zink"); }
static bool is_llvmpipe(glnn_driver_names device) { return starts_with(device.renderer, "llvmpipe"); }
static bool is_nvidia_driver(glnn_driver_names device) { return starts_with(device.vendor, "NVIDIA"); }
static bool is_mali_driver(glnn_driver_names device) { return strcmp(device.vendor, "ARM") == 0; }
static bool is_adreno_driver(glnn_driver_names device) { return strcmp(device.vendor, "Qualcomm") == 0; }
static bool is_powervr_driver(glnn_driver_names device) { return starts_with(device.vendor, "Imagination"); }
static bool is_powervr_rogue(glnn_driver_names device) { return starts_with(device.renderer, "PowerVR Rogue"); }

static bool is_phone_driver(glnn_driver_names device) {
  return is_mali_driver(device) || is_powervr_driver(device) || is_adreno_driver(device);
}

/* Arm's compiler also serves Vulkan, which ANGLE runs on. */
static bool has_mali_compiler(glnn_driver_names device) {
  return is_mali_driver(device) || starts_with(device.renderer, "ANGLE (ARM,");
}

static bool is_found_by_probe(glnn_driver_names device) {
  (void)device;
  return false;
}

static bool is_old_adreno(glnn_driver_names device) {
  static const char prefix[] = "Adreno (TM) ";
  if (!is_adreno_driver(device) || !starts_with(device.renderer, prefix)) return false;
  long model = strtol(device.renderer + strlen(prefix), NULL, 10);
  return model > 0 && model < 630;
}

/* Arm's version is like "OpenGL ES 3.2 v1.r32p1-01eac0". One that is not counts as old. */
static bool is_old_mali(glnn_driver_names device) {
  static const char marker[] = " v1.r";
  const char *release = strstr(device.version, marker);
  return is_mali_driver(device) && (release == NULL || strtol(release + strlen(marker), NULL, 10) < 46);
}

static bool has_unsafe_timers(glnn_driver_names device) {
  bool is_small_mali = starts_with(device.renderer, "Mali-T") || strcmp(device.renderer, "Mali-G31") == 0;
  return is_old_mali(device) || (is_mali_driver(device) && is_small_mali) || is_old_adreno(device) ||
         starts_with(device.renderer, "NVIDIA Tegra") || starts_with(device.renderer, "SVGA3D");
}

static bool has_useless_timers(glnn_driver_names device) { return is_llvmpipe(device) || is_adreno_driver(device); }

bool *glnn_quirks_flag(glnn_quirks *quirks, const char *word, size_t length) {
#define MATCH(name, test, reason)                                                                                      \
  if (length == strlen(#name) && starts_with(word, #name)) return &quirks->name;
  GLNN_QUIRKS(MATCH)
#undef MATCH
  return NULL;
}

static bool apply_changes(glnn_quirks *quirks, glnn_quirks *named, const char *changes, glnn_error *error) {
  static const char separators[] = ", \t\r\n";
  for (const char *word = changes; *(word += strspn(word, separators)) != '\0';) {
    bool wanted = *word != '-';
    if (*word == '-' || *word == '+') word++;
    size_t length = strcspn(word, separators);
    bool *flag = glnn_quirks_flag(quirks, word, length);
#define NAME(name, test, reason) " " #name
    if (flag == NULL) return glnn_fail(error, "GLNN_QUIRKS: '%.*s' is none of" GLNN_QUIRKS(NAME), (int)length, word);
#undef NAME
    *flag = wanted;
    *glnn_quirks_flag(named, word, length) = true;
    word += length;
  }
  return true;
}

bool glnn_quirks_find(glnn_quirks *quirks, glnn_quirks *named, glnn_driver_names driver, const char *changes,
                      glnn_error *error) {
  *named = (glnn_quirks){0};
#define TEST(name, test, reason) quirks->name = quirks->name || test(driver);
  GLNN_QUIRKS(TEST)
#undef TEST
  return changes == NULL || apply_changes(quirks, named, changes, error);
}
