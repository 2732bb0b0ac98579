#include "formats/tflite_metadata.h"

#include <string.h>

#include "formats/output.h"

/* Field numbers in the metadata schema. */
enum { MODEL_NAME, MODEL_DESCRIPTION, MODEL_VERSION, MODEL_SUBGRAPHS, MODEL_AUTHOR, MODEL_LICENCE };
enum { SUBGRAPH_INPUTS = 2, SUBGRAPH_OUTPUTS, SUBGRAPH_CUSTOM = 9 };
enum { CUSTOM_NAME, CUSTOM_DATA };
enum { SEGMENTER_ACTIVATION };
enum { PORT_NAME, PORT_CONTENT = 3, PORT_PROCESS_UNITS, PORT_FILES = 6 };
enum { CONTENT_KIND, CONTENT_PROPERTIES };
enum { BOX_ORDER, BOX_KIND, BOX_UNITS };
enum { THRESHOLD_SCORE };
enum { UNIT_KIND, UNIT_OPTIONS };
enum { NORMALIZATION_MEAN, NORMALIZATION_STD };
enum { FILE_NAME, FILE_KIND = 2 };

enum { NORMALIZATION_UNIT = 1, CALIBRATION_UNIT, THRESHOLD_UNIT };
enum { BOX_CONTENT = 3 };
enum { BOUNDARIES = 1 };
enum { AXIS_LABELS = 2, VALUE_LABELS = 3 };

void glnn_tflite_put_descriptions(const glnn_tflite_metadata *metadata) {
  static const char *const keys[] = {
      [MODEL_NAME] = "name",     [MODEL_DESCRIPTION] = "description", [MODEL_VERSION] = "version",
      [MODEL_AUTHOR] = "author", [MODEL_LICENCE] = "licence",
  };
  for (size_t field = 0; field < GLNN_COUNT(keys); field++)
    if (keys[field] != NULL && glnn_flat_has(metadata->root, field))
      glnn_put_bytes(metadata->root.reader, keys[field], glnn_flat_bytes(metadata->root, field));
}

/* One label a line, whichever way lines end. */
static void put_labels(glnn_reader *reader, glnn_bytes text) {
  size_t start = 0;
  glnn_begin(reader, "labels");
  while (start < text.size) {
    size_t end = start;
    while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r') end++;
    glnn_put_bytes(reader, GLNN_NEXT, (glnn_bytes){text.data + start, end - start});
    start = end + (end + 1 < text.size && memcmp(text.data + end, "\r\n", 2) == 0 ? 2 : 1);
  }
  glnn_end(reader);
}

static const glnn_zip_entry *find_file(glnn_reader *reader, glnn_zip files, const char *name) {
  glnn_spend(reader, (uint64_t)files.count * (strlen(name) + 16));
  for (size_t i = 0; i < files.count; i++)
    if (strcmp(files.entries[i].name, name) == 0) return &files.entries[i];
  return NULL;
}

/* Further label files are translations of the first. */
static void put_first_labels(glnn_flat_table port, glnn_zip files) {
  glnn_flat_vector associated = glnn_flat_children(port, PORT_FILES);
  for (size_t i = 0; i < associated.count; i++) {
    glnn_flat_table file = glnn_flat_child_at(associated, i);
    int64_t kind = glnn_flat_integer(file, FILE_KIND, 1, 0);
    if (kind != AXIS_LABELS && kind != VALUE_LABELS) continue;
    const glnn_zip_entry *entry = find_file(port.reader, files, glnn_flat_text(file, FILE_NAME));
    if (entry != NULL) put_labels(port.reader, glnn_without_byte_order_mark(entry->contents));
    return;
  }
}

