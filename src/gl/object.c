#include "gl/object.h"

#include <stdlib.h>

#include "gl/context.h"

void *glnn_object_create(glnn_context *context, const glnn_class *class, size_t bytes, glnn_error *error) {
  glnn_stats *stats = &context->stats;
  context->out_of_memory = bytes > context->memory_limit - stats->bytes;
  if (context->out_of_memory) {
    glnn_fail(error, "out of device memory: %zu bytes on top of %zu would pass the memory_limit of %zu", bytes,
              stats->bytes, context->memory_limit);
    return NULL;
  }
  glnn_object *object = calloc(1, class->size);
  if (object == NULL) {
    glnn_fail(error, "out of memory");
    return NULL;
  }
  *object = (glnn_object){.class = class, .context = context, .next = context->live, .references = 1, .bytes = bytes};
  if (context->live != NULL) context->live->previous = object;
  context->live = object;
  context->references++;
  stats->live[class->tally]++;
  stats->bytes += bytes;
  return object;
}

void *glnn_object_retain(void *object) {
  ((glnn_object *)object)->references++;
  return object;
}

void glnn_object_release(void *pointer) {
  glnn_object *object = pointer;
  if (object == NULL || --object->references > 0) return;
  glnn_context *context = object->context;
  if (object->class->drop != NULL) object->class->drop(object);
  *(object->previous != NULL ? &object->previous->next : &context->live) = object->next;
  if (object->next != NULL) object->next->previous = object->previous;
  context->stats.live[object->class->tally]--;
  context->stats.bytes -= object->bytes;
  free(object->backup);
  if (context->closed || object->absent || object->class->destroy == NULL) {
    free(object);
  } else {
    object->next = context->retired;
    context->retired = object;
  }
  glnn_context_release(context);
}

void *glnn_object_keep_if(bool made, void *object) {
  if (!made) {
    glnn_object_release(object);
    return NULL;
  }
  glnn_stats *stats = &((glnn_object *)object)->context->stats;
  if (stats->bytes > stats->peak_bytes) stats->peak_bytes = stats->bytes;
  return object;
}

void glnn_objects_destroy_retired(glnn_context *context, bool current) {
  while (context->retired != NULL) {
    glnn_object *object = context->retired;
    context->retired = object->next;
    object->class->destroy(object, current);
    free(object);
  }
}

void glnn_objects_destroy_live(glnn_context *context, bool current) {
  for (glnn_object *object = context->live; object != NULL; object = object->next) {
    if (!object->absent && object->class->destroy != NULL) object->class->destroy(object, current);
  }
}
