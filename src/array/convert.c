/* From one dtype to another. */
#include <inttypes.h>
#include <math.h>

#include "array/array.h"

static bool check_reals(const double *values, size_t count, const char *from, glnn_dtype to, glnn_error *error) {
  for (size_t index = 0; index < count; index++) {
    if (glnn_fits(values[index], to) || !isfinite(values[index])) continue;
    return glnn_fail(error, "unsupported %s value %.14g: it does not fit in %s", from, values[index],
                     glnn_dtypes[to].name);
  }
  return true;
}

static bool check_integers(const int64_t *values, size_t count, glnn_dtype from, glnn_dtype to, glnn_error *error) {
  for (size_t index = 0; index < count; index++) {
    bool negative = values[index] < 0 && from != GLNN_UINT64;
    uint64_t magnitude = negative ? -(uint64_t)values[index] : (uint64_t)values[index];
    /* Clearing a bit far below the top one keeps 2^63 - 1 from rounding up to 2^63. */
    double rounded = (double)(magnitude >> 53 ? magnitude & ~(1ULL << 32) : magnitude);
    if (glnn_fits(negative ? -rounded : rounded, to)) continue;
    return glnn_fail(error, "unsupported %s value %s%" PRIu64 ": it does not fit in %s", glnn_dtypes[from].name,
                     negative ? "-" : "", magnitude, glnn_dtypes[to].name);
  }
  return true;
}

bool glnn_array_convert(glnn_array *result, const glnn_array *source, glnn_dtype dtype, glnn_conversion conversion,
                        glnn_error *error) {
  if (!glnn_array_create(result, dtype, &source->shape, error)) return false;
  glnn_chunk chunk = {.whole = !glnn_is_float(source->dtype) && !glnn_is_float(dtype)};
  for (size_t first = 0; first < source->count; first += GLNN_CHUNK) {
    size_t length = glnn_array_load(source, first, &chunk);
    if (conversion == GLNN_REFUSE_OVERFLOW &&
        !(chunk.whole ? check_integers(chunk.integers, length, source->dtype, dtype, error)
                      : check_reals(chunk.reals, length, glnn_dtypes[source->dtype].name, dtype, error)))
      return false;
    glnn_store(&chunk, length, dtype, glnn_array_at(result, first));
  }
  return true;
}
