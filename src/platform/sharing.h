/* The system's handles on memory that GL can share with other APIs: Android's AHardwareBuffer, and file descriptors. */
#ifndef GLNN_PLATFORM_SHARING_H
#define GLNN_PLATFORM_SHARING_H

#include <stddef.h>

#include "error.h"

typedef struct {
  size_t size;
  bool cpu_reads, cpu_writes; /* what its usage allows */
} glnn_hardware_buffer_info;

/* Refuses a buffer that shaders cannot use as storage, and a system that has none. The rest need it to have passed. */
bool glnn_hardware_buffer_describe(void *buffer, glnn_hardware_buffer_info *info, glnn_error *error);
void glnn_hardware_buffer_retain(void *buffer);
void glnn_hardware_buffer_release(void *buffer);

/* With a context current: the handle that GL_EXT_external_buffer takes, or NULL. */
void *glnn_hardware_buffer_for_gl(void *buffer, glnn_error *error);

/* Negative on failure. */
int glnn_descriptor_copy(int descriptor);
void glnn_descriptor_close(int descriptor);

#endif
