/* TFLite models: the tensors and operators of each subgraph, and the signatures. */
#include <string.h>

#include "formats/flexbuffer.h"
#include "formats/formats.h"
#include "formats/tflite_builtins.h"
#include "formats/tflite_metadata.h"
#include "formats/tflite_sparse.h"

/* Field numbers in the schema. */
enum { MODEL_VERSION, MODEL_CODES, MODEL_SUBGRAPHS, MODEL_DESCRIPTION, MODEL_BUFFERS, MODEL_METADATA = 6 };
enum { MODEL_SIGNATURES = 7 };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS };
enum { TENSOR_SHAPE, TENSOR_TYPE, TENSOR_BUFFER, TENSOR_NAME, TENSOR_QUANTIZATION, TENSOR_IS_VARIABLE };
enum { TENSOR_SPARSITY = 6, TENSOR_SIGNATURE, TENSOR_EXTERNAL_BUFFER = 10 };
enum {
  QUANTIZATION_SCALE = 2,
  QUANTIZATION_ZERO_POINT,
  QUANTIZATION_DETAILS_TAG,
  QUANTIZATION_DETAILS,
  QUANTIZATION_AXIS
};
enum { BLOCKS_SCALES, BLOCKS_ZERO_POINTS, BLOCKS_SIZE, BLOCKS_SHAPE };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY, SIGNATURE_SUBGRAPH = 4 };
enum { ALIAS_NAME, ALIAS_TENSOR };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_CUSTOM_OPTIONS = 5, OPERATOR_INTERMEDIATES = 8 };
enum { OPERATOR_LARGE_OPTIONS_OFFSET = 9 };
enum { CODE_SMALL_BUILTIN, CODE_CUSTOM, CODE_BUILTIN = 3 };
enum { BUFFER_DATA, BUFFER_OFFSET };
enum { METADATA_NAME, METADATA_BUFFER };

enum { SCHEMA_VERSION = 3, CUSTOM_OPERATOR = 32, ABSENT_TENSOR = -1, BLOCKWISE_DETAILS = 2 };

typedef struct {
  glnn_flat_table table;
  glnn_layout layout;
  bool computed; /* an input of the graph, or an output of a node */
} tensor;

/* A file, as one of its subgraphs sees it. */
typedef struct {
  glnn_reader *reader;
  glnn_flat_table model, graph;
  tensor *tensors;
  size_t tensor_count;
  glnn_tflite_metadata metadata;
} tflite;

static size_t index_field(glnn_flat_table table, size_t field) {
  return (uint32_t)glnn_flat_integer(table, field, sizeof(uint32_t), 0);
}

static glnn_flat_vector int32_list(glnn_flat_table table, size_t field) {
  return glnn_flat_list(table, field, sizeof(int32_t));
}

/* Bytes are in a vector, or after the FlatBuffer, where an offset field and the size field next to it place them. */
static glnn_bytes stored_bytes(glnn_flat_table table, size_t vector_field, size_t offset_field) {
  uint64_t offset = (uint64_t)glnn_flat_integer(table, offset_field, sizeof offset, 0);
  if (offset <= 1) return glnn_flat_bytes(table, vector_field); /* 1 is the writer's placeholder */
  uint64_t size = (uint64_t)glnn_flat_integer(table, offset_field + 1, sizeof size, 0);
  return glnn_slice(table.reader, table.reader->file, offset, size);
}

static glnn_bytes buffer_at(const tflite *file, size_t index) {
  if (index == 0) return (glnn_bytes){0};
  glnn_flat_table buffer = glnn_flat_child_at(glnn_flat_children(file->model, MODEL_BUFFERS), index);
  return stored_bytes(buffer, BUFFER_DATA, BUFFER_OFFSET);
}

static tensor *tensor_at(const tflite *file, int64_t index) {
  if ((uint64_t)index >= file->tensor_count)
    glnn_damaged(file->reader, "it refers to tensor %d, but has %zu", (int)index, file->tensor_count);
  return &file->tensors[index];
}

static const char *unique_name(glnn_reader *reader, glnn_names taken, const char *name, size_t index) {
  if (name[0] == '\0') name = glnn_format(reader, "tensor_%zu", index);
  while (!glnn_names_add(reader, taken, glnn_from_text(name))) name = glnn_format(reader, "%s_%zu", name, index);
  return name;
}

