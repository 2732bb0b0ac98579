/* A libFuzzer target for the decoder of sound files. */
#include "audio/decoder.h"

/* A small file can hold hours of silence. */
enum { BLOCK_SIZE = 1 << 16, MOST_BLOCKS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  glnn_decoder decoder = {.source = {.memory = (const char *)data, .size = (int64_t)size}};
  glnn_error error;
  for (int block = 0; block < MOST_BLOCKS; block++) {
    if (!glnn_decoder_read(&decoder, BLOCK_SIZE, &error) || decoder.samples.size == 0) break;
  }
  glnn_decoder_reset(&decoder);
  return 0;
}
