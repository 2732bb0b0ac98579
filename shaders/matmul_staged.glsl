// A matrix product for GPUs with fast shared memory. A group of 8 x 8 invocations makes a block of 8 x 8 tiles: for
// each four slices of the depth, they copy the block's rows and weights once, with coalesced loads, and all read those.
// Each invocation issues all of its loads before it waits for one.
#include common/tile
#include common/weights
uniform int batches;

const int BLOCK_ROWS = 8 * ${tile_rows};
const int BLOCK_SLICES = 8 * ${tile_slices};
const int ROW_COPIES = (${tile_rows} + 1) / 2;
shared ${vector} staged_inputs[64 * ROW_COPIES];
shared ${vector} staged_weights[16 * BLOCK_SLICES];

void run(int id) {
  int member = int(gl_LocalInvocationID.x);
  int across = member & 7;
  int down = member >> 3;
  id = first_in_group >> 6;
  int block_slice = peel(id, slice_tiles) * BLOCK_SLICES;
  int block_row = peel(id, row_tiles) * BLOCK_ROWS;
  int batch = peel(id, batches);
  int part = id;
  begin_tile(block_row + down * ${tile_rows}, block_slice + across, 8, 0);
  find_weights();

  int starts[${tile_rows}];
  unroll(i, ${tile_rows}) { starts[i] = locate_source(batch * rows + min(block_row + 16 * i + (member >> 2), rows - 1)); }
  int weights_start = locate_weights(batch * depth);
  int limit = min((part + 1) * part_length, (depth + 3) >> 2);
  int cursor = weights_start + (4 * part * part_length + down) * weights_step;
  for (int first = part * part_length; first < limit; first += 4) {
    ${vector} weights[2 * ${tile_slices}];
    unroll(i, ${tile_rows}) {
      if (i < ROW_COPIES) inputs[i] = fetch_source(starts[i], min(first + (member & 3), limit - 1));
    }
    unroll(i, 2) {
      int start = 4 * first + 8 * i + down < depth ? cursor : weights_start;
      unroll(j, ${tile_slices}) { weights[i * ${tile_slices} + j] = fetch_weights(start, weights_slice[j]); }
      cursor += 8 * weights_step;
    }
    unroll(i, ${tile_rows}) {
      if (i < ROW_COPIES) staged_inputs[(64 * i + member) % (64 * ROW_COPIES)] = inputs[i];
    }
    unroll(i, 2) {
      unroll(j, ${tile_slices}) {
        staged_weights[(8 * i + down) * BLOCK_SLICES + 8 * j + across] = weights[i * ${tile_slices} + j];
      }
    }
    memoryBarrierShared();
    barrier();

    unroll(k, 4) {
      if (k == 0 || first + k < limit) {
        unroll(i, ${tile_rows}) { inputs[i] = staged_inputs[(down * ${tile_rows} + i) * 4 + k]; }
        unroll(j, ${tile_slices}) {
          unroll(lane, ${lanes}) {
            ${vector} weight = staged_weights[(4 * k + lane) * BLOCK_SLICES + 8 * j + across];
            unroll(i, ${tile_rows}) { sums[i * ${tile_slices} + j] += weight * inputs[i][lane]; }
          }
        }
      }
    }
    memoryBarrierShared();
    barrier();
  }
  finish_tile(batch * rows, part);
}
