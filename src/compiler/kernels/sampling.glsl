// Where GridSample reads along one axis, and with what weights.

#define PADS_ZEROS 0
#define PADS_BORDER 1
#define PADS_REFLECTION 2

struct Tap {
  int place;
  float weight;
};

// Keys' cubic, with a slope of -0.75.
float cubic_weight(float span) {
  return span <= 1.0 ? (1.25 * span - 2.25) * span * span + 1.0 : -0.75 * (((span - 5.0) * span + 8.0) * span - 4.0);
}

int mirrored(int place, int size, bool aligns_corners) {
  const int period = max(2 * (size - int(aligns_corners)), 1), phase = wrapped(place, period);
  return phase < size ? phase : period - phase - int(!aligns_corners);
}

float place_in_pixels(float given, int size, bool aligns_corners) {
  precise const float place = aligns_corners ? (given + 1.0) * 0.5 * (size - 1) : ((given + 1.0) * size - 1.0) * 0.5;
  return place;
}

Tap tap_at(float place, int tap, int taps, int size, bool aligns_corners, int padding) {
  place = clamp(place, -1e9, 1e9);
  const float first = taps == 1 ? roundEven(place) : floor(place) - (taps / 2 - 1), span = abs(first + tap - place);
  const int index = int(first) + tap;
  const float weight = taps == 1 ? 1.0 : taps == 2 ? 1.0 - span : cubic_weight(span);
  return Tap(clamped(padding == PADS_REFLECTION ? mirrored(index, size, aligns_corners) : index, size),
             padding == PADS_ZEROS && !is_within(index, size) ? 0.0 : weight);
}
