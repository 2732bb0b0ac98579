/* GGUF files: typed metadata, a table of tensors, then the tensors' bytes. */
#include <inttypes.h>
#include <string.h>

#include "formats/formats.h"
#include "formats/header.h"

enum { DEFAULT_ALIGNMENT = 32, LEAST_ENTRY_BYTES = 13, LEAST_TENSOR_BYTES = 24, MOST_STRINGS_AT_ONCE = 4096 };

enum { UINT8, INT8, UINT16, INT16, UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY, UINT64, INT64, FLOAT64, VALUE_TYPES };

/* For a string or an array, the least that it can take. */
static const size_t value_sizes[VALUE_TYPES] = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

typedef struct {
  const char *name;
  uint32_t block, block_size; /* elements, and bytes */
} tensor_type;

static const tensor_type tensor_types[] = {
    [0] = {"F32", 1, 4},         [1] = {"F16", 1, 2},         [2] = {"Q4_0", 32, 18},     [3] = {"Q4_1", 32, 20},
    [6] = {"Q5_0", 32, 22},      [7] = {"Q5_1", 32, 24},      [8] = {"Q8_0", 32, 34},     [10] = {"Q2_K", 256, 84},
    [11] = {"Q3_K", 256, 110},   [12] = {"Q4_K", 256, 144},   [13] = {"Q5_K", 256, 176},  [14] = {"Q6_K", 256, 210},
    [15] = {"Q8_K", 256, 292},   [16] = {"IQ2_XXS", 256, 66}, [17] = {"IQ2_XS", 256, 74}, [18] = {"IQ3_XXS", 256, 98},
    [19] = {"IQ1_S", 256, 50},   [20] = {"IQ4_NL", 32, 18},   [21] = {"IQ3_S", 256, 110}, [22] = {"IQ2_S", 256, 82},
    [23] = {"IQ4_XS", 256, 136}, [24] = {"I8", 1, 1},         [25] = {"I16", 1, 2},       [26] = {"I32", 1, 4},
    [27] = {"I64", 1, 8},        [28] = {"F64", 1, 8},        [29] = {"IQ1_M", 256, 56},  [30] = {"BF16", 1, 2},
    [34] = {"TQ1_0", 256, 54},   [35] = {"TQ2_0", 256, 66},   [39] = {"MXFP4", 32, 17},   [40] = {"NVFP4", 64, 36},
    [41] = {"Q1_0", 128, 18},
};

typedef struct {
  glnn_layout layout;
  const tensor_type *type;
  uint64_t offset, size;
} tensor;

/* A place in the header. */
typedef struct {
  glnn_reader *reader;
  uint64_t at;
  uint64_t alignment;
} cursor;

static glnn_bytes take(cursor *in, uint64_t size) {
  glnn_bytes bytes = glnn_header_slice(in->reader, in->at, size);
  in->at += size;
  return bytes;
}

static uint64_t take_unsigned(cursor *in, size_t width) {
  return glnn_unsigned_at(in->reader, take(in, width), 0, width);
}

static glnn_bytes take_string(cursor *in) { return take(in, take_unsigned(in, sizeof(uint64_t))); }

/* A count is checked before its items are read, so that a damaged one costs nothing. */
static uint64_t take_count(cursor *in, const char *what, size_t least_bytes_each) {
  uint64_t count = take_unsigned(in, sizeof(uint64_t));
  if (count > (glnn_whole_size(in->reader) - in->at) / least_bytes_each)
    glnn_damaged(in->reader, "it is too short for its %" PRIu64 " %s; the file may be truncated", count, what);
  return count;
}

static uint32_t take_value_type(cursor *in) {
  uint32_t type = (uint32_t)take_unsigned(in, sizeof(uint32_t));
  if (type >= VALUE_TYPES) glnn_damaged(in->reader, "its metadata has a value of the unknown type %" PRIu32, type);
  return type;
}

static void put_value(cursor *in, const char *key, uint32_t type, int depth);

static void put_list(cursor *in, const char *key, int depth) {
  if (depth > GLNN_LIMIT_NESTING)
    glnn_unsupported(in->reader, "it nests past the limit of %d levels", GLNN_LIMIT_NESTING);
  uint32_t type = take_value_type(in);
  uint64_t count = take_count(in, "values", value_sizes[type]);
  glnn_begin(in->reader, key);
  if (type == STRING && depth == 1 && count > MOST_STRINGS_AT_ONCE) {
    /* A vocabulary is only checked here. Lua makes its strings, so that a job can pause among them. */
    glnn_put_integer(in->reader, "offset", (int64_t)in->at);
    glnn_put_integer(in->reader, "count", (int64_t)count);
    for (uint64_t index = 0; index < count; index++) take_string(in);
  } else {
    for (uint64_t index = 0; index < count; index++) put_value(in, GLNN_NEXT, type, depth);
  }
  glnn_end(in->reader);
}

