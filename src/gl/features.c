#include "gl/features.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl/device.h"

GLint glnn_get_integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

bool glnn_features_have(const glnn_features *features, const char *extension) {
  return glnn_has_word(features->extensions, extension);
}

static const char *or_empty(const GLubyte *text) { return text != NULL ? (const char *)text : ""; }

const char *glnn_get_string(GLenum name) { return or_empty(glGetString(name)); }

/* One at a time, since a desktop core profile has no single string. */
static char *read_extensions(void) {
  GLuint count = (GLuint)glnn_get_integer(GL_NUM_EXTENSIONS);
  size_t size = 1, used = 0;
  for (GLuint i = 0; i < count; i++) size += strlen(or_empty(glGetStringi(GL_EXTENSIONS, i))) + 1;
  char *list = calloc(size, 1);
  for (GLuint i = 0; list != NULL && i < count && used < size; i++)
    used += (size_t)snprintf(list + used, size - used, "%s ", or_empty(glGetStringi(GL_EXTENSIONS, i)));
  return list;
}

static void read_limits(glnn_limits *limits) {
#define READ(name, query, guarantee) glGetInteger64v(query, &limits->name);
  GLNN_LIMITS(READ)
#undef READ
  for (GLuint axis = 0; axis < 3; axis++) {
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &limits->group_size[axis]);
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &limits->groups[axis]);
    if (limits->groups[axis] < 0) limits->groups[axis] = INT32_MAX; /* some drivers report 2^32 - 1 */
  }
  GLint64 *const units[] = {&limits->storage_blocks, &limits->storage_bindings, &limits->images,
                            &limits->image_bindings, &limits->samplers,         &limits->uniform_blocks};
  for (size_t i = 0; i < GLNN_COUNT(units); i++) {
    if (*units[i] > GLNN_MAX_UNITS) *units[i] = GLNN_MAX_UNITS;
  }
}

#define GUARANTEE(name, query, guarantee) .name = (guarantee),
static const glnn_limits guarantees = {
    .group_size = {128, 128, 64}, .groups = {65535, 65535, 65535}, GLNN_LIMITS(GUARANTEE)};

static glnn_function look_up(const glnn_features *features, const char *extension, const char *function) {
  return glnn_features_have(features, extension) ? glnn_native_current().system->look_up(function) : NULL;
}

static void look_up_functions(glnn_features *features) {
  bool desktop = features->desktop;
  features->debug_callback = (PFNGLDEBUGMESSAGECALLBACKKHRPROC)look_up(
      features, "GL_KHR_debug", desktop ? "glDebugMessageCallback" : "glDebugMessageCallbackKHR");
  if (features->minimum) features->extensions[0] = '\0'; /* debug output changes no result, so it stays */
  features->buffer_storage =
      (PFNGLBUFFERSTORAGEEXTPROC)(desktop ? look_up(features, "GL_ARB_buffer_storage", "glBufferStorage")
                                          : look_up(features, "GL_EXT_buffer_storage", "glBufferStorageEXT"));
  features->copy_image =
      (PFNGLCOPYIMAGESUBDATAEXTPROC)(desktop ? look_up(features, "GL_ARB_copy_image", "glCopyImageSubData")
                                             : look_up(features, "GL_EXT_copy_image", "glCopyImageSubDataEXT"));
  features->reset_status =
      (PFNGLGETGRAPHICSRESETSTATUSEXTPROC)(desktop
                                               ? look_up(features, "GL_ARB_robustness", "glGetGraphicsResetStatusARB")
                                               : look_up(features, "GL_EXT_robustness", "glGetGraphicsResetStatusEXT"));
}

static bool is_desktop(const char *version) { return strncmp(version, "OpenGL ES", strlen("OpenGL ES")) != 0; }

/* As 10 * major + minor. The string is read because contexts before 3.0 have no query for the numbers. */
static long version_number(const char *version) {
  char *dot = NULL;
  long major = strtol(version + strcspn(version, "0123456789"), &dot, 10);
  return major * 10 + (*dot == '.' ? strtol(dot + 1, NULL, 10) : 0);
}

static bool compiles_es_shaders(void) {
  for (GLuint i = 0, count = (GLuint)glnn_get_integer(GL_NUM_EXTENSIONS); i < count; i++) {
    if (strcmp(or_empty(glGetStringi(GL_EXTENSIONS, i)), "GL_ARB_ES3_1_compatibility") == 0) return true;
  }
  return false;
}

/* Some drivers give a host the version that it asked for, such as LÖVE's 3.3, and all the rest as extensions. */
static bool has_compute(const char *version) {
  long number = version_number(version);
  if (!is_desktop(version)) return number >= 31;
  return number >= 43 || (number >= 30 && compiles_es_shaders());
}

bool glnn_features_check(const glnn_window_system *system, glnn_error *error) {
  PFNGLGETSTRINGPROC get_string = (PFNGLGETSTRINGPROC)system->look_up("glGetString");
  const char *version = or_empty(get_string != NULL ? get_string(GL_VERSION) : NULL);
  return (glnn_gl_load(system->look_up) && has_compute(version)) ||
         glnn_fail(error, "unsupported context '%.200s': it takes OpenGL ES 3.1 or OpenGL 4.3", version);
}

bool glnn_features_read(glnn_features *features, bool minimum, glnn_error *error) {
  snprintf(features->renderer, sizeof features->renderer, "%s", glnn_get_string(GL_RENDERER));
  snprintf(features->vendor, sizeof features->vendor, "%s", glnn_get_string(GL_VENDOR));
  snprintf(features->version, sizeof features->version, "%s", glnn_get_string(GL_VERSION));
  features->desktop = is_desktop(features->version);
  features->translates = features->desktop && !compiles_es_shaders();
  features->software = glnn_renderer_is_software(features->renderer);
  features->minimum = minimum;
  features->extensions = read_extensions();
  if (features->extensions == NULL) return glnn_fail(error, "out of memory");
  features->subroutines = glnn_features_have(features, "GL_ARB_shader_subroutine") &&
                          glnn_features_have(features, "GL_ARB_tessellation_shader");
  look_up_functions(features);
  glnn_driver_names names = {features->renderer, features->vendor, features->version};
  if (!glnn_quirks_find(&features->quirks, &features->named_quirks, names, getenv("GLNN_QUIRKS"), error)) return false;
  const char *timers = features->desktop ? "GL_ARB_timer_query" : "GL_EXT_disjoint_timer_query";
  if (glnn_features_have(features, timers) && !features->quirks.useless_timers && !features->quirks.unsafe_timers)
    glGetQueryiv(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &features->timestamp_bits);
  features->binaries =
      !minimum && !features->quirks.unsafe_binaries && glnn_get_integer(GL_NUM_PROGRAM_BINARY_FORMATS) > 0;
  features->limits = guarantees;
  if (!minimum) read_limits(&features->limits);
  return true;
}

bool glnn_features_add_quirk(glnn_features *features, const char *name) {
  bool *flag = glnn_quirks_flag(&features->quirks, name, strlen(name));
  if (flag == NULL) return false;
  if (!*glnn_quirks_flag(&features->named_quirks, name, strlen(name))) *flag = true;
  if (features->quirks.unsafe_binaries) features->binaries = false;
  return true;
}
