// Functions of single entries. Vulkan allows its own to be coarse, or undefined, where ONNX expects IEEE's results.

#define INFINITE uintBitsToFloat(0x7f800000u)
#define NOT_A_NUMBER uintBitsToFloat(0x7fc00000u)

// By its bits, because a compiler may assume that isnan() is false.
bool is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }

// Whether this invocation has met a NaN in a result that must hold none. main() reports it.
bool found_nan = false;

void check_nan(float[1] entry, int lanes) {
  if (is_nan(entry[0]) && !starting_load && !is_padding) found_nan = true;
}

void check_nan(float[8] pack, int lanes) {
  uint largest = 0;
  EACH_LANE(8) if (lane < lanes) largest = max(largest, floatBitsToUint(pack[lane]) & 0x7fffffffu);
  if (largest > 0x7f800000u && !starting_load && !is_padding) found_nan = true;
}

float larger(float a, float b) { return a > b || is_nan(a) ? a : b; }
float smaller(float a, float b) { return a < b || is_nan(a) ? a : b; }

// A compiler may drop a conversion there and back, so the bits meet a zero that it cannot know: parameter 0 is never
// negative.
float round_to_half(float x) { return from_halves(to_halves(vec2(x)) ^ (pushed[0] >> 31)).x; }

// Likewise, a wide integer must not come back from a float unrounded.
float rounded_once(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ (pushed[0] >> 31)); }

// a - b * c, where the two nearly cancel.
#if FUSED_FMA
#define residual(a, b, c) fma(-(b), c, a)
#else
// Halves of 12 bits have exact products, unless those underflow.
float residual(float a, float b, float c) {
  const vec2 high = uintBitsToFloat(floatBitsToUint(vec2(b, c)) & 0xfffff000u);
  precise const vec2 low = vec2(b, c) - high;
  precise const float left = a - high.x * high.y - high.x * low.y - low.x * high.y - low.x * low.y;
  return abs(a) < 1e-30 ? 0.0 : left;
}
#endif

// One step of refinement makes exact quotients come out exact, as a later Floor or Cast needs.
float divide(float a, float b) {
  const float rough = a / b;
  precise const float refined = fma(residual(a, rough, b), 1.0 / b, rough);
  return is_nan(refined) ? rough : refined;
}

float square_root(float x) {
  const float rough = x < 0.0 ? NOT_A_NUMBER : sqrt(x);
  precise const float refined = fma(residual(x, rough, rough), 0.5 / rough, rough);
  return is_nan(refined) || isinf(refined) ? rough : refined;
}

float logarithm(float x) { return x > 0.0 ? log(x) : x == 0.0 ? -INFINITE : NOT_A_NUMBER; }

float exp_minus_one(float x) {
  return abs(x) < 0.125 ? x * (1.0 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x / 120)))) : exp(x) - 1.0;
}

float sigmoid(float x) { return 1.0 / (1.0 + exp(x < -87.0 ? 87.0 : -x)); }

float hyperbolic_tangent(float x) {
  const float shrunk = exp_minus_one(-2.0 * abs(x));
  return (x < 0.0 ? shrunk : -shrunk) / (shrunk + 2.0);
}

// exp(x) / 2, which is finite for a little longer than exp(x).
float half_exp(float x) {
  const float root = exp(0.5 * x);
  precise const float result = (0.5 * root) * root;
  return result;
}

float hyperbolic_sine(float x) {
  return abs(x) > 20.0 ? sign(x) * half_exp(abs(x)) : 0.5 * (exp_minus_one(x) - exp_minus_one(-x));
}

float log_one_plus(float x) { return abs(x) < 0.02 ? x * (1.0 - x * (1.0 / 2 - x / 3)) : logarithm(1.0 + x); }

float softplus(float x) { return max(x, 0.0) + log_one_plus(exp(-abs(x))); }

// x * tanh(softplus(x)), with one power.
float mish(float x) {
  const float power = exp(min(x, 20.0)), above = power * (power + 2.0);
  return x * (above / (above + 2.0));
}

// By a minimax fit of the logarithm of the normal distribution's tail, which leaves an error under 2e-7.
float gelu(float x) {
  const float t = min(abs(x), 8.0);
  const float upper = 0.00786967682 + t * (-0.000705631073 + t * 0.000025918281);
  const float tail = exp2(-1.0 + t * (-1.15112591 + t * (-0.459013202 + t * (-0.0530842992 + t * upper))));
  return (x < 0.0 ? 0.0 : x) - t * tail;
}

float area_sine(float x) {
  const float size = abs(x), square = x * x;
  return sign(x) * (size > 1e8 ? log(size) + 0.69314718 : log_one_plus(size + square / (1.0 + sqrt(1.0 + square))));
}

float area_cosine(float x) {
  return x > 1e8 ? log(x) + 0.69314718 : logarithm(x + square_root(x - 1.0) * sqrt(x + 1.0));
}

// The angle of the point (x, y). It is brought within pi/8 of zero, where the Taylor series is short.
float arc_tangent(float y, float x) {
  const bool steep = abs(y) > abs(x);
  const float ratio = steep ? abs(x / y) : abs(y / x);
  const float t = ratio > 0.41421356 ? (ratio - 1.0) / (ratio + 1.0) : ratio;
  float series = 0.0;
  [[unroll]] for (int term = 0; term < 8; term++)
    series = 1.0 / (15 - 2 * term) - t * t * series;
  float angle = t * series + (ratio > 0.41421356 ? 0.78539816 : 0.0);
  if (steep) angle = 1.57079633 - angle;
  if (x < 0.0) angle = 3.14159265 - angle;
  return y < 0.0 ? -angle : angle;
}