static void read_tensors(tflite *file) {
  glnn_reader *reader = file->reader;
  glnn_flat_vector tables = glnn_flat_children(file->graph, SUBGRAPH_TENSORS);
  glnn_names taken = glnn_names_create(reader);
  file->tensors = glnn_scratch(reader, (uint64_t)tables.count * sizeof *file->tensors);
  file->tensor_count = tables.count;
  for (size_t i = 0; i < tables.count; i++) {
    glnn_flat_table table = glnn_flat_child_at(tables, i);
    const char *name = unique_name(reader, taken, glnn_flat_text(table, TENSOR_NAME), i);
    glnn_layout layout =
        glnn_layout_start(name, glnn_tflite_dtype(reader, glnn_flat_integer(table, TENSOR_TYPE, 1, 0)));
    glnn_flat_vector shape = int32_list(table, TENSOR_SHAPE);
    for (size_t axis = 0; axis < shape.count; axis++) {
      int64_t size = glnn_flat_integer_at(shape, axis);
      glnn_layout_extend(reader, &layout, size == -1 ? 1 : size); /* some converters leave open dimensions here */
    }
    file->tensors[i] = (tensor){.table = table, .layout = layout};
  }
}

static void put_channel_quantization(const tensor *owner, glnn_flat_table table, glnn_flat_vector scales,
                                     glnn_flat_vector zero_points) {
  glnn_reader *reader = table.reader;
  /* Old converters gave a bias the axis of its weights. */
  size_t axis = owner->layout.rank == 1 ? 0 : index_field(table, QUANTIZATION_AXIS);
  if (axis >= owner->layout.rank || (uint64_t)owner->layout.shape[axis] != scales.count)
    glnn_damaged(reader, "tensor '%.200s' does not have one scale for each channel", owner->layout.name);
  glnn_put_integer(reader, "axis", (int64_t)axis + 1);
  glnn_flat_put_floats("scale", scales);
  glnn_begin(reader, "zero_point");
  for (size_t i = 0; i < scales.count; i++)
    glnn_put_integer(reader, GLNN_NEXT,
                     zero_points.count == 0 ? 0 : glnn_flat_integer_at(zero_points, i % zero_points.count));
  glnn_end(reader);
}

static void put_quantization(glnn_reader *reader, const tensor *owner) {
  glnn_flat_table table = glnn_flat_child(owner->table, TENSOR_QUANTIZATION);
  int64_t details = glnn_flat_integer(table, QUANTIZATION_DETAILS_TAG, 1, 0);
  if (details == BLOCKWISE_DETAILS) return;
  if (details != 0) glnn_unsupported(reader, "tensor '%.200s' has custom quantization", owner->layout.name);
  glnn_flat_vector scales = glnn_flat_list(table, QUANTIZATION_SCALE, sizeof(float));
  glnn_flat_vector zero_points = glnn_flat_list(table, QUANTIZATION_ZERO_POINT, sizeof(int64_t));
  if (scales.count == 0 || (scales.count == 1 && glnn_flat_float_at(scales, 0) == 0)) return;
  if (zero_points.count > 1 && zero_points.count != scales.count)
    glnn_damaged(reader, "tensor '%.200s' does not have one zero point for each scale", owner->layout.name);
  glnn_begin(reader, "quantization");
  if (scales.count == 1) {
    glnn_put_number(reader, "scale", glnn_flat_float_at(scales, 0));
    glnn_put_integer(reader, "zero_point", zero_points.count == 0 ? 0 : glnn_flat_integer_at(zero_points, 0));
  } else {
    put_channel_quantization(owner, table, scales, zero_points);
  }
  glnn_end(reader);
}

/* Block-wise quantization keeps its scales and zero points in tensors of their own. */
static void put_blocks(const tflite *file, const tensor *owner) {
  glnn_reader *reader = file->reader;
  glnn_flat_table quantization = glnn_flat_child(owner->table, TENSOR_QUANTIZATION);
  if (glnn_flat_integer(quantization, QUANTIZATION_DETAILS_TAG, 1, 0) != BLOCKWISE_DETAILS) return;
  glnn_flat_table blocks = glnn_flat_child(quantization, QUANTIZATION_DETAILS);
  int64_t size = glnn_flat_integer(blocks, BLOCKS_SIZE, sizeof(int32_t), 0);
  int64_t zero_points = glnn_flat_integer(blocks, BLOCKS_ZERO_POINTS, sizeof(int32_t), 0);
  if (int32_list(blocks, BLOCKS_SHAPE).count > 0)
    glnn_unsupported(reader, "tensor '%.200s' has blocks along several axes", owner->layout.name);
  if (size < 1) glnn_damaged(reader, "tensor '%.200s' has empty blocks", owner->layout.name);
  glnn_begin(reader, "blocks");
  glnn_put_integer(reader, "size", size);
  glnn_put_text(reader, "scales", tensor_at(file, (int64_t)index_field(blocks, BLOCKS_SCALES))->layout.name);
  if (zero_points != ABSENT_TENSOR) glnn_put_text(reader, "zero_points", tensor_at(file, zero_points)->layout.name);
  glnn_end(reader);
}

