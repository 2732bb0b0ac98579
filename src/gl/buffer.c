#include "gl/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "gl/recovery.h"

enum { FILL_CHUNK = 1 << 20 };

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteBuffers(1, &((glnn_buffer *)object)->name);
}

static void drop_view(glnn_object *object) { glnn_object_release(((glnn_buffer *)object)->store); }

static bool restore(glnn_object *object, glnn_error *error);
static bool save(glnn_object *object, void *bytes, glnn_error *error);

static const glnn_class buffer_class = {
    .size = sizeof(glnn_buffer), .tally = GLNN_BUFFER, .destroy = destroy, .restore = restore, .save = save};
static const glnn_class borrowed_class = {.size = sizeof(glnn_buffer), .tally = GLNN_BUFFER};
static const glnn_class view_class = {.size = sizeof(glnn_buffer), .tally = GLNN_OTHER, .drop = drop_view};

static bool allocate(glnn_buffer *buffer, const void *bytes, glnn_buffer_options options, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  /* llvmpipe compiles a program again for each mix of buffer images whose sizes are and are not powers of two. */
  bool is_power_of_two = (buffer->reach & (buffer->reach - 1)) == 0;
  GLsizeiptr reach = (GLsizeiptr)buffer->reach + (context->features.software && is_power_of_two ? 80 : 0);
  char *padded = NULL;
  if (bytes == NULL ? !options.uncleared : buffer->size < (size_t)reach) {
    padded = calloc((size_t)reach, 1);
    context->out_of_memory = padded == NULL;
    if (padded == NULL) return glnn_fail(error, "out of memory");
    if (bytes != NULL) memcpy(padded, bytes, buffer->size);
    bytes = padded;
  }
  glGenBuffers(1, &buffer->name);
  glnn_bind_buffer(&context->state, GL_COPY_WRITE_BUFFER, buffer->name);
  if (options.mapped && context->features.buffer_storage != NULL) {
    buffer->access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT;
    context->features.buffer_storage(GL_COPY_WRITE_BUFFER, reach, bytes, buffer->access | GLNN_PERSISTENT);
  } else {
    glBufferData(GL_COPY_WRITE_BUFFER, reach, bytes, GL_DYNAMIC_COPY);
  }
  free(padded);
  return true;
}

/* What is written through a mapping passes glnn by, so a mapped buffer counts as computed. */
static bool restore(glnn_object *object, glnn_error *error) {
  glnn_buffer *buffer = (glnn_buffer *)object;
  buffer->mapping = NULL;
  if (!allocate(buffer, object->backup, (glnn_buffer_options){.mapped = buffer->access != 0}, error)) return false;
  if (buffer->access != 0 && object->contents != GLNN_LOST) glnn_backup_drop(object);
  return true;
}

glnn_buffer *glnn_buffer_create(glnn_context *context, size_t size, const void *bytes, glnn_buffer_options options,
                                glnn_error *error) {
  size_t reach = size == 0 ? 16 : (size + 15) / 16 * 16;
  glnn_buffer *buffer = glnn_object_create(context, &buffer_class, reach, error);
  if (buffer == NULL) return NULL;
  buffer->store = buffer;
  buffer->size = size;
  buffer->reach = reach;
  bool made =
      glnn_context_enter(context, error) && glnn_context_leave(context, allocate(buffer, bytes, options, error), error);
  if (!made && context->out_of_memory) glnn_fail_more(error, " for a buffer of %zu bytes", size);
  if (made && bytes != NULL) glnn_backup_write(&buffer->object, 0, size, bytes, true);
  if (buffer->access != 0) glnn_backup_drop(&buffer->object);
  return glnn_object_keep_if(made, buffer);
}

static bool inspect(glnn_buffer *buffer, size_t size, glnn_error *error) {
  if (!glIsBuffer(buffer->name)) return glnn_fail(error, "%u is not the name of a buffer", buffer->name);
  GLint64 whole = 0;
  glnn_bind_buffer(&buffer->object.context->state, GL_COPY_READ_BUFFER, buffer->name);
  glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &whole);
  buffer->size = buffer->reach = size == SIZE_MAX ? (size_t)whole : size;
  return buffer->size <= (size_t)whole ||
         glnn_fail(error, "buffer %u has %zu bytes, not %zu", buffer->name, (size_t)whole, size);
}

glnn_buffer *glnn_buffer_wrap(glnn_context *context, GLuint name, size_t size, glnn_error *error) {
  glnn_buffer *buffer = glnn_object_create(context, &borrowed_class, 0, error);
  if (buffer == NULL) return NULL;
  buffer->store = buffer;
  buffer->name = name;
  buffer->external = true;
  return glnn_object_keep_if(
      glnn_context_enter(context, error) && glnn_context_leave(context, inspect(buffer, size, error), error), buffer);
}