// Its Taylor series near zero. Elsewhere, a minimax fit of the complement's logarithm, which is good to 1e-7.
float error_function(float x) {
  const float square = x * x, t = min(abs(x), 4.0);
  const float near = x * (1.12837917 + square * (-0.37612639 + square * (0.11283792 - square * 0.02686617)));
  const float upper = -0.0294526694 + t * (0.00230239073 + t * (0.000461501894 - t * 0.000100208635));
  const float far = 1.0 - exp2(-t * (1.62791373 + t * (0.918328628 + t * (0.148963745 + t * upper))));
  return mix(near, mix(far, -far, x < 0.0), square >= 0.0625);
}

// Payne and Hanek's reduction: the mantissa times those bits of 1 / (2 pi) that reach the fraction of a turn.
float reduce_large_angle(float x) {
  const uint TURN[7] = {0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u};
  const uint exponent = bitfieldExtract(floatBitsToUint(x), 23, 8),
             mantissa = floatBitsToUint(x) & 0x7fffffu | 0x800000u;
  if (exponent == 255) return NOT_A_NUMBER;
  const uint word = (exponent - 118) / 32, shift = (exponent - 118) % 32;
  uvec3 words = uvec3(0);
  EACH_LANE(5) if (lane == word) words = uvec3(TURN[lane], TURN[lane + 1], TURN[lane + 2]);
  const uvec2 bits = words.xy << shift | words.yz >> 1 >> (31 - shift);
  uint carry, dropped;
  umulExtended(mantissa, bits.y, carry, dropped);
  return sign(x) * float(int(mantissa * bits.x + carry)) * 1.46291808e-9;
}

// Brings an angle into -pi..pi, where sin() and cos() are specified. 2 pi is split so that the first product is exact.
float reduce_angle(float x) {
  if (abs(x) > 8192.0) return reduce_large_angle(x);
  const float turns = roundEven(x * 0.159154943);
  precise const float angle = (x - turns * 6.28125) - turns * 0.00193530717958648;
  return angle;
}

// pow() goes through a logarithm, so even 3 to the power of 3 is not whole. Products and a root are exact where they
// can be.
float positive_power(float base, float exponent) {
  if (exponent == 0.5) return square_root(base);
  if (exponent != floor(exponent) || abs(exponent) > 128.0) return pow(base, exponent);
  float result = 1.0;
  for (uint bits = uint(abs(exponent)); bits != 0; bits /= 2, base *= base) {
    if (bits % 2 != 0) result *= base;
  }
  return exponent < 0.0 ? divide(1.0, result) : result;
}

float power(float base, float exponent) {
  if (exponent == 2.0) return base * base;
  if (exponent == 0.0 || base == 1.0) return 1.0;
  const float size = abs(base);
  if (is_nan(base) || is_nan(exponent)) return NOT_A_NUMBER;
  if (base < 0.0 && size != INFINITE && exponent != floor(exponent)) return NOT_A_NUMBER;
  const bool is_limit = size == 0.0 || size == INFINITE || abs(exponent) == INFINITE;
  const float limit = (size > 1.0) == (exponent > 0.0) ? INFINITE : 0.0;
  const float magnitude = size == 1.0 ? 1.0 : is_limit ? limit : positive_power(size, exponent);
  const bool is_odd = abs(exponent) != INFINITE && fract(0.5 * exponent) == 0.5;
  return is_odd && floatBitsToInt(base) < 0 ? -magnitude : magnitude;
}

// Long division of the mantissas, 8 bits at a time, since a float cannot hold a large quotient.
float truncated_remainder(float a, float b) {
  const uvec2 bits = floatBitsToUint(vec2(a, b)) & 0x7fffffffu;
  if (bits.x >= 0x7f800000u || bits.y > 0x7f800000u || bits.y == 0) return NOT_A_NUMBER;
  if (bits.x < bits.y) return a;
  const uvec2 exponents = max(bits >> 23, 1), mantissas = bits - (exponents - 1 << 23);
  uint remainder = mantissas.x % mantissas.y;
  for (int left = int(exponents.x - exponents.y); left > 0; left -= 8) {
    remainder = (remainder << min(left, 8)) % mantissas.y;
  }
  precise const float size = float(remainder) / 8388608.0 * uintBitsToFloat(exponents.y << 23);
  return a < 0.0 ? -size : size;
}

// A truncated remainder has the sign of `a`, any other that of `b`.
float modulo(float a, float b, bool truncated) {
  const float remainder = truncated_remainder(a, b);
  return !truncated && remainder != 0.0 && (remainder < 0.0) != (b < 0.0) ? remainder + b : remainder;
}

// The lowest integer divided by -1 wraps around.
#define WHOLE_DIVISION(Type)                                                                                   \
  Type divide(Type a, Type b) { return b < Type(0) && b == Type(-1) ? -a : a / b; }                            \
  Type modulo(Type a, Type b, bool truncated) {                                                                \
    const Type remainder = a - divide(a, b) * b;                                                               \
    return !truncated && remainder != 0 && (remainder < Type(0)) != (b < Type(0)) ? remainder + b : remainder; \
  }

WHOLE_DIVISION(int)
WHOLE_DIVISION(uint)
#if HAS_INT64
WHOLE_DIVISION(int64_t)
WHOLE_DIVISION(uint64_t)
#endif
