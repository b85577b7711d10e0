// Turns the samples that a chain gives into a caller's picture. A workgroup covers a tile of TILE_WIDTH x TILE_HEIGHT,
// in upright bands of one pixel an invocation. It loads all the bands before it stores any.

#include "texels.glsl"

#if ACCESS == BY_STORAGE_IMAGE
layout(set = 0, binding = 1) uniform writeonly image2D picture;

void write_texel(ivec2 at, vec4 pixel) {
  // Vulkan does not promise that a store rounds to nearest.
  if (TEXEL == UNORM8 || TEXEL == UNORM10 || TEXEL == UNORM16 || TEXEL == SNORM16) {
    const vec4 white = TEXEL == UNORM10 ? UNORM10_WHITE
                                        : vec4(TEXEL == UNORM8    ? 255
                                               : TEXEL == UNORM16 ? 65535
                                                                  : 32767);
    pixel = round(clamp(pixel, TEXEL == SNORM16 ? -1 : 0, 1) * white) * (1 / white);
  }
  if (TEXEL == HALF) pixel = quad_of(as_stored_halves(from_quads(pixel, pixel)), 0);
#if TEXEL_CHANNELS == 3
  pixel.rgb = unpack_light(pack_light(pixel.rgb));
#endif
  imageStore(picture, at + ivec2(origin_x, origin_y), pixel);
}
#else
void write_texel(ivec2 at, vec4 pixel) {
  const uint index = uint(at.y) * row_texels + at.x;
#if TEXEL_CHANNELS == 3
  Uint32sOut(texels).at[index] = pack_light(pixel.rgb);
#elif BY_CHANNELS
  EACH_LANE(TEXEL_CHANNELS) {
    const uint bits = to_bits(pixel[lane], TEXEL), place = index * TEXEL_CHANNELS + lane;
    if (TEXEL == UNORM8) Uint8sOut(texels).at[place] = uint8_t(bits);
    if (TEXEL == UNORM16 || TEXEL == SNORM16 || TEXEL == HALF) Uint16sOut(texels).at[place] = uint16_t(bits);
    if (TEXEL == SINGLE) Uint32sOut(texels).at[place] = bits;
  }
#else
  if (TEXEL == SINGLE) {
    QuadsOut(texels).at[index] = pixel;
  } else if (TEXEL == HALF) {
    HalfWordsOut(texels).at[index] = uvec2(to_halves(pixel.rg), to_halves(pixel.ba));
  } else if (TEXEL == UNORM8) {
    Uint32sOut(texels).at[index] = packUnorm4x8(reordered(pixel));
  } else {
    const uvec4 fields = uvec4(clamp(reordered(pixel), 0, 1) * UNORM10_WHITE + 0.5) << UNORM10_SHIFTS;
    Uint32sOut(texels).at[index] = fields.x | fields.y | fields.z | fields.w;
  }
#endif
}
#endif

const int BAND_WIDTH = THREADS / TILE_HEIGHT, BANDS = TILE_WIDTH / BAND_WIDTH;

float source_alpha(int x, int y) { return load_number(alphas, uint(y) * alpha_width + x, ALPHA_SAMPLE); }

// As ONNX's linear Resize gives it, which is how an ImagePipeline takes alpha around a model.
float alpha_at(ivec2 at) {
  if (RESIZES_ALPHA == 0) return source_alpha(at.x, at.y);
  const ivec2 last = ivec2(alpha_width, alpha_height) - 1;
  const vec2 place = clamp((vec2(at) + 0.5) * vec2(alpha_step_x, alpha_step_y) - 0.5, vec2(0), vec2(last));
  const ivec2 low = ivec2(place), high = min(low + 1, last);
  const vec2 share = place - vec2(low);
  return mix(mix(source_alpha(low.x, low.y), source_alpha(high.x, low.y), share.x),
             mix(source_alpha(low.x, high.y), source_alpha(high.x, high.y), share.x), share.y);
}

vec4 source_pixel(ivec2 at) {
  const uint first = (uint(at.y) * width + at.x) * CHANNELS;
  vec4 pixel = vec4(0, 0, 0, 1);
  EACH_LANE(CHANNELS) pixel[lane] = load_number(samples, first + lane, SAMPLE);
  if (CHANNELS <= 2) pixel = vec4(pixel.rrr, CHANNELS == 2 ? pixel.g : 1);
  if (ALPHA_APART != 0) pixel.a = alpha_at(at);
  return pixel;
}

vec4 load_pixel(ivec2 at) {
#if RESAMPLES
  vec4 pixel = resampled(at, ivec2(content_width, content_height), ivec2(picture_width, picture_height));
#else
  vec4 pixel = source_pixel(at);
#endif
  if (OPAQUE != 0) pixel.a = 1;
  return converted(pixel);
}

void compute(uint workgroup) {
  const uint thread = gl_LocalInvocationID.x, across = (picture_width + TILE_WIDTH - 1) / TILE_WIDTH;
  const int x = int(workgroup % across * TILE_WIDTH + thread % BAND_WIDTH);
  const int y = int(workgroup / across * TILE_HEIGHT + thread / BAND_WIDTH);
  if (y >= picture_height) return;
  vec4 pixels[BANDS];
  LONG_LOOP for (int band = 0; band < BANDS; band++) {
    pixels[band] = load_pixel(ivec2(min(x + band * BAND_WIDTH, picture_width - 1), y));
  }
  LONG_LOOP for (int band = 0; band < BANDS; band++) {
    if (x + band * BAND_WIDTH < picture_width) write_texel(ivec2(x + band * BAND_WIDTH, y), pixels[band]);
  }
}