static bool is_variable(const tensor *candidate) {
  return glnn_flat_integer(candidate->table, TENSOR_IS_VARIABLE, 1, 0);
}

static void put_tensors(const tflite *file) {
  glnn_reader *reader = file->reader;
  glnn_begin(reader, "tensors");
  for (size_t i = 0; i < file->tensor_count; i++) {
    const tensor *current = &file->tensors[i];
    glnn_begin(reader, current->layout.name);
    glnn_put_layout(reader, &current->layout);
    put_quantization(reader, current);
    put_blocks(file, current);
    if (is_variable(current)) glnn_put_boolean(reader, "variable", true);
    glnn_end(reader);
  }
  glnn_end(reader);
}

/* A tensor that nothing computes is a constant if it has data, or needs none. */
static void put_if_constant(const tflite *file, const tensor *candidate) {
  const glnn_layout *layout = &candidate->layout;
  if (index_field(candidate->table, TENSOR_EXTERNAL_BUFFER) != 0)
    glnn_unsupported(file->reader, "tensor '%.200s' is stored in another file", layout->name);
  glnn_bytes data = buffer_at(file, index_field(candidate->table, TENSOR_BUFFER));
  if (glnn_flat_has(candidate->table, TENSOR_SPARSITY)) {
    data = glnn_tflite_densify(glnn_flat_child(candidate->table, TENSOR_SPARSITY), layout, data);
  } else if (data.size == 0 && layout->elements > 0) {
    return;
  }
  bool has_nibbles = strcmp(layout->dtype, "int4") == 0 || strcmp(layout->dtype, "uint4") == 0;
  if (has_nibbles && data.size < (layout->elements + 1) / 2)
    glnn_damaged(file->reader, "tensor '%.200s' has too few bytes", layout->name);
  glnn_begin(file->reader, layout->name);
  glnn_put_array(file->reader, layout, data);
  glnn_end(file->reader);
}

static void put_constants(const tflite *file) {
  glnn_begin(file->reader, "constants");
  for (size_t i = 0; i < file->tensor_count; i++)
    if (!file->tensors[i].computed && !is_variable(&file->tensors[i])) put_if_constant(file, &file->tensors[i]);
  glnn_end(file->reader);
}

static void put_port_shape(glnn_reader *reader, const tensor *port) {
  const glnn_layout *layout = &port->layout;
  glnn_flat_vector signature = int32_list(port->table, TENSOR_SIGNATURE);
  if (signature.count != layout->rank) signature = int32_list(port->table, TENSOR_SHAPE);
  glnn_put_integers(reader, "stored_shape", layout->shape, layout->rank);
  glnn_begin(reader, "shape");
  for (size_t axis = 0; axis < layout->rank; axis++)
    glnn_put_integer(reader, GLNN_NEXT, glnn_flat_integer_at(signature, axis) < 0 ? -1 : layout->shape[axis]);
  glnn_end(reader);
  glnn_begin(reader, "dimension_names");
  for (size_t axis = 0; axis < layout->rank; axis++) glnn_put_text(reader, GLNN_NEXT, "");
  glnn_end(reader);
}

static void put_ports(const tflite *file, bool are_inputs) {
  glnn_reader *reader = file->reader;
  glnn_flat_vector indices = int32_list(file->graph, are_inputs ? SUBGRAPH_INPUTS : SUBGRAPH_OUTPUTS);
  glnn_begin(reader, are_inputs ? "inputs" : "outputs");
  for (size_t i = 0; i < indices.count; i++) {
    tensor *port = tensor_at(file, glnn_flat_integer_at(indices, i));
    if (are_inputs) port->computed = true;
    glnn_begin(reader, GLNN_NEXT);
    glnn_put_text(reader, "name", port->layout.name);
    glnn_put_text(reader, "dtype", port->layout.dtype);
    put_port_shape(reader, port);
    put_quantization(reader, port);
    glnn_tflite_put_port_metadata(&file->metadata, are_inputs, i);
    glnn_end(reader);
  }
  glnn_end(reader);
}

