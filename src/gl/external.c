#include "gl/external.h"

#include "platform/sharing.h"

typedef struct {
  glnn_buffer buffer;
  GLuint memory;
  void *hardware_buffer;
} imported_buffer;

static void destroy(glnn_object *object, bool current) {
  imported_buffer *imported = (imported_buffer *)object;
  /* GL keeps no hold on a hardware buffer, so queued work must end before ours does. */
  if (current && imported->hardware_buffer != NULL) glnn_context_wait(object->context);
  if (current) glDeleteBuffers(1, &imported->buffer.name);
  if (current && imported->memory != 0) glDeleteMemoryObjectsEXT(1, &imported->memory);
  if (imported->hardware_buffer != NULL) glnn_hardware_buffer_release(imported->hardware_buffer);
}

static const glnn_class imported_class = {.size = sizeof(imported_buffer), .tally = GLNN_BUFFER, .destroy = destroy};

static bool require(const char *extensions, const char *extension, glnn_error *error) {
  return glnn_has_word(extensions, extension) || glnn_fail(error, "unsupported import: the driver lacks %s", extension);
}

static void bind_new_name(glnn_buffer *buffer) {
  glGenBuffers(1, &buffer->name);
  glnn_bind_buffer(&buffer->object.context->state, GL_COPY_WRITE_BUFFER, buffer->name);
}

static bool import_hardware_buffer(imported_buffer *imported, const glnn_external *memory, glnn_error *error) {
  glnn_buffer *buffer = &imported->buffer;
  glnn_hardware_buffer_info info;
  if (!require(buffer->object.context->features.extensions, "GL_EXT_external_buffer", error) ||
      !glnn_hardware_buffer_describe(memory->hardware_buffer, &info, error))
    return false;
  if (memory->offset + memory->size > info.size)
    return glnn_fail(error, "%zu bytes at offset %zu do not fit in a hardware buffer of %zu bytes", memory->size,
                     memory->offset, info.size);
  void *client = glnn_hardware_buffer_for_gl(memory->hardware_buffer, error);
  if (client == NULL) return false;
  glnn_hardware_buffer_retain(memory->hardware_buffer);
  imported->hardware_buffer = memory->hardware_buffer;
  bind_new_name(buffer);
  buffer->offset = memory->offset; /* the extension takes no offset but 0 */
  /* Asking for an access that its usage lacks is an error. */
  buffer->access = (info.cpu_reads ? GL_MAP_READ_BIT : 0) | (info.cpu_writes ? GL_MAP_WRITE_BIT : 0);
  glBufferStorageExternalEXT(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)(memory->offset + memory->size), client,
                             buffer->access != 0 ? buffer->access | GLNN_PERSISTENT : 0);
  return glnn_context_check(buffer->object.context, error) ||
         glnn_fail_more(error, " on importing the hardware buffer");
}

static bool import_descriptor(imported_buffer *imported, const glnn_external *memory, glnn_error *error) {
  glnn_context *context = imported->buffer.object.context;
  if (!require(context->features.extensions, "GL_EXT_memory_object_fd", error)) return false;
  int copy = glnn_descriptor_copy(memory->fd); /* the driver keeps the one that it is given */
  if (copy < 0) return glnn_fail(error, "%d is not an open file descriptor", memory->fd);
  glCreateMemoryObjectsEXT(1, &imported->memory);
  glMemoryObjectParameterivEXT(imported->memory, GL_DEDICATED_MEMORY_OBJECT_EXT, &(GLint){memory->dedicated});
  glImportMemoryFdEXT(imported->memory, memory->allocation_size, GL_HANDLE_TYPE_OPAQUE_FD_EXT, copy);
  if (!glnn_context_check(context, error)) {
    glnn_descriptor_close(copy);
    return glnn_fail_more(error, " on importing descriptor %d", memory->fd);
  }
  bind_new_name(&imported->buffer);
  glBufferStorageMemEXT(GL_COPY_WRITE_BUFFER, (GLsizeiptr)memory->size, imported->memory, memory->offset);
  GLint64 size = 0; /* ANGLE reports no error, and leaves the buffer empty */
  glGetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
  return (glnn_context_check(context, error) && size >= (GLint64)memory->size) ||
         glnn_fail(error,
                   "the driver refuses %zu bytes of descriptor %d: it must be opaque memory from Vulkan on the "
                   "same device, and some drivers need it to be larger than the buffer",
                   memory->size, memory->fd);
}

glnn_buffer *glnn_buffer_import(glnn_context *context, const glnn_external *memory, glnn_error *error) {
  imported_buffer *imported = glnn_object_create(context, &imported_class, 0, error);
  if (imported == NULL) return NULL;
  glnn_buffer *buffer = &imported->buffer;
  buffer->store = buffer;
  buffer->size = buffer->reach = memory->size;
  buffer->external = true;
  if (!glnn_context_enter(context, error)) return glnn_object_keep_if(false, buffer);
  bool ok = (memory->hardware_buffer != NULL ? import_hardware_buffer : import_descriptor)(imported, memory, error);
  return glnn_object_keep_if(glnn_context_leave(context, ok, error), buffer);
}
