// A convolution on cooperative matrices whose weights fit in registers. A workgroup walks down a strip, PATCH_HEIGHT
// lines of input and ROWS rows of output a step, so no line is loaded twice and the loop loads no weights. Each line
// adds to the rows whose windows hold it, which take turns in the SLOTS of sums; ROWS is a multiple of that.

#include "matrices.glsl"

const int REACH = (TAPS_Y - 1) * DILATION_Y + 1;

Weights factors[TAPS_Y * TAPS_X][IN_BLOCKS][BLOCKS];

Tile at_step(Tile tile, int step) {
  tile.y += step * ROWS;
  return tile;
}

// NVIDIA's driver builds a matrix from its elements anew at each use, and so holds it twice, unless it has been through
// shared memory.
Weights settled(Share share, Weights matrix) {
#if ORDERED_WEIGHTS
  const uint place = SPILL_START + share.subgroup * MATRIX_PIXELS * SPILL_ROW_WORDS;
  shared_subgroup_barrier();
  coopMatStore(matrix, staged, place, BLOCK_WORDS, BY_OUTPUTS);
  shared_subgroup_barrier();
  coopMatLoad(matrix, staged, place, BLOCK_WORDS, BY_OUTPUTS);
#endif
  return matrix;
}

// The row that a line is the last to add to, or a negative number.
int finished_by(int line) { return sliced(PATCH_HEIGHT + line - (REACH - 1), STRIDE_Y); }

#if EARLY_OPERANDS
Operands early[PATCH_HEIGHT][BLOCKS * TURNS];  // They are loaded a step before their store.
#endif

// Adds a line to its rows, and stores the one that it finishes. Rows are counted from the first of the step before, so
// that they are never negative.
void take_line(Tile tile, Share share, int rows, int step, int line) {
  const int finished = finished_by(line);
  LONG_LOOP for (int i = 0; i < TAPS_X * IN_BLOCKS; i++) {
    const int tap_x = i / IN_BLOCKS, depth = i % IN_BLOCKS;
    const Pixels pixels = load_pixels(share, line, tap_x, depth);
    LONG_LOOP for (int above = 0; above < TAPS_Y; above++) {
      const int tap_y = TAPS_Y - 1 - above;
      const int row = sliced(PATCH_HEIGHT + line - tap_y * DILATION_Y, STRIDE_Y);
      if (row < 0) continue;
      LONG_LOOP for (int block = 0; block < BLOCKS; block++) {
        sums[row % SLOTS][block] =
            multiply_add(pixels, factors[tap_y * TAPS_X + tap_x][depth][block], sums[row % SLOTS][block]);
      }
    }
  }
  if (finished < 0) return;
  const int row = (step - 1) * ROWS + finished;
#if EARLY_OPERANDS
  LONG_LOOP for (int turn = 0; turn < BLOCKS * TURNS; turn++) {
    store_operands = early[line][turn];
    if (is_within(row, rows)) store_turn(tile, share, row, finished % SLOTS, turn);
    early[line][turn] = fetch_operands(tile, share, row + ROWS, turn);
  }
#else
  if (is_within(row, rows)) store_row(tile, share, row, finished % SLOTS);
#endif
  clear_sums(finished % SLOTS);
}

void compute(uint workgroup) {
  const Tile tile = find_tile(workgroup);
  const Share share = find_share(tile);
  fetch(tile, 0, true);
  LONG_LOOP for (int block = 0; block < BLOCKS; block++) {
    LONG_LOOP for (int tap = 0; tap < TAPS_Y * TAPS_X; tap++) {
      LONG_LOOP for (int depth = 0; depth < IN_BLOCKS; depth++) {
        factors[tap][depth][block] =
            settled(share, as_matrix(load_weights(find_weights(share, 0, 0), block, tap, depth)));
      }
    }
  }
  LONG_LOOP for (int slot = 0; slot < SLOTS; slot++) clear_sums(slot);
#if EARLY_OPERANDS
  LONG_LOOP for (int line = 0; line < PATCH_HEIGHT; line++) {
    LONG_LOOP for (int turn = 0; turn < BLOCKS * TURNS; turn++) {
      if (finished_by(line) >= 0) early[line][turn] = fetch_operands(tile, share, finished_by(line) - ROWS, turn);
    }
  }
#endif
  stage_first(tile);

  const int rows = min(TILE_HEIGHT, (out_height + (SPREAD_Y - 1)) / SPREAD_Y - tile.y);
  const int steps = ((rows - 1) * STRIDE_Y + REACH + PATCH_HEIGHT - 1) / PATCH_HEIGHT;
  [[dont_unroll]] for (int step = 0; step < steps; step++) {
    fetch(at_step(tile, step + 1), 0, step + 1 < steps);
    LONG_LOOP for (int line = 0; line < PATCH_HEIGHT; line++) take_line(tile, share, rows, step, line);
    stage_next(at_step(tile, step + 1), 0);
  }
}
