// Any convolution on cooperative matrices. A subgroup keeps the sums of ROWS rows in registers while the input goes by
// in stages; each matrix of pixels that it loads feeds every row whose window holds it. The next patch is fetched while
// this one is multiplied.

#include "matrices.glsl"

void compute(uint workgroup) {
  const Tile tile = find_tile(workgroup);
  const Share share = find_share(tile);
  fetch(tile, 0);

  Sums sums[ROWS][BLOCKS];
  [[unroll]] for (int row = 0; row < ROWS; row++) {
    [[unroll]] for (int block = 0; block < BLOCKS; block++)
      sums[row][block] = Sums(0.0);
  }

  [[dont_unroll]] for (int stage = 0; stage < STAGES; stage++) {
    stage_fetched(tile, stage, 0);
    barrier();
    if (stage + 1 < STAGES) fetch(tile, stage + 1);
    STEP_LOOP for (int step = 0; step < PATCH_TAPS_X * CHUNK_BLOCKS; step++) {
      const int tap_x = step / CHUNK_BLOCKS, depth = step % CHUNK_BLOCKS;
      Weights factors[PATCH_TAPS_Y][BLOCKS];
      [[unroll]] for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
        [[unroll]] for (int block = 0; block < BLOCKS; block++) {
          factors[tap_y][block] = load_weights(share, block, first_tap_of(stage) + tap_y * TAPS_X + tap_x,
                                               chunk_of(stage) * CHUNK_BLOCKS + depth);
        }
      }
      [[unroll]] for (int line = 0; line <= (ROWS - 1) * PATCH_STRIDE_Y + (PATCH_TAPS_Y - 1) * DILATION_Y; line++) {
        const Pixels pixels = load_pixels(share, 0, line, tap_x, depth);
        [[unroll]] for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
          const int row = sliced(line - tap_y * DILATION_Y, PATCH_STRIDE_Y);
          if (!is_within(row, ROWS)) continue;
          [[unroll]] for (int block = 0; block < BLOCKS; block++) {
            sums[row][block] = coopMatMulAdd(pixels, factors[tap_y][block], sums[row][block]);
          }
        }
      }
    }
    barrier();
  }
  [[unroll]] for (int row = 0; row < ROWS; row++)
    store_row(tile, share, row, sums[row]);
}
