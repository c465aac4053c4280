// Draws with Direct3D 11 into targets of three kinds, with a geometry shader too, and computes.

#include <d3d11.h>

#include "scene.h"

#include "d3d11_shaders.h"

constexpr DXGI_FORMAT RGBA8 = DXGI_FORMAT_R8G8B8A8_UNORM;

// A render target, and the state that goes with it.
struct Pass {
    Com<ID3D11Texture2D> texture;
    Com<ID3D11RenderTargetView> view;
    Com<ID3D11DepthStencilView> depth;
    Com<ID3D11BlendState> blend;
};

class Scene {
    Com<ID3D11Device> device;
    Com<ID3D11DeviceContext> context;
    std::vector<Com<ID3D11VertexShader>> vertex_shaders;
    std::vector<Com<ID3D11GeometryShader>> geometry_shaders;
    std::vector<Com<ID3D11PixelShader>> pixel_shaders;
    std::vector<Com<ID3D11ComputeShader>> compute_shaders;
    std::vector<Pass> passes;
    Com<ID3D11Texture2D> canvas, resolved, staging;

    Com<ID3D11Buffer> buffer(const void *bytes, UINT size, UINT binding) {
        D3D11_BUFFER_DESC description{.ByteWidth = size, .BindFlags = binding};
        D3D11_SUBRESOURCE_DATA data{.pSysMem = bytes};
        Com<ID3D11Buffer> result;
        CHECK(device->CreateBuffer(&description, &data, &result));
        return result;
    }

    // One that is bound nowhere is for the CPU to read.
    Com<ID3D11Texture2D> texture(DXGI_FORMAT format, UINT binding, UINT samples = 1, UINT size = TARGET_SIZE) {
        D3D11_TEXTURE2D_DESC description{size, size, 1, 1, format, {samples, 0}, D3D11_USAGE_DEFAULT, binding};
        if (!binding) {
            description.Usage = D3D11_USAGE_STAGING;
            description.CPUAccessFlags = D3D11_CPU_ACCESS_READ;
        }
        Com<ID3D11Texture2D> result;
        CHECK(device->CreateTexture2D(&description, nullptr, &result));
        return result;
    }

    void create_shaders() {
        for (auto &code : VERTEX_SHADERS)
            CHECK(device->CreateVertexShader(code.data(), code.size() * 4, nullptr, &vertex_shaders.emplace_back()));
        for (auto &code : GEOMETRY_SHADERS)
            CHECK(device->CreateGeometryShader(code.data(), code.size() * 4, nullptr, &geometry_shaders.emplace_back()));
        for (auto &code : PIXEL_SHADERS)
            CHECK(device->CreatePixelShader(code.data(), code.size() * 4, nullptr, &pixel_shaders.emplace_back()));
        for (auto &code : COMPUTE_SHADERS)
            CHECK(device->CreateComputeShader(code.data(), code.size() * 4, nullptr, &compute_shaders.emplace_back()));
    }

    Pass &add_pass(DXGI_FORMAT format, UINT samples) {
        Pass &pass = passes.emplace_back();
        pass.texture = texture(format, D3D11_BIND_RENDER_TARGET, samples);
        CHECK(device->CreateRenderTargetView(pass.texture, nullptr, &pass.view));
        return pass;
    }

    void create_passes() {
        D3D11_BLEND_DESC over{};
        over.RenderTarget[0] = {.BlendEnable = TRUE,
                                .SrcBlend = D3D11_BLEND_SRC_ALPHA,
                                .DestBlend = D3D11_BLEND_INV_SRC_ALPHA,
                                .BlendOp = D3D11_BLEND_OP_ADD,
                                .SrcBlendAlpha = D3D11_BLEND_ONE,
                                .DestBlendAlpha = D3D11_BLEND_ZERO,
                                .BlendOpAlpha = D3D11_BLEND_OP_ADD,
                                .RenderTargetWriteMask = D3D11_COLOR_WRITE_ENABLE_ALL};
        CHECK(device->CreateBlendState(&over, &add_pass(RGBA8, 1).blend));
        auto depth = texture(DXGI_FORMAT_D32_FLOAT, D3D11_BIND_DEPTH_STENCIL);
        CHECK(device->CreateDepthStencilView(depth, nullptr, &add_pass(DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 1).depth));
        add_pass(RGBA8, 4);
    }

