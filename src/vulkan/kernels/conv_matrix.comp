// Any convolution on cooperative matrices. A subgroup keeps the sums of ROWS rows in registers while the input goes by
// in stages; each matrix of pixels that it loads feeds every row whose window holds it. The next patch is fetched while
// this one is multiplied, and weights are loaded AHEAD steps early. In a small layer, SPLIT subgroups take turns at the
// input channels of the same outputs.

#include "matrices.glsl"

const int OWN_BLOCKS = CHUNK_BLOCKS / SPLIT, STEPS = PATCH_TAPS_X * OWN_BLOCKS;

Weights factors[AHEAD][PATCH_TAPS_Y][BLOCKS];

int depth_of(Share share, int step) { return step % OWN_BLOCKS * SPLIT + share.part; }

void load_factors(Share share, int stage, int step, int slot) {
  LONG_LOOP for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
    LONG_LOOP for (int block = 0; block < BLOCKS; block++) {
      factors[slot][tap_y][block] = load_weights(share, block, first_tap_of(stage) + tap_y * TAPS_X + step / OWN_BLOCKS,
                                                 chunk_of(stage) * CHUNK_BLOCKS + depth_of(share, step));
    }
  }
}

void multiply(Share share, int step, int slot) {
  LONG_LOOP for (int line = 0; line <= (ROWS - 1) * PATCH_STRIDE_Y + (PATCH_TAPS_Y - 1) * DILATION_Y; line++) {
    const Pixels pixels = load_pixels(share, 0, line, step / OWN_BLOCKS, depth_of(share, step));
    LONG_LOOP for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
      const int row = sliced(line - tap_y * DILATION_Y, PATCH_STRIDE_Y);
      if (!is_within(row, ROWS)) continue;
      LONG_LOOP for (int block = 0; block < BLOCKS; block++) {
        sums[row][block] = coopMatMulAdd(pixels, factors[slot][tap_y][block], sums[row][block]);
      }
    }
  }
}

// The subgroups that split the input add up their sums, and share the stores.
void store_split(Tile tile, Share share) {
  const uint MATRICES = ROWS * BLOCKS;
  LONG_LOOP for (int i = 0; i < MATRICES; i++) spill(i / BLOCKS, i % BLOCKS, share.subgroup * MATRICES + i);
  barrier();
  LONG_LOOP for (uint first = 0; first < MATRICES * MATRIX_PACKS; first += SPLIT * SUBGROUP_SIZE) {
    const Item item = find_item(first + share.part * SUBGROUP_SIZE);
    if (item.matrix >= MATRICES) continue;
    float[8] total = spilled(item, (share.subgroup - share.part) * MATRICES);
    LONG_LOOP for (uint part = 1; part < SPLIT; part++) {
      const float[8] more = spilled(item, (share.subgroup - share.part + part) * MATRICES);
      EACH_LANE(8) total[lane] += more[lane];
    }
    store_item(tile, share, item, int(item.matrix / BLOCKS), total);
  }
}

void compute(uint workgroup) {
  const Tile tile = find_tile(workgroup);
  const Share share = find_share(tile);
  fetch(tile, 0);
  LONG_LOOP for (int slot = 0; slot < AHEAD; slot++) load_factors(share, 0, slot, slot);
  LONG_LOOP for (int row = 0; row < ROWS; row++) clear_sums(row);

  [[dont_unroll]] for (int stage = 0; stage < STAGES; stage++) {
    stage_fetched(tile, stage, 0);
    barrier();
    if (stage + 1 < STAGES) fetch(tile, stage + 1);
    LONG_LOOP for (int first = 0; first < STEPS; first += AHEAD) {
      LONG_LOOP for (int slot = 0; slot < AHEAD; slot++) {
        multiply(share, first + slot, slot);
        if (first + AHEAD < STEPS) {
          load_factors(share, stage, first + AHEAD + slot, slot);
        } else if (STAGES > 1) {
          load_factors(share, min(stage + 1, STAGES - 1), slot, slot);
        }
      }
    }
    barrier();
  }
#if SPLIT > 1
  store_split(tile, share);
#else
  EACH_ROW(row, store_row(tile, share, row, row))
#endif
}