bool glnn_buffer_check_range(const glnn_buffer *buffer, size_t offset, size_t size, glnn_error *error) {
  return (offset <= buffer->size && size <= buffer->size - offset) ||
         glnn_fail(error, "%zu bytes at offset %zu do not fit in a buffer of %zu bytes", size, offset, buffer->size);
}

glnn_buffer *glnn_buffer_view(glnn_buffer *buffer, size_t offset, size_t size, glnn_error *error) {
  if (!glnn_buffer_check_range(buffer, offset, size, error)) return NULL;
  glnn_buffer *view = glnn_object_create(buffer->object.context, &view_class, 0, error);
  if (view == NULL) return NULL;
  view->store = glnn_object_retain(buffer->store);
  view->offset = buffer->offset + offset;
  view->size = size;
  /* Shaders address whole words, so the last bytes of an odd size are in reach only with the rest of their word. */
  size_t words = (size + 3) / 4 * 4, room = buffer->reach - offset;
  view->reach = words < room ? words : room;
  return view;
}

GLuint glnn_buffer_scratch(glnn_context *context, GLenum target, size_t size, const void *bytes) {
  GLuint name = 0;
  glGenBuffers(1, &name);
  glnn_bind_buffer(&context->state, target, name);
  glBufferData(target, (GLsizeiptr)size, bytes, bytes != NULL ? GL_STREAM_DRAW : GL_STREAM_READ);
  return name;
}

bool glnn_buffer_download(glnn_context *context, GLenum target, size_t offset, size_t size, void *bytes,
                          glnn_error *error) {
  context->waited = true;
  const void *mapping = glMapBufferRange(target, (GLintptr)offset, (GLsizeiptr)size, GL_MAP_READ_BIT);
  if (mapping == NULL) return glnn_fail(error, "the driver cannot map a buffer to read it");
  memcpy(bytes, mapping, size);
  return glUnmapBuffer(target) || glnn_fail(error, "the driver lost a buffer's contents while it was read");
}

bool glnn_buffer_check_exists(const glnn_buffer *buffer, glnn_error *error) {
  glnn_buffer *store = buffer->store;
  if (!glnn_object_restore(&store->object, error)) return false;
  return store->object.class != &borrowed_class || glIsBuffer(store->name) ||
         glnn_fail(error, "the host has deleted buffer %u", store->name);
}

static bool bind_for_transfer(glnn_buffer *buffer, GLenum target, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  if (!glnn_buffer_check_exists(buffer, error)) return false;
  glnn_hazards_await(&context->hazards, buffer->store->name, GLNN_USE_BUFFER_UPDATE);
  glnn_bind_buffer(&context->state, target, buffer->store->name);
  return true;
}

static bool map(glnn_buffer *store, glnn_error *error) {
  if (!glnn_object_restore(&store->object, error)) return false;
  if (store->mapping == NULL && bind_for_transfer(store, GL_COPY_READ_BUFFER, error))
    store->mapping = glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)(store->offset + store->reach),
                                      store->access | GLNN_PERSISTENT);
  return store->mapping != NULL || glnn_fail(error, "the driver cannot map a buffer persistently");
}

bool glnn_buffer_pointer(glnn_buffer *buffer, void **pointer, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  *pointer = NULL;
  if (buffer->store->access == 0) return true;
  if (!glnn_context_enter(context, error) || !glnn_context_leave(context, map(buffer->store, error), error))
    return false;
  *pointer = buffer->store->mapping + buffer->offset;
  return true;
}

/* Where byte `offset` is mapped, once the device is done with it. */
static char *settle(glnn_buffer *buffer, size_t offset, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  glnn_context_wait(context);
  bool ok = glnn_context_check(context, error) && map(buffer->store, error);
  return ok ? buffer->store->mapping + buffer->offset + offset : NULL;
}

static void copy_bound(size_t from, size_t to, size_t size) {
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)from, (GLintptr)to, (GLsizeiptr)size);
}

static bool upload(glnn_buffer *buffer, size_t offset, size_t size, const void *bytes, glnn_error *error) {
  if (size == 0) return true;
  if (buffer->store->access & GL_MAP_WRITE_BIT) {
    char *place = settle(buffer, offset, error);
    if (place != NULL) memcpy(place, bytes, size);
    glnn_backup_drop(&buffer->store->object);
    return place != NULL;
  }
  if (!bind_for_transfer(buffer, GL_COPY_WRITE_BUFFER, error)) return false;
  if (buffer->store->external) {
    GLuint scratch = glnn_buffer_scratch(buffer->object.context, GL_COPY_READ_BUFFER, size, bytes);
    copy_bound(0, buffer->offset + offset, size);
    glDeleteBuffers(1, &scratch);
  } else {
    glBufferSubData(GL_COPY_WRITE_BUFFER, (GLintptr)(buffer->offset + offset), (GLsizeiptr)size, bytes);
  }
  glnn_backup_write(&buffer->store->object, buffer->offset + offset, size, bytes, size == buffer->store->size);
  return true;
}

