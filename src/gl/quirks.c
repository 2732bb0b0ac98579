#include "gl/quirks.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *renderer, *vendor;
} device_names;

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_zink(device_names device) { return starts_with(device.renderer, "zink"); }
static bool is_llvmpipe(device_names device) { return starts_with(device.renderer, "llvmpipe"); }
static bool is_nvidia_driver(device_names device) { return starts_with(device.vendor, "NVIDIA"); }

static bool is_old_adreno(device_names device) {
  static const char prefix[] = "Adreno (TM) ";
  if (strcmp(device.vendor, "Qualcomm") != 0 || !starts_with(device.renderer, prefix)) return false;
  long model = strtol(device.renderer + strlen(prefix), NULL, 10);
  return model > 0 && model < 630;
}

static bool *find_flag(glnn_quirks *quirks, const char *word, size_t length) {
#define MATCH(name, test, reason)                                                                                      \
  if (length == strlen(#name) && starts_with(word, #name)) return &quirks->name;
  GLNN_QUIRKS(MATCH)
#undef MATCH
  return NULL;
}

static bool apply_changes(glnn_quirks *quirks, const char *changes, glnn_error *error) {
  static const char separators[] = ", \t\r\n";
  for (const char *word = changes; *(word += strspn(word, separators)) != '\0';) {
    bool wanted = *word != '-';
    if (*word == '-' || *word == '+') word++;
    size_t length = strcspn(word, separators);
    bool *flag = find_flag(quirks, word, length);
#define NAME(name, test, reason) " " #name
    if (flag == NULL) return glnn_fail(error, "GLNN_QUIRKS: '%.*s' is none of" GLNN_QUIRKS(NAME), (int)length, word);
#undef NAME
    *flag = wanted;
    word += length;
  }
  return true;
}

bool glnn_quirks_find(glnn_quirks *quirks, const char *renderer, const char *vendor, const char *changes,
                      glnn_error *error) {
  device_names device = {renderer, vendor};
#define TEST(name, test, reason) quirks->name = test(device);
  GLNN_QUIRKS(TEST)
#undef TEST
  return changes == NULL || apply_changes(quirks, changes, error);
}
