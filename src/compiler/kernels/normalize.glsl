// LayerNorm or RMSNorm of a row of INPUTS entries, in one pass over it. The sums are of deviations from an entry of the
// row, so they keep their precision where the mean is far larger than the spread.

void add_deviations(inout vec2 sums, float[8] pack, float origin, int lanes) {
  EACH_LANE(8) {
    const float deviation = lane < lanes ? pack[lane] - origin : 0.0;
    sums += vec2(deviation, deviation * deviation);
  }
}

vec2 centre_and_factor(vec2 sums, float origin) {
  const float mean = CENTRES != 0 ? sums.x * (1.0 / INPUTS) : 0.0;
  return vec2(origin + mean, inversesqrt(larger(sums.y * (1.0 / INPUTS) - mean * mean, 0.0) + epsilon));
}

void hold_normalized(float[8] pack, vec2 scaling) { EACH_LANE(8) held[0][lane] = (pack[lane] - scaling.x) * scaling.y; }
