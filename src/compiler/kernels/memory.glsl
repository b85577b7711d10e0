// Parameters, and tensors in memory. An address is a uvec2, so that no shader needs 64-bit integers.

// A compiler moves loads from read-only memory across barriers, which undoes a kernel's own order of early loads.
#ifdef KEEPS_ORDER
#define READ_ONLY
#else
#define READ_ONLY restrict readonly
#endif

#if OVERLAPS
#define PUBLISHED coherent
#else
#define PUBLISHED
#endif

#define BUFFERS(In, Out, Type, bytes)                                                                  \
  layout(buffer_reference, buffer_reference_align = bytes, std430) READ_ONLY buffer In { Type at[]; }; \
  layout(buffer_reference, buffer_reference_align = bytes, std430) restrict writeonly buffer Out {     \
    PUBLISHED Type at[];                                                                               \
  }

BUFFERS(WordsIn, WordsOut, uvec4, 16);
BUFFERS(HalfWordsIn, HalfWordsOut, uvec2, 8);
BUFFERS(QuadsIn, QuadsOut, vec4, 16);
BUFFERS(FloatsIn, FloatsOut, float, 4);
BUFFERS(HalvesIn, HalvesOut, float16_t, 2);
BUFFERS(Int8sIn, Int8sOut, int8_t, 1);
BUFFERS(Int16sIn, Int16sOut, int16_t, 2);
BUFFERS(Int32sIn, Int32sOut, int, 4);
BUFFERS(Uint8sIn, Uint8sOut, uint8_t, 1);
BUFFERS(Uint16sIn, Uint16sOut, uint16_t, 2);
BUFFERS(Uint32sIn, Uint32sOut, uint, 4);
#if HAS_INT64
BUFFERS(Int64sIn, Int64sOut, int64_t, 8);
BUFFERS(Uint64sIn, Uint64sOut, uint64_t, 8);
#endif

uvec2 advanced(uvec2 address, uint bytes) {
#if HAS_INT64
  return unpackUint2x32(packUint2x32(address) + bytes);
#else
  uint carry;
  const uint low = uaddCarry(address.x, bytes, carry);
  return uvec2(low, address.y + carry);
#endif
}

layout(push_constant, std430) uniform Parameters { uint pushed[PUSHED_PARAMETERS + 2 * HAS_PARAMETER_TABLE]; };

#if HAS_PARAMETER_TABLE
#define parameter_table Uint32sIn(uvec2(pushed[PUSHED_PARAMETERS], pushed[PUSHED_PARAMETERS + 1]))
#define parameter(index)                                             \
  (index < PUSHED_PARAMETERS ? pushed[min(index, PUSHED_PARAMETERS)] \
                             : parameter_table.at[max(index - PUSHED_PARAMETERS, 0)])
#else
#define parameter(index) pushed[index]
#endif

// Unless a shader may ask for the nearest, a conversion to fp16 may round toward zero, as AMD's do. This rounds before
// it, by a sum whose last bit is worth that of the fp16 number.
#if HAS_FLOAT16 && CAN_ROUND_TO_EVEN
#define nearest_half(x) (x)
#else
float nearest_half(float x) {
  const uint bits = floatBitsToUint(x);
  const float shift = uintBitsToFloat(clamp(bits & 0x7f800000u, 0x38800000u, 0x47800000u) + (13 << 23));
  precise const float size = abs(x) + shift - shift;
  return uintBitsToFloat((size > 65504.0 ? 0x7f800000u : floatBitsToUint(size)) | bits & 0x80000000u);
}

vec2 nearest_half(vec2 pair) { return vec2(nearest_half(pair.x), nearest_half(pair.y)); }
#endif

#if HAS_FLOAT16
uint to_halves(vec2 pair) { return packFloat2x16(f16vec2(nearest_half(pair))); }
vec2 from_halves(uint pair) { return vec2(unpackFloat2x16(pair)); }
#else
uint to_halves(vec2 pair) { return packHalf2x16(nearest_half(pair)); }
vec2 from_halves(uint pair) { return unpackHalf2x16(pair); }
#endif

uvec4 to_halves(float[8] pack) {
  uvec4 halves;
  EACH_LANE(4) halves[lane] = to_halves(vec2(pack[2 * lane], pack[2 * lane + 1]));
  return halves;
}

float[8] from_quads(vec4 low, vec4 high) {
  return float[8](low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w);
}
vec4 quad_of(float[8] pack, int first) { return vec4(pack[first], pack[first + 1], pack[first + 2], pack[first + 3]); }

float[8] from_halves(uvec4 halves) {
  return from_quads(vec4(from_halves(halves.x), from_halves(halves.y)),
                    vec4(from_halves(halves.z), from_halves(halves.w)));
}

// Parameter 0 is never negative. Without it, a compiler would leave out the rounding.
float[8] as_stored_halves(float[8] pack) { return from_halves(to_halves(pack) ^ (pushed[0] >> 31)); }

// With zeros in all but the first lanes.
uvec4 first_lanes(uvec4 halves, int lanes) {
  EACH_LANE(4) halves[lane] &= lanes > 2 * lane + 1 ? 0xffffffffu : lanes > 2 * lane ? 0xffffu : 0u;
  return halves;
}

float[8] load_float16(uvec2 address, uint pack) { return from_halves(WordsIn(address).at[pack]); }
void store_float16(uvec2 address, uint pack, float[8] values) { WordsOut(address).at[pack] = to_halves(values); }

float[8] load_float32(uvec2 address, uint pack) {
  return from_quads(QuadsIn(address).at[2 * pack], QuadsIn(address).at[2 * pack + 1]);
}

void store_float32(uvec2 address, uint pack, float[8] values) {
  QuadsOut(address).at[2 * pack] = quad_of(values, 0);
  QuadsOut(address).at[2 * pack + 1] = quad_of(values, 4);
}

// Set while start_load() runs a load only to have its memory access begin; all else that it computes is thrown away.
bool starting_load = false;
// Set while finish_load() computes a pack of padding, from zeros that were never loaded.
bool is_padding = false;

// The largest magnitude that this invocation has rounded to fp16. main() reports it if it did not fit.
float largest_rounded = 0.0;

float[1] without_infinities(float[1] entry) { return float[1](isinf(entry[0]) ? 0.0 : entry[0]); }

float[8] without_infinities(float[8] pack) {
  EACH_LANE(8) pack[lane] = isinf(pack[lane]) ? 0.0 : pack[lane];
  return pack;
}

void check_range(float[1] entry, int lanes) { largest_rounded = max(largest_rounded, abs(entry[0])); }

void check_range(float[8] pack, int lanes) {
  float largest = 0.0;
  EACH_LANE(8) if (lane < lanes) largest = max(largest, abs(pack[lane]));
  if (!starting_load && !is_padding) largest_rounded = max(largest_rounded, largest);
}