static void put_tensor_names(const tflite *file, const char *key, glnn_flat_vector indices) {
  glnn_begin(file->reader, key);
  for (size_t i = 0; i < indices.count; i++) {
    int64_t index = glnn_flat_integer_at(indices, i);
    glnn_put_text(file->reader, GLNN_NEXT, index == ABSENT_TENSOR ? "" : tensor_at(file, index)->layout.name);
  }
  glnn_end(file->reader);
}

/* Operators have no names of their own, so a node takes that of its first output. */
static void put_outputs(const tflite *file, glnn_flat_vector indices) {
  const char *name = "";
  for (size_t i = indices.count; i-- > 0;) {
    int64_t index = glnn_flat_integer_at(indices, i);
    if (index == ABSENT_TENSOR) continue;
    tensor *output = tensor_at(file, index);
    output->computed = true;
    name = output->layout.name;
  }
  glnn_put_text(file->reader, "name", name);
  put_tensor_names(file, "outputs", indices);
}

static void put_custom_operator(glnn_reader *reader, glnn_flat_table node, glnn_flat_table code) {
  glnn_bytes options = stored_bytes(node, OPERATOR_CUSTOM_OPTIONS, OPERATOR_LARGE_OPTIONS_OFFSET);
  glnn_put_bytes(reader, "operator", glnn_flat_bytes(code, CODE_CUSTOM));
  glnn_put_boolean(reader, "custom", true);
  glnn_put_bytes(reader, "custom_options", options);
  glnn_begin(reader, "attributes");
  glnn_put_flexbuffer_map(reader, options);
  glnn_end(reader);
}

static void put_operator(const tflite *file, glnn_flat_table node) {
  glnn_reader *reader = file->reader;
  glnn_flat_table code =
      glnn_flat_child_at(glnn_flat_children(file->model, MODEL_CODES), index_field(node, OPERATOR_CODE));
  /* Codes outgrew their first field, and a file may set either or both. */
  int64_t small = glnn_flat_integer(code, CODE_SMALL_BUILTIN, 1, 0),
          large = glnn_flat_integer(code, CODE_BUILTIN, 4, 0);
  int64_t builtin = small > large ? small : large;
  if (builtin == CUSTOM_OPERATOR) {
    put_custom_operator(reader, node, code);
    return;
  }
  glnn_put_text(reader, "operator", glnn_tflite_builtin_name(reader, builtin));
  glnn_begin(reader, "attributes");
  glnn_tflite_put_options(node, builtin);
  glnn_end(reader);
}

static void put_nodes(const tflite *file) {
  glnn_reader *reader = file->reader;
  glnn_flat_vector nodes = glnn_flat_children(file->graph, SUBGRAPH_OPERATORS);
  glnn_begin(reader, "nodes");
  for (size_t i = 0; i < nodes.count; i++) {
    glnn_flat_table node = glnn_flat_child_at(nodes, i);
    glnn_flat_vector intermediates = int32_list(node, OPERATOR_INTERMEDIATES);
    glnn_begin(reader, GLNN_NEXT);
    put_operator(file, node);
    put_tensor_names(file, "inputs", int32_list(node, OPERATOR_INPUTS));
    put_outputs(file, int32_list(node, OPERATOR_OUTPUTS));
    if (intermediates.count > 0) put_tensor_names(file, "intermediates", intermediates);
    glnn_end(reader);
  }
  glnn_end(reader);
}

static void put_graph(const tflite *file, const char *key) {
  glnn_begin(file->reader, key);
  put_tensors(file);
  put_ports(file, true);
  put_ports(file, false);
  put_nodes(file);
  put_constants(file); /* last, once it is known what is computed */
  glnn_end(file->reader);
}

/* Inputs are put by tensor, and outputs by name: two outputs may be one tensor. */
static void put_aliases(const tflite *file, glnn_flat_table signature, bool are_inputs) {
  glnn_flat_vector aliases = glnn_flat_children(signature, are_inputs ? SIGNATURE_INPUTS : SIGNATURE_OUTPUTS);
  glnn_begin(file->reader, are_inputs ? "inputs" : "outputs");
  for (size_t i = 0; i < aliases.count; i++) {
    glnn_flat_table alias = glnn_flat_child_at(aliases, i);
    const char *name = glnn_flat_text(alias, ALIAS_NAME);
    const char *tensor_name = tensor_at(file, (int64_t)index_field(alias, ALIAS_TENSOR))->layout.name;
    glnn_put_text(file->reader, are_inputs ? tensor_name : name, are_inputs ? name : tensor_name);
  }
  glnn_end(file->reader);
}

