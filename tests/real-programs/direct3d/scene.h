// What the Direct3D 9 and 11 programs share. Each draws off screen, and knows nothing of vkwarm.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#define CHECK(call) check(call, #call)

inline void check(HRESULT result, const char *call) {
    if (FAILED(result)) {
        fprintf(stderr, "error %08x from %s\n", unsigned(result), call);
        exit(1);
    }
}

// Owns one reference to a COM object. `&` gives the place for a function to store it in.
template <class T> class Com {
    T *object = nullptr;

  public:
    Com() = default;
    explicit Com(T *object) : object(object) {}
    Com(Com &&other) { std::swap(object, other.object); }
    void operator=(Com &&other) { std::swap(object, other.object); }
    ~Com() {
        if (object)
            object->Release();
    }
    T **operator&() { return &object; }
    T *operator->() const { return object; }
    operator T *() const { return object; }
};

using Bytecode = std::vector<uint32_t>;

// The width and height of every render target, and of the texture.
constexpr unsigned TARGET_SIZE = 64, TEXTURE_SIZE = 8;

struct Vertex {
    float position[3], uv[2];
};

constexpr Vertex TRIANGLE[] = {{{-1, -1, 0.5}, {0, 0}}, {{-1, 1, 0.5}, {0, 1}}, {{1, -1, 0.5}, {1, 0}}};

constexpr auto CONSTANTS = [] {
    std::array<float, 32> values{};
    for (unsigned i = 0; i < values.size(); i++)
        values[i] = float(i * 7 % 11) / 11;
    return values;
}();

constexpr auto TEXELS = [] {
    std::array<uint32_t, TEXTURE_SIZE * TEXTURE_SIZE> values{};
    for (uint32_t i = 0; i < values.size(); i++)
        values[i] = 0xff000000 | (i * 2654435761u >> 8);
    return values;
}();

// Sums up the pixels of render targets: their FNV-1a hash, and how many are not zero.
struct Digest {
    uint32_t hash = 2166136261;
    unsigned coloured = 0;

    void add(const void *pixels, size_t pitch) {
        for (unsigned y = 0; y < TARGET_SIZE; y++) {
            auto *row = reinterpret_cast<const uint32_t *>(static_cast<const char *>(pixels) + y * pitch);
            for (unsigned x = 0; x < TARGET_SIZE; x++) {
                hash = (hash ^ row[x]) * 16777619;
                coloured += row[x] != 0;
            }
        }
    }
};

// Draws a frame, prints "drawn", waits for the end of standard input, and draws the frame again.
// DXVK drops the background compiles that are unfinished at exit, so a caller that wants the same
// pipelines from each launch ends the input once they are done. The second frame then uses them.
template <class Scene> int play(Scene scene) {
    Digest digest;
    scene.draw(digest);
    puts("drawn");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    scene.draw(digest);
    printf("{\"pixels\": \"%08x\", \"coloured\": %u}\n", digest.hash, digest.coloured);
    return 0;
}
