// Maximum and average pooling. An invocation computes one pack of channels of one pixel.

#include "columns.glsl"

// How many taps of an axis count toward an average.
int counted_taps(int first, int taps, int dilation, int size, int end_padding) {
  int count = 0;
  for (int tap = 0; tap < taps; tap++) {
    const int place = first + tap * dilation;
    count += int(COUNTS_PADDING != 0 ? place < size + end_padding : is_within(place, size));
  }
  return count;
}

void compute(uint workgroup) {
  Column column;
  if (!find_column(workgroup, column)) return;
  const int top = column.y * STRIDE_Y - pad_top, left = column.x * STRIDE_X - pad_left;
  const float neutral = AVERAGE != 0 ? 0.0 : -INFINITE;

  float[8] result;
  EACH_LANE(8) result[lane] = neutral;
  for (int tap_y = 0; tap_y < TAPS_Y; tap_y++) {
    for (int tap_x = 0; tap_x < TAPS_X; tap_x++) {
      const float[8] pack = load_padded(load, column, top + tap_y * DILATION_Y, left + tap_x * DILATION_X, neutral);
      EACH_LANE(8) result[lane] = AVERAGE != 0 ? result[lane] + pack[lane] : larger(result[lane], pack[lane]);
    }
  }
#if AVERAGE
  const int count = counted_taps(top, TAPS_Y, DILATION_Y, in_height, pad_bottom) *
                    counted_taps(left, TAPS_X, DILATION_X, in_width, pad_right);
  EACH_LANE(8) result[lane] /= float(max(count, 1));
#endif
  store(column.picture, column.channel, column.y, column.x, result);
}