bool glnn_buffer_write(glnn_buffer *buffer, size_t offset, size_t size, const void *bytes, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  return glnn_buffer_check_range(buffer, offset, size, error) && glnn_context_enter(context, error) &&
         glnn_context_leave(context, upload(buffer, offset, size, bytes, error), error);
}

static bool download(glnn_buffer *buffer, size_t offset, size_t size, void *bytes, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  if (size == 0) return true;
  if (!glnn_backup_check(&buffer->store->object, error)) return false;
  if (buffer->store->access & GL_MAP_READ_BIT) {
    const char *place = settle(buffer, offset, error);
    if (place != NULL) memcpy(bytes, place, size);
    return place != NULL;
  }
  if (!bind_for_transfer(buffer, GL_COPY_READ_BUFFER, error)) return false;
  offset += buffer->offset;
  bool staged = buffer->store->external || context->features.quirks.staged_reads;
  if (!staged) return glnn_buffer_download(context, GL_COPY_READ_BUFFER, offset, size, bytes, error);
  GLuint scratch = glnn_buffer_scratch(context, GL_COPY_WRITE_BUFFER, size, NULL);
  copy_bound(offset, 0, size);
  bool ok = glnn_buffer_download(context, GL_COPY_WRITE_BUFFER, 0, size, bytes, error);
  glDeleteBuffers(1, &scratch);
  return ok;
}

static bool save(glnn_object *object, void *bytes, glnn_error *error) {
  glnn_buffer *buffer = (glnn_buffer *)object;
  return download(buffer, 0, buffer->size, bytes, error);
}

bool glnn_buffer_read(glnn_buffer *buffer, size_t offset, size_t size, void *bytes, glnn_error *error) {
  glnn_context *context = buffer->object.context;
  if (!glnn_buffer_check_range(buffer, offset, size, error) || !glnn_context_enter(context, error)) return false;
  context->stats.readbacks++;
  return glnn_context_leave(context, download(buffer, offset, size, bytes, error), error);
}

static bool fill(glnn_buffer *buffer, size_t offset, size_t size, const void *pattern, size_t pattern_size,
                 glnn_error *error) {
  if (size == 0) return true;
  size_t chunk_size = size <= FILL_CHUNK ? size : (FILL_CHUNK + pattern_size - 1) / pattern_size * pattern_size;
  char *chunk = malloc(chunk_size);
  if (chunk == NULL) return glnn_fail(error, "out of memory");
  memcpy(chunk, pattern, pattern_size);
  for (size_t done = pattern_size; done < chunk_size; done *= 2)
    memcpy(chunk + done, chunk, done < chunk_size - done ? done : chunk_size - done);
  bool ok = true;
  for (size_t done = 0; ok && done < size; done += chunk_size)
    ok = upload(buffer, offset + done, chunk_size < size - done ? chunk_size : size - done, chunk, error);
  free(chunk);
  return ok;
}

bool glnn_buffer_fill(glnn_buffer *buffer, size_t offset, size_t size, const void *pattern, size_t pattern_size,
                      glnn_error *error) {
  glnn_context *context = buffer->object.context;
  if (pattern_size == 0 || size % pattern_size != 0)
    return glnn_fail(error, "a pattern of %zu bytes does not divide the %zu bytes to fill", pattern_size, size);
  return glnn_buffer_check_range(buffer, offset, size, error) && glnn_context_enter(context, error) &&
         glnn_context_leave(context, fill(buffer, offset, size, pattern, pattern_size, error), error);
}

bool glnn_buffer_copy(glnn_buffer *target, size_t to, glnn_buffer *source, size_t from, size_t size,
                      glnn_error *error) {
  glnn_context *context = target->object.context;
  if (source->object.context != context) return glnn_fail(error, "the source buffer belongs to another context");
  if (!glnn_buffer_check_range(source, from, size, error) || !glnn_buffer_check_range(target, to, size, error))
    return false;
  from += source->offset;
  to += target->offset;
  if (!glnn_context_enter(context, error)) return false;
  bool ok = glnn_buffer_check_exists(target, error) && bind_for_transfer(source, GL_COPY_READ_BUFFER, error) &&
            bind_for_transfer(target, GL_COPY_WRITE_BUFFER, error);
  if (ok && source->store->name == target->store->name && from < to + size && to < from + size)
    ok = glnn_fail(error, "the source and target of a copy overlap");
  ok = ok && glnn_backup_check(&source->store->object, error);
  if (ok && size > 0) {
    copy_bound(from, to, size);
    glnn_backup_drop(&target->store->object);
  }
  return glnn_context_leave(context, ok, error);
}
