// A convolution in which each channel is a group. An invocation computes a column of ROWS packs, whose windows overlap,
// so that most of its loads serve several of them. It can join two such layers in a gate.
// Weights: [twin][tap row][tap column][channel], as fp32.

#include "columns.glsl"

float[8] sums[TWINS][ROWS];

void add_taps(Column column, int twin, int tap_x) {
  const int top = column.y * STRIDE_Y - pad_top, x = column.x * STRIDE_X - pad_left + tap_x * DILATION_X;
  [[unroll]] for (int tap_y = 0; tap_y < TAPS_Y; tap_y++) {
    const float[8] factors =
        load_float32(weights, ((twin * TAPS_Y + tap_y) * TAPS_X + tap_x) * PACKS + column.channel / 8);
    [[unroll]] for (int row = 0; row < ROWS; row++) {
      const int y = top + (row * STRIDE_Y + tap_y * DILATION_Y);
#if TWINS > 1
      const float[8] pack =
          twin == 0 ? load_padded(load, column, y, x, 0.0) : load_padded(load_twin, column, y, x, 0.0);
#else
      const float[8] pack = load_padded(load, column, y, x, 0.0);
#endif
      EACH_LANE(8) sums[twin][row][lane] += factors[lane] * pack[lane];
    }
  }
}

void compute(uint workgroup) {
  Column column;
  if (!find_column(workgroup, column)) return;
  [[unroll]] for (int twin = 0; twin < TWINS; twin++) {
    [[unroll]] for (int row = 0; row < ROWS; row++)
      EACH_LANE(8) sums[twin][row][lane] = 0.0;
    for (int tap_x = 0; tap_x < TAPS_X; tap_x++) add_taps(column, twin, tap_x);
  }
  [[unroll]] for (int row = 0; row < ROWS; row++) {
    if (column.y + row >= out_height) continue;
#if TWINS > 1
    EACH_LANE(TWINS) held[lane] = sums[lane][row];
    sums[0][row] = load_gated(column.picture, column.channel, column.y + row, column.x);
#endif
    store(column.picture, column.channel, column.y + row, column.x, sums[0][row]);
  }
}
