/* The system's handles on memory that GL can share with other APIs: Android's AHardwareBuffer, and descriptors. */
#ifndef GLNN_PLATFORM_SHARING_H
#define GLNN_PLATFORM_SHARING_H

#include <stddef.h>
#include <stdint.h>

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

/* One plane of a Linux dma-buf. */
typedef struct {
  int fd, width, height, offset, stride;
  uint32_t fourcc;
  bool has_modifier;
  uint64_t modifier;
} glnn_dma_buf;

/* With a context current: an EGLImage over it, or NULL. A texture outlives the image that it is made from. */
void *glnn_dma_buf_open(const glnn_dma_buf *plane, glnn_error *error);
void glnn_dma_buf_close(void *image);

/* The bytes in a dma-buf or a file. Negative if it has no size. */
int64_t glnn_descriptor_size(int descriptor);

/* Negative on failure. */
int glnn_descriptor_copy(int descriptor);
void glnn_descriptor_close(int descriptor);

#endif