    void bind_geometry() {
        D3D11_INPUT_ELEMENT_DESC elements[] = {{"POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, 0},
                                               {"TEXCOORD", 0, DXGI_FORMAT_R32G32_FLOAT, 0, sizeof(Vertex::position)}};
        Com<ID3D11InputLayout> layout;
        CHECK(device->CreateInputLayout(elements, 2, VERTEX_SHADERS[0].data(), VERTEX_SHADERS[0].size() * 4, &layout));
        context->IASetInputLayout(layout);
        auto vertices = buffer(TRIANGLE, sizeof TRIANGLE, D3D11_BIND_VERTEX_BUFFER);
        UINT stride = sizeof(Vertex), offset = 0;
        context->IASetVertexBuffers(0, 1, &vertices, &stride, &offset);
        context->IASetPrimitiveTopology(D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
        D3D11_VIEWPORT viewport{0, 0, TARGET_SIZE, TARGET_SIZE, 0, 1};
        context->RSSetViewports(1, &viewport);
    }

    void bind_resources() {
        auto constants = buffer(CONSTANTS.data(), sizeof CONSTANTS, D3D11_BIND_CONSTANT_BUFFER);
        context->VSSetConstantBuffers(0, 1, &constants);
        context->PSSetConstantBuffers(0, 1, &constants);
        context->CSSetConstantBuffers(0, 1, &constants);

        auto picture = texture(RGBA8, D3D11_BIND_SHADER_RESOURCE, 1, TEXTURE_SIZE);
        context->UpdateSubresource(picture, 0, nullptr, TEXELS.data(), TEXTURE_SIZE * 4, 0);
        Com<ID3D11ShaderResourceView> picture_view;
        CHECK(device->CreateShaderResourceView(picture, nullptr, &picture_view));
        context->PSSetShaderResources(0, 1, &picture_view);

        canvas = texture(RGBA8, D3D11_BIND_UNORDERED_ACCESS);
        Com<ID3D11UnorderedAccessView> canvas_view;
        CHECK(device->CreateUnorderedAccessView(canvas, nullptr, &canvas_view));
        context->CSSetUnorderedAccessViews(0, 1, &canvas_view, nullptr);
    }

    void read_back(ID3D11Texture2D *source, Digest &digest) {
        D3D11_TEXTURE2D_DESC description;
        source->GetDesc(&description);
        if (description.SampleDesc.Count > 1) {
            context->ResolveSubresource(resolved, 0, source, 0, RGBA8);
            source = resolved;
        }
        D3D11_MAPPED_SUBRESOURCE rows;
        context->CopyResource(staging, source);
        CHECK(context->Map(staging, 0, D3D11_MAP_READ, 0, &rows));
        digest.add(rows.pData, rows.RowPitch);
        context->Unmap(staging, 0);
    }

    // Each draw is read back alone, so that none hides another.
    void draw_triangle(Pass &pass, Digest &digest) {
        const float transparent[4] = {};
        context->ClearRenderTargetView(pass.view, transparent);
        if (pass.depth)
            context->ClearDepthStencilView(pass.depth, D3D11_CLEAR_DEPTH, 1, 0);
        context->OMSetRenderTargets(1, &pass.view, pass.depth);
        context->OMSetBlendState(pass.blend, nullptr, ~0u);
        context->Draw(3, 0);
        read_back(pass.texture, digest);
    }

  public:
    Scene() {
        D3D_FEATURE_LEVEL level = D3D_FEATURE_LEVEL_11_0;
        CHECK(D3D11CreateDevice(nullptr, D3D_DRIVER_TYPE_HARDWARE, nullptr, 0, &level, 1, D3D11_SDK_VERSION, &device,
                                nullptr, &context));
        create_shaders();
        create_passes();
        bind_geometry();
        bind_resources();
        resolved = texture(RGBA8, D3D11_BIND_RENDER_TARGET);
        staging = texture(RGBA8, 0);
    }

    void draw(Digest &digest) {
        for (size_t pass = 0; pass < passes.size(); pass++) {
            for (size_t i = 0; i < pixel_shaders.size(); i++) {
                context->VSSetShader(vertex_shaders[(i + pass) % vertex_shaders.size()], nullptr, 0);
                context->GSSetShader(i == pass ? geometry_shaders[0] : nullptr, nullptr, 0);
                context->PSSetShader(pixel_shaders[i], nullptr, 0);
                draw_triangle(passes[pass], digest);
            }
        }
        for (auto &shader : compute_shaders) {
            context->CSSetShader(shader, nullptr, 0);
            context->Dispatch(TARGET_SIZE / 8, TARGET_SIZE / 8, 1);
            read_back(canvas, digest);
        }
    }
};

int main() { return play(Scene()); }
