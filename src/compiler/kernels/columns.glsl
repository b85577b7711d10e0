// For kernels in which an invocation computes a column: ROWS packs of channels, one above the other.

const uint PACKS = (GROUPS * OUT_CHANNELS + 7) / 8;

struct Column {
  int picture, channel, y, x;
};

// A workgroup takes a RUN of packs for several neighbouring pixels, which share their weights and most of their
// windows. False for the invocations past the last column.
bool find_column(uint workgroup, out Column column) {
  const uint index = workgroup * THREADS + gl_LocalInvocationID.x;
  const uint pixel = index / RUN, line = pixel / out_width, band = line / (PACKS / RUN),
             bands = (out_height + ROWS - 1) / ROWS;
  column = Column(int(band / bands), int(line % (PACKS / RUN) * RUN + index % RUN) * 8, int(band % bands * ROWS),
                  int(pixel % out_width));
  return index < column_count;
}

// Loads without a branch, so that the loads of a window are all in flight together.
#define load_padded(load, column, y, x, padding) \
  padded(load(column.picture, column.channel, clamped(y, in_height), clamped(x, in_width)), y, x, padding)

float[8] padded(float[8] pack, int y, int x, float padding) {
  const bool inside = is_within(y, in_height) && is_within(x, in_width);
  EACH_LANE(8) pack[lane] = inside ? pack[lane] : padding;
  return pack;
}
