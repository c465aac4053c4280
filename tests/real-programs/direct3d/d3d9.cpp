// Draws with Direct3D 9's fixed functions, and with shaders under blending and the alpha test.

#include <cstring>
#include <d3d9.h>

#include "scene.h"

#include "d3d9_shaders.h"

class Scene {
    Com<IDirect3D9> direct3d{Direct3DCreate9(D3D_SDK_VERSION)};
    Com<IDirect3DDevice9> device;
    Com<IDirect3DSurface9> target, staging;
    std::vector<Com<IDirect3DVertexShader9>> vertex_shaders;
    std::vector<Com<IDirect3DPixelShader9>> pixel_shaders;

    void create_device() {
        D3DPRESENT_PARAMETERS parameters{};
        parameters.BackBufferWidth = parameters.BackBufferHeight = TARGET_SIZE;
        parameters.BackBufferFormat = D3DFMT_A8R8G8B8;
        parameters.SwapEffect = D3DSWAPEFFECT_DISCARD;
        parameters.Windowed = parameters.EnableAutoDepthStencil = TRUE;
        parameters.AutoDepthStencilFormat = D3DFMT_D24S8;
        // DXVK needs no window until something is presented.
        CHECK(direct3d->CreateDevice(D3DADAPTER_DEFAULT, D3DDEVTYPE_HAL, nullptr, D3DCREATE_HARDWARE_VERTEXPROCESSING,
                                     &parameters, &device));
    }

    void bind_texture() {
        Com<IDirect3DTexture9> texture;
        D3DLOCKED_RECT rows;
        CHECK(device->CreateTexture(TEXTURE_SIZE, TEXTURE_SIZE, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture,
                                    nullptr));
        CHECK(texture->LockRect(0, &rows, nullptr, 0));
        for (unsigned y = 0; y < TEXTURE_SIZE; y++)
            memcpy(static_cast<char *>(rows.pBits) + y * rows.Pitch, &TEXELS[y * TEXTURE_SIZE], TEXTURE_SIZE * 4);
        CHECK(texture->UnlockRect(0));
        CHECK(device->SetTexture(0, texture));
    }

    // Each draw is read back alone, so that none hides another.
    void draw_triangle(Digest &digest) {
        CHECK(device->Clear(0, nullptr, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0));
        CHECK(device->BeginScene());
        CHECK(device->DrawPrimitiveUP(D3DPT_TRIANGLELIST, 1, TRIANGLE, sizeof(Vertex)));
        CHECK(device->EndScene());
        D3DLOCKED_RECT rows;
        CHECK(device->GetRenderTargetData(target, staging));
        CHECK(staging->LockRect(&rows, nullptr, D3DLOCK_READONLY));
        digest.add(rows.pBits, rows.Pitch);
        CHECK(staging->UnlockRect());
    }

  public:
    Scene() {
        create_device();
        for (auto &code : VERTEX_SHADERS)
            CHECK(device->CreateVertexShader(reinterpret_cast<const DWORD *>(code.data()),
                                             &vertex_shaders.emplace_back()));
        for (auto &code : PIXEL_SHADERS)
            CHECK(device->CreatePixelShader(reinterpret_cast<const DWORD *>(code.data()),
                                            &pixel_shaders.emplace_back()));
        CHECK(device->GetRenderTarget(0, &target));
        CHECK(device->CreateOffscreenPlainSurface(TARGET_SIZE, TARGET_SIZE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM,
                                                  &staging, nullptr));
        bind_texture();
        device->SetFVF(D3DFVF_XYZ | D3DFVF_TEX1);
        device->SetVertexShaderConstantF(0, CONSTANTS.data(), CONSTANTS.size() / 4);
        device->SetPixelShaderConstantF(0, CONSTANTS.data(), CONSTANTS.size() / 4);
        device->SetRenderState(D3DRS_SRCBLEND, D3DBLEND_SRCALPHA);
        device->SetRenderState(D3DRS_DESTBLEND, D3DBLEND_INVSRCALPHA);
        device->SetRenderState(D3DRS_ALPHAFUNC, D3DCMP_GREATER);
    }

    void draw(Digest &digest) {
        device->SetVertexShader(nullptr);
        device->SetPixelShader(nullptr);
        for (bool is_lit : {true, false}) {
            device->SetRenderState(D3DRS_LIGHTING, is_lit);
            device->SetRenderState(D3DRS_FOGENABLE, is_lit);
            draw_triangle(digest);
        }
        for (bool blends : {true, false}) {
            device->SetRenderState(D3DRS_ALPHABLENDENABLE, blends);
            for (size_t i = 0; i < pixel_shaders.size(); i++) {
                device->SetRenderState(D3DRS_ALPHATESTENABLE, blends && i % 2);
                device->SetVertexShader(vertex_shaders[(i + blends) % vertex_shaders.size()]);
                device->SetPixelShader(pixel_shaders[i]);
                draw_triangle(digest);
            }
        }
    }
};

int main() { return play(Scene()); }
