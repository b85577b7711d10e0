// Where the operators that move entries read and write.

bool is_within(int index, int size) { return uint(index) < uint(size); }

int clamped(int index, int size) { return clamp(index, 0, size - 1); }

int wrapped(int index, int size) {
  const int remainder = int(uint(abs(index)) % uint(size));
  return index < 0 && remainder != 0 ? size - remainder : remainder;
}

// For an index below twice the size.
int rolled(int index, int size) { return index < size ? index : index - size; }

// Mirrors about the first and the last entry, as often as it takes.
int reflected(int index, int size) {
  const int period = max(2 * size - 2, 1);
  index = abs(index);
  while (index > period) index -= period;
  return index < size ? index : max(2 * size - 2 - index, 0);
}

// A negative index counts from the end. A model's own have been checked; the clamp is for lanes of padding.
int gathered(int index, int size) { return clamped(index < 0 ? index + size : index, size); }

// The place in a slice of the entry so far from its start, or a negative number if the slice does not hold it.
int sliced(int from_start, int step) { return from_start / step * step == from_start ? from_start / step : -1; }