static void put_value(cursor *in, const char *key, uint32_t type, int depth) {
  glnn_reader *reader = in->reader;
  size_t width = value_sizes[type];
  switch (type) {
  case STRING: glnn_put_bytes(reader, key, take_string(in)); break;
  case ARRAY: put_list(in, key, depth + 1); break;
  case BOOL: glnn_put_boolean(reader, key, take_unsigned(in, width) != 0); break;
  case FLOAT32:
  case FLOAT64: glnn_put_number(reader, key, glnn_float_at(reader, take(in, width), 0, width)); break;
  case INT8:
  case INT16:
  case INT32:
  case INT64: glnn_put_integer(reader, key, glnn_signed_at(reader, take(in, width), 0, width)); break;
  default: {
    uint64_t value = take_unsigned(in, width);
    glnn_put_integer(reader, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
  }
  }
}

static void note_alignment(cursor *in, uint32_t type) {
  cursor ahead = *in;
  in->alignment = type == UINT32 ? take_unsigned(&ahead, sizeof(uint32_t)) : 0;
  bool power_of_two = in->alignment != 0 && (in->alignment & (in->alignment - 1)) == 0;
  if (!power_of_two) glnn_damaged(in->reader, "its alignment is not a power of two");
}

static void put_metadata(cursor *in, uint64_t count) {
  glnn_begin(in->reader, "metadata");
  for (uint64_t index = 0; index < count; index++) {
    const char *key = glnn_to_text(in->reader, take_string(in));
    if (glnn_has(in->reader, key)) glnn_damaged(in->reader, "its metadata has '%.200s' twice", key);
    uint32_t type = take_value_type(in);
    if (strcmp(key, "general.alignment") == 0) note_alignment(in, type);
    put_value(in, key, type, 0);
  }
  glnn_end(in->reader);
}

static tensor take_tensor(cursor *in) {
  glnn_reader *reader = in->reader;
  const char *name = glnn_to_text(reader, take_string(in));
  tensor found = {.layout = glnn_layout_start(name, "")};

  /* The file lists the fastest axis first. */
  uint64_t rank = take_unsigned(in, sizeof(uint32_t));
  glnn_bytes sizes = take(in, rank * sizeof(int64_t));
  for (uint64_t axis = rank; axis > 0; axis--)
    glnn_layout_extend(reader, &found.layout, glnn_signed_at(reader, sizes, (axis - 1) * sizeof(int64_t), 8));

  uint64_t type = take_unsigned(in, sizeof(uint32_t));
  if (type >= GLNN_COUNT(tensor_types) || tensor_types[type].name == NULL)
    glnn_unsupported(reader, "tensor '%.200s' has the unknown type %" PRIu64, name, type);
  found.type = &tensor_types[type];
  int64_t row = rank == 0 ? 1 : found.layout.shape[rank - 1];
  if (row % found.type->block != 0)
    glnn_damaged(reader, "the rows of tensor '%.200s' are not whole blocks of %s", name, found.type->name);
  found.size = found.layout.elements / found.type->block * found.type->block_size;
  found.offset = take_unsigned(in, sizeof(uint64_t));
  return found;
}

static void put_tensors(cursor *in, uint64_t count) {
  glnn_reader *reader = in->reader;
  if (count > GLNN_LIMIT_NODES) glnn_unsupported(reader, "it is past the limit of %d tensors", GLNN_LIMIT_NODES);
  tensor *tensors = glnn_scratch(reader, count * sizeof *tensors);
  for (uint64_t index = 0; index < count; index++) tensors[index] = take_tensor(in);
  uint64_t start = (in->at + in->alignment - 1) / in->alignment * in->alignment;
  uint64_t room = glnn_whole_size(reader) > start ? glnn_whole_size(reader) - start : 0;

  uint64_t used = 0;
  glnn_begin(reader, "tensors");
  for (const tensor *one = tensors; one < tensors + count; one++) {
    const char *name = one->layout.name;
    if (glnn_has(reader, name)) glnn_damaged(reader, "it has tensor '%.200s' twice", name);
    if (one->offset % in->alignment != 0) glnn_damaged(reader, "tensor '%.200s' is not aligned", name);
    if (one->offset > room || one->size > room - one->offset)
      glnn_damaged(reader, "tensor '%.200s' ends past the end of the file, which may be truncated", name);
    used += one->size;
    glnn_begin(reader, name);
    glnn_put_stored(reader, &one->layout, one->type->name, start + one->offset, one->size);
    glnn_put_integer(reader, "block", one->type->block);
    glnn_put_integer(reader, "block_size", one->type->block_size);
    glnn_end(reader);
  }
  glnn_end(reader);
  if (used > room) glnn_damaged(reader, "its tensors overlap");
}

static void check_version(cursor *in) {
  uint64_t version = take_unsigned(in, sizeof(uint32_t));
  if (version != 0 && version % 0x1000000 == 0) glnn_unsupported(in->reader, "it is big-endian");
  if (version != 2 && version != 3)
    glnn_unsupported(in->reader, "it has version %" PRIu64 ", and glnn reads 2 and 3", version);
}

void glnn_read_gguf(glnn_reader *reader) {
  const char *kind = glnn_identify(reader->file);
  if (strcmp(kind, "gguf") != 0) glnn_damaged(reader, "it has no header (its kind is: %s)", kind);
  cursor in = {.reader = reader, .at = strlen("GGUF"), .alignment = DEFAULT_ALIGNMENT};
  check_version(&in);
  uint64_t tensor_count = take_count(&in, "tensors", LEAST_TENSOR_BYTES);
  uint64_t entry_count = take_count(&in, "metadata entries", LEAST_ENTRY_BYTES);
  glnn_begin(reader, GLNN_NEXT);
  put_metadata(&in, entry_count);
  put_tensors(&in, tensor_count);
  glnn_end(reader);
}
