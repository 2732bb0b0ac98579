/* Windows has none of these handles, so each import is refused at its first step. */
#include "platform/sharing.h"

bool glnn_hardware_buffer_describe(void *buffer, glnn_hardware_buffer_info *info, glnn_error *error) {
  (void)buffer, (void)info;
  return glnn_fail(error, "unsupported import: this system has no AHardwareBuffer");
}

void glnn_hardware_buffer_retain(void *buffer) { (void)buffer; }

void glnn_hardware_buffer_release(void *buffer) { (void)buffer; }

void *glnn_hardware_buffer_for_gl(void *buffer, glnn_error *error) {
  glnn_hardware_buffer_describe(buffer, NULL, error);
  return NULL;
}

void *glnn_dma_buf_open(const glnn_dma_buf *plane, glnn_error *error) {
  (void)plane;
  glnn_fail(error, "unsupported import: this system has no dma-buf");
  return NULL;
}

void glnn_dma_buf_close(void *image) { (void)image; }

int glnn_descriptor_copy(int descriptor) {
  (void)descriptor;
  return -1;
}

void glnn_descriptor_close(int descriptor) { (void)descriptor; }

int64_t glnn_descriptor_size(int descriptor) {
  (void)descriptor;
  return -1;
}
