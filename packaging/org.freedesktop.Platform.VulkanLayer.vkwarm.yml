# A Flatpak extension that puts vkwarm in every app of one runtime. See docs/studios/packaging.md.
# scripts/package writes a copy beside the tarball, with the tarball's name filled in.
id: org.freedesktop.Platform.VulkanLayer.vkwarm
branch: '25.08'
runtime: org.freedesktop.Platform
runtime-version: '25.08'
sdk: org.freedesktop.Sdk
build-extension: true
appstream-compose: false
build-options:
  prefix: /usr/lib/extensions/vulkan/vkwarm
modules:
  - name: vkwarm
    buildsystem: simple
    # No layer manifest is installed: `vkwarm run` writes one for the program that it starts.
    build-commands:
      - cp -a bin lib share "$FLATPAK_DEST"
    sources:
      - type: archive
        path: '@TARBALL@'