/* Whether any boxes are as the detection operator gives them: top, left, bottom and right, in shares of the picture. */
static bool has_usual_boxes(glnn_flat_table port) {
  static const int64_t usual_order[] = {1, 0, 3, 2};
  glnn_flat_table content = glnn_flat_child(port, PORT_CONTENT);
  if (glnn_flat_integer(content, CONTENT_KIND, 1, 0) != BOX_CONTENT) return true;
  glnn_flat_table box = glnn_flat_child(content, CONTENT_PROPERTIES);
  glnn_flat_vector order = glnn_flat_list(box, BOX_ORDER, sizeof(uint32_t));
  if (order.count != GLNN_COUNT(usual_order)) return false; /* none stands for left, top, right and bottom */
  for (size_t i = 0; i < order.count; i++)
    if (glnn_flat_integer_at(order, i) != usual_order[i]) return false;
  return glnn_flat_integer(box, BOX_KIND, 1, 0) <= BOUNDARIES && glnn_flat_integer(box, BOX_UNITS, 1, 0) == 0;
}

static void put_processing(glnn_flat_table port) {
  const char *unapplied = has_usual_boxes(port) ? NULL : "BoundingBoxProperties";
  glnn_flat_vector units = glnn_flat_children(port, PORT_PROCESS_UNITS);
  for (size_t i = 0; i < units.count; i++) {
    glnn_flat_table unit = glnn_flat_child_at(units, i);
    int64_t kind = glnn_flat_integer(unit, UNIT_KIND, 1, 0);
    glnn_flat_table options = glnn_flat_child(unit, UNIT_OPTIONS);
    if (kind == NORMALIZATION_UNIT) {
      glnn_flat_put_floats("mean", glnn_flat_list(options, NORMALIZATION_MEAN, sizeof(float)));
      glnn_flat_put_floats("std", glnn_flat_list(options, NORMALIZATION_STD, sizeof(float)));
    }
    if (kind == THRESHOLD_UNIT) glnn_put_number(port.reader, "least_score", glnn_flat_float(options, THRESHOLD_SCORE));
    if (kind == CALIBRATION_UNIT) unapplied = "ScoreCalibrationOptions";
  }
  glnn_put_text(port.reader, "unapplied", unapplied);
}

/* MediaPipe's options for a segmenter are a FlatBuffer of their own. */
static void put_activation(glnn_flat_table subgraph) {
  static const char *const names[] = {"none", "sigmoid", "softmax"};
  glnn_flat_vector customs = glnn_flat_children(subgraph, SUBGRAPH_CUSTOM);
  for (size_t i = 0; i < customs.count; i++) {
    glnn_flat_table custom = glnn_flat_child_at(customs, i);
    if (strcmp(glnn_flat_text(custom, CUSTOM_NAME), "SEGMENTER_METADATA") != 0) continue;
    glnn_flat_table options = glnn_flat_root(subgraph.reader, glnn_flat_bytes(custom, CUSTOM_DATA));
    uint64_t activation = (uint64_t)glnn_flat_integer(options, SEGMENTER_ACTIVATION, 1, 0);
    glnn_put_text(subgraph.reader, "activation", activation < GLNN_COUNT(names) ? names[activation] : "unknown");
    return;
  }
}

void glnn_tflite_put_port_metadata(const glnn_tflite_metadata *metadata, bool is_input, size_t index) {
  glnn_flat_vector subgraphs = glnn_flat_children(metadata->root, MODEL_SUBGRAPHS);
  if (subgraphs.count == 0) return;
  glnn_flat_table subgraph = glnn_flat_child_at(subgraphs, 0);
  if (!is_input && index == 0) put_activation(subgraph);
  glnn_flat_vector ports = glnn_flat_children(subgraph, is_input ? SUBGRAPH_INPUTS : SUBGRAPH_OUTPUTS);
  if (index >= ports.count) return;
  glnn_flat_table port = glnn_flat_child_at(ports, index);
  put_first_labels(port, metadata->files);
  put_processing(port);
  if (glnn_flat_has(port, PORT_NAME)) glnn_put_bytes(port.reader, "role", glnn_flat_bytes(port, PORT_NAME));
}
