#include "platform/sharing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/system.h"

/* The layout of AHardwareBuffer_Desc, whose header only Android has. */
typedef struct {
  uint32_t width, height, layers, format;
  uint64_t usage;
  uint32_t stride, reserved[3];
} hardware_description;

enum { FORMAT_BLOB = 0x21, USAGE_CPU_READ = 0x0F, USAGE_CPU_WRITE = 0xF0, USAGE_GPU_DATA_BUFFER = 1 << 24 };

/* Not linked, so that the module loads on versions of Android before 8. The process itself is asked first. */
static glnn_function android_function(const char *name) {
  glnn_function function = glnn_library_function(glnn_library_open(NULL), name);
  return function != NULL ? function : glnn_library_function(glnn_library_open("libandroid.so"), name);
}

bool glnn_hardware_buffer_describe(void *buffer, glnn_hardware_buffer_info *info, glnn_error *error) {
  glnn_function describe = android_function("AHardwareBuffer_describe");
  if (describe == NULL) return glnn_fail(error, "unsupported import: this system has no AHardwareBuffer");
  hardware_description description = {0};
  ((void (*)(const void *, hardware_description *))describe)(buffer, &description);
  if (description.format != FORMAT_BLOB || (description.usage & USAGE_GPU_DATA_BUFFER) == 0)
    return glnn_fail(error, "a hardware buffer needs the format BLOB and the usage GPU_DATA_BUFFER");
  info->size = description.width;
  info->cpu_reads = (description.usage & USAGE_CPU_READ) != 0;
  info->cpu_writes = (description.usage & USAGE_CPU_WRITE) != 0;
  return true;
}

void glnn_hardware_buffer_retain(void *buffer) {
  ((void (*)(void *))android_function("AHardwareBuffer_acquire"))(buffer);
}

void glnn_hardware_buffer_release(void *buffer) {
  ((void (*)(void *))android_function("AHardwareBuffer_release"))(buffer);
}

int glnn_descriptor_copy(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

void glnn_descriptor_close(int descriptor) { close(descriptor); }

int64_t glnn_descriptor_size(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && status.st_size > 0 ? (int64_t)status.st_size : -1;
}