static void put_signatures(const tflite *graphs, size_t count) {
  glnn_reader *reader = graphs->reader;
  glnn_flat_vector signatures = glnn_flat_children(graphs->model, MODEL_SIGNATURES);
  glnn_begin(reader, "signatures");
  for (size_t i = 0; i < signatures.count; i++) {
    glnn_flat_table signature = glnn_flat_child_at(signatures, i);
    size_t index = index_field(signature, SIGNATURE_SUBGRAPH);
    if (index >= count) glnn_damaged(reader, "a signature refers to subgraph %zu, but it has %zu", index, count);
    glnn_begin(reader, GLNN_NEXT);
    glnn_put_text(reader, "name", glnn_flat_text(signature, SIGNATURE_KEY));
    glnn_put_integer(reader, "subgraph", (int64_t)index);
    put_aliases(&graphs[index], signature, true);
    put_aliases(&graphs[index], signature, false);
    glnn_end(reader);
  }
  glnn_end(reader);
}

/* The buffer that the model lists under `name`, which is empty if there is none. */
static glnn_bytes named_buffer(const tflite *file, const char *name) {
  glnn_flat_vector entries = glnn_flat_children(file->model, MODEL_METADATA);
  for (size_t i = 0; i < entries.count; i++) {
    glnn_flat_table entry = glnn_flat_child_at(entries, i);
    if (strcmp(glnn_flat_text(entry, METADATA_NAME), name) == 0)
      return buffer_at(file, index_field(entry, METADATA_BUFFER));
  }
  return (glnn_bytes){0};
}

static glnn_tflite_metadata read_metadata(const tflite *file) {
  glnn_tflite_metadata metadata = {.root = {.reader = file->reader}, .files = glnn_zip_extract(file->reader)};
  glnn_bytes buffer = named_buffer(file, "TFLITE_METADATA");
  if (buffer.size > 0) metadata.root = glnn_flat_root(file->reader, buffer);
  return metadata;
}

static void put_metadata(const tflite *file) {
  glnn_reader *reader = file->reader;
  glnn_bytes producer = glnn_flat_bytes(file->model, MODEL_DESCRIPTION); /* converters sign their work here */
  glnn_begin(reader, "metadata");
  if (producer.size > 0) glnn_put_bytes(reader, "producer", producer);
  glnn_tflite_put_descriptions(&file->metadata);
  glnn_end(reader);

  glnn_zip files = file->metadata.files;
  glnn_begin(reader, "files");
  for (size_t i = 0; i < files.count; i++) glnn_put_bytes(reader, files.entries[i].name, files.entries[i].contents);
  glnn_end(reader);
}

void glnn_read_tflite(glnn_reader *reader) {
  if (strcmp(glnn_identify(reader->file), "tflite") != 0) glnn_damaged(reader, "it lacks the TFL3 signature");
  tflite file = {.reader = reader, .model = glnn_flat_root(reader, reader->file)};
  size_t version = index_field(file.model, MODEL_VERSION);
  if (version != SCHEMA_VERSION)
    glnn_unsupported(reader, "its schema has version %zu, not %d", version, SCHEMA_VERSION);
  glnn_flat_vector subgraphs = glnn_flat_children(file.model, MODEL_SUBGRAPHS);
  if (subgraphs.count == 0) glnn_damaged(reader, "it has no graph");
  file.metadata = (glnn_tflite_metadata){.root = {.reader = reader}};
  tflite *graphs = glnn_scratch(reader, (uint64_t)subgraphs.count * sizeof *graphs);
  uint64_t nodes = 0;
  for (size_t i = 0; i < subgraphs.count; i++) {
    graphs[i] = file;
    graphs[i].graph = glnn_flat_child_at(subgraphs, i);
    nodes += glnn_flat_children(graphs[i].graph, SUBGRAPH_OPERATORS).count;
    if (nodes > GLNN_LIMIT_NODES) glnn_unsupported(reader, "it is past the limit of %d nodes", GLNN_LIMIT_NODES);
    read_tensors(&graphs[i]);
  }
  graphs[0].metadata = read_metadata(&file); /* it describes the main graph's ports */

  glnn_begin(reader, GLNN_NEXT);
  glnn_put_text(reader, "format", "tflite");
  put_metadata(&graphs[0]);
  put_graph(&graphs[0], "graph");
  glnn_begin(reader, "subgraphs");
  for (size_t i = 1; i < subgraphs.count; i++) put_graph(&graphs[i], GLNN_NEXT);
  glnn_end(reader);
  put_signatures(graphs, subgraphs.count);
  glnn_end(reader);
}
