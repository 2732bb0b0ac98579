#include "formats/onnx_tensor.h"

#include <stdlib.h>
#include <string.h>

enum { FLOAT32 = 1, INT64 = 7, FLOAT64 = 11, UINT32 = 12, UINT64 = 13, UINT4 = 21, INT4 };
enum { STORED_EXTERNALLY = 1 };
enum { PROBE_SIZE = 64 };

const char *glnn_onnx_dtype(glnn_reader *reader, int32_t data_type) {
  static const char *const names[] = {
      "undefined",      "float32",    "uint8",          "int8",       "uint16",     "int16",
      "int32",          "int64",      "string",         "bool",       "float16",    "float64",
      "uint32",         "uint64",     "complex64",      "complex128", "bfloat16",   "float8e4m3fn",
      "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",       "float4e2m1",
      "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2",
  };
  return (uint32_t)data_type < GLNN_COUNT(names) ? names[data_type] : glnn_format(reader, "type %d", data_type);
}

static glnn_layout layout_of(glnn_reader *reader, const Onnx__Tensor *tensor, const int64_t *shape, size_t rank) {
  const char *name = glnn_to_text(reader, glnn_onnx_bytes(tensor->name));
  if (tensor->data_type == 0) glnn_damaged(reader, "tensor '%.200s' has no type", name);
  if (tensor->has_segment) glnn_unsupported(reader, "tensor '%.200s' is stored in segments", name);
  glnn_layout layout = glnn_layout_start(name, glnn_onnx_dtype(reader, tensor->data_type));
  for (size_t axis = 0; axis < rank; axis++) glnn_layout_extend(reader, &layout, shape[axis]);
  return layout;
}

/* Keeps the low `width` bytes of each value of a typed field. */
static glnn_bytes narrow(glnn_reader *reader, const void *values, size_t count, size_t stride, size_t width) {
  if (width == stride) return (glnn_bytes){values, count * width};
  uint8_t *narrowed = glnn_scratch(reader, (uint64_t)count * width);
  for (size_t i = 0; i < count; i++) memcpy(narrowed + i * width, (const uint8_t *)values + i * stride, width);
  return (glnn_bytes){narrowed, count * width};
}

static glnn_bytes data_of(glnn_reader *reader, const Onnx__Tensor *tensor, size_t width) {
  if (tensor->data_type == UINT4 || tensor->data_type == INT4) width = 1; /* each value is a packed pair */
  if (tensor->raw_data.len > 0 || width == 0) return glnn_onnx_bytes(tensor->raw_data);
  switch (tensor->data_type) {
  case FLOAT32: return narrow(reader, tensor->float_data, tensor->n_float_data, sizeof(float), width);
  case FLOAT64: return narrow(reader, tensor->double_data, tensor->n_double_data, sizeof(double), width);
  case INT64: return narrow(reader, tensor->int64_data, tensor->n_int64_data, sizeof(int64_t), width);
  case UINT32:
  case UINT64: return narrow(reader, tensor->uint64_data, tensor->n_uint64_data, sizeof(uint64_t), width);
  default: return narrow(reader, tensor->int32_data, tensor->n_int32_data, sizeof(int32_t), width);
  }
}

static const uint8_t *find_probe(const uint8_t *start, size_t size, const uint8_t *probe) {
  const uint8_t *last = start + size - PROBE_SIZE;
  for (const uint8_t *at = start; at <= last; at++) {
    at = memchr(at, probe[0], (size_t)(last - at) + 1);
    if (at == NULL || memcmp(at, probe, PROBE_SIZE) == 0) return at;
  }
  return NULL;
}

/* protobuf-c copies what it unpacks. Finding the same bytes in the file lets weights stay there instead of being held
 * twice. Tensors are visited in the order that writers store them, so one sweep of the file serves them all. */
static glnn_bytes find_in_file(glnn_onnx *onnx, glnn_bytes data) {
  glnn_bytes file = onnx->reader->file;
  if (data.size < PROBE_SIZE || !glnn_within(file, onnx->searched, data.size)) return data;
  size_t window = file.size - onnx->searched - data.size + PROBE_SIZE;
  const uint8_t *found = find_probe(file.data + onnx->searched, window, data.data);
  onnx->searched = found == NULL ? file.size : (size_t)(found - file.data) + data.size;
  return found != NULL && memcmp(found, data.data, data.size) == 0 ? (glnn_bytes){found, data.size} : data;
}

static bool is_stored_verbatim(const Onnx__Tensor *tensor) {
  return tensor->raw_data.len > 0 || tensor->data_type == FLOAT32 || tensor->data_type == FLOAT64;
}

