// The shaders of both programs. `build` defines MODEL, which is 3 or 5, and VARIANT.

float4 constants[8];

struct Surface {
    float2 uv : TEXCOORD0;
    float3 normal : TEXCOORD1;
};

#if MODEL == 3
#define POSITION_OUT POSITION
#define COLOUR_OUT COLOR
sampler2D picture;
float4 texel(float2 uv) { return tex2D(picture, uv); }
#else
#define POSITION_OUT SV_Position
#define COLOUR_OUT SV_Target
Texture2D picture;
SamplerState filter;
float4 texel(float2 uv) { return picture.Sample(filter, uv); }
#endif

struct Vertex {
    Surface surface;
    float4 position : POSITION_OUT;
};

Vertex transform(float3 position : POSITION, float2 uv : TEXCOORD0) {
    Vertex result;
    result.position = float4(position * (0.9 - 0.1 * VARIANT) + constants[VARIANT].xyz * 0.01, 1);
    result.surface.uv = uv * (VARIANT + 1);
    result.surface.normal = position + constants[1].xyz;
    return result;
}

float4 shade(Surface surface) : COLOUR_OUT {
    float4 colour = texel(surface.uv) * (0.4 + 0.1 * VARIANT);
    [unroll] for (int light = 0; light <= VARIANT; light++) {
        float3 direction = normalize(constants[light].xyz - surface.normal * 0.5);
        float strength = saturate(dot(direction, normalize(surface.normal)));
        colour.rgb += 0.2 * strength * constants[light + 4].rgb * texel(surface.uv + colour.xy).rgb;
    }
#if VARIANT == 3
    clip(colour.r - 0.2);
#endif
    return colour;
}

#if MODEL == 5
[maxvertexcount(3)]
void rotate(triangle Vertex corners[3], inout TriangleStream<Vertex> output) {
    output.Append(corners[2]);
    output.Append(corners[0]);
    output.Append(corners[1]);
}

RWTexture2D<float4> canvas;

[numthreads(8, 8, 1)]
void fill(uint3 id : SV_DispatchThreadID) {
    float4 colour = constants[VARIANT];
    for (int round = 0; round < VARIANT + 2; round++)
        colour = frac(colour * 1.25 + id.xyxy * 0.125);
    canvas[id.xy] = colour;
}
#endif
