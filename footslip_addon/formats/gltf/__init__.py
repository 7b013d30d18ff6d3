"""glTF 2.0, as .gltf, .glb and .vrm files."""