static const char *external_entry(const Onnx__Tensor *tensor, const char *key) {
  for (size_t i = 0; i < tensor->n_external_data; i++)
    if (strcmp(tensor->external_data[i]->key, key) == 0) return tensor->external_data[i]->value;
  return NULL;
}

static int64_t external_number(glnn_reader *reader, const Onnx__Tensor *tensor, const char *key, int64_t fallback) {
  const char *text = external_entry(tensor, key);
  if (text == NULL) return fallback;
  char *end = NULL;
  int64_t number = strtoll(text, &end, 10);
  if (end == text || *end != '\0' || number < 0 || number > (int64_t)1 << 53)
    glnn_damaged(reader, "external data has the %s '%.40s'", key, text);
  return number;
}

static void put_external(glnn_reader *reader, const Onnx__Tensor *tensor, const glnn_layout *layout) {
  const char *location = external_entry(tensor, "location");
  if (location == NULL) glnn_damaged(reader, "external tensor '%.200s' has no location", layout->name);
  int64_t length = external_number(reader, tensor, "length", (int64_t)(layout->elements * layout->width));
  glnn_layout_check(reader, layout, (uint64_t)length);
  glnn_put_layout(reader, layout);
  glnn_begin(reader, "external");
  glnn_put_text(reader, "location", location);
  glnn_put_integer(reader, "offset", external_number(reader, tensor, "offset", 0));
  glnn_put_integer(reader, "length", length);
  glnn_end(reader);
}

void glnn_onnx_put_tensor(glnn_onnx *onnx, const Onnx__Tensor *tensor) {
  glnn_reader *reader = onnx->reader;
  glnn_layout layout = layout_of(reader, tensor, tensor->shape, tensor->n_shape);
  if (tensor->data_location == STORED_EXTERNALLY) {
    put_external(reader, tensor, &layout);
  } else {
    glnn_bytes data = data_of(reader, tensor, layout.width);
    glnn_put_array(reader, &layout, is_stored_verbatim(tensor) ? find_in_file(onnx, data) : data);
  }
}

/* Where a sparse tensor's value belongs. Its index is either one number, or one for each axis. */
static uint64_t position_of(glnn_reader *reader, const glnn_layout *dense, glnn_bytes indices, size_t value,
                            bool flat) {
  size_t axes = flat ? 1 : dense->rank;
  uint64_t position = 0;
  for (size_t axis = 0; axis < axes; axis++) {
    uint64_t size = flat ? dense->elements : (uint64_t)dense->shape[axis];
    uint64_t index = glnn_unsigned_at(reader, indices, (value * axes + axis) * sizeof(int64_t), sizeof(int64_t));
    if (index >= size) glnn_damaged(reader, "sparse tensor '%.200s' has an index out of range", dense->name);
    position = position * size + index;
  }
  return position;
}

static glnn_bytes densify(glnn_reader *reader, const Onnx__SparseTensor *sparse, const glnn_layout *dense) {
  glnn_layout stored = layout_of(reader, sparse->values, sparse->values->shape, sparse->values->n_shape);
  glnn_bytes values = data_of(reader, sparse->values, stored.width);
  glnn_layout_check(reader, &stored, values.size);
  glnn_bytes indices = data_of(reader, sparse->indices, sizeof(int64_t));
  bool flat = sparse->indices->n_shape < 2;
  if (indices.size != stored.elements * (flat ? 1 : dense->rank) * sizeof(int64_t))
    glnn_damaged(reader, "sparse tensor '%.200s' does not have one index for each value", dense->name);

  size_t width = dense->width;
  uint8_t *data = glnn_scratch(reader, dense->elements * width);
  for (size_t i = 0; i < values.size / width; i++)
    memcpy(data + position_of(reader, dense, indices, i, flat) * width, values.data + i * width, width);
  return (glnn_bytes){data, dense->elements * width};
}

void glnn_onnx_put_sparse_tensor(glnn_onnx *onnx, const Onnx__SparseTensor *sparse) {
  glnn_reader *reader = onnx->reader;
  if (sparse->values == NULL || sparse->indices == NULL) glnn_damaged(reader, "a sparse tensor is incomplete");
  glnn_layout dense = layout_of(reader, sparse->values, sparse->shape, sparse->n_shape);
  bool external = sparse->values->data_location != 0 || sparse->indices->data_location != 0;
  if (dense.width == 0 || external || sparse->indices->data_type != INT64) {
    dense.dtype = "sparse";
    dense.width = 0;
  }
  glnn_put_array(reader, &dense, dense.width == 0 ? (glnn_bytes){0} : densify(reader, sparse, &dense));
}
