// The grains. Each is a square that faces the viewer, on which a sphere is painted with its true
// depth. Under a parallel projection that is exact.

const SPHERE_VERTEX = `
  attribute vec3 center;
  attribute float radius;
  attribute vec4 tint;
  uniform vec4 cut;
  varying vec2 offset;
  varying vec3 paint;
  varying float bulge;
  void main() {
    offset = position.xy;
    paint = tint.rgb;
    bulge = 0.5 * radius * projectionMatrix[2][2];
    // A grain is kept or cut away whole, by its centre.
    float size = dot(cut, vec4(center, 1.0)) < 0.0 ? 0.0 : radius;
    vec4 seen = modelViewMatrix * vec4(center, 1.0);
    gl_Position = projectionMatrix * (seen + vec4(size * offset, 0.0, 0.0));
  }`;

// The light is that of `colors.rs`, with a darker rim in place of the shadows between grains.
const SPHERE_FRAGMENT = `
  varying vec2 offset;
  varying vec3 paint;
  varying float bulge;
  void main() {
    float rest = 1.0 - dot(offset, offset);
    if (rest < 0.0) discard;
    vec3 normal = vec3(offset, sqrt(rest));
    float light = 0.38 + 0.28 * normal.z + 0.43 * max(dot(normal, vec3(-0.38, 0.6, 0.704)), 0.0);
    float gleam = pow(max(dot(normal, vec3(-0.206, 0.325, 0.923)), 0.0), 32.0);
    gl_FragColor = vec4(paint * light + 0.23 * gleam, 1.0);
    // Set back a little, so that one that presses on a wall does not show through it.
    gl_FragDepth = gl_FragCoord.z + bulge * (normal.z - 0.5);
  }`;

class Grains {
  constructor() {
    const most = Math.max(1, ...description.grains.map((frame) => frame.centers.count));
    const square = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]);
    const each = (Type, size) =>
      new THREE.InstancedBufferAttribute(new Type(size * most), size, Type === Uint8Array);
    const geometry = new THREE.InstancedBufferGeometry()
      .setIndex([0, 1, 2, 0, 2, 3])
      .setAttribute("position", new THREE.BufferAttribute(square, 3))
      .setAttribute("center", each(Float32Array, 3))
      .setAttribute("radius", each(Float32Array, 1))
      .setAttribute("tint", each(Uint8Array, 4));
    const material = new THREE.ShaderMaterial({
      vertexShader: SPHERE_VERTEX,
      fragmentShader: SPHERE_FRAGMENT,
      uniforms: { cut: { value: [0, 0, 0, 1] } },
    });
    this.mesh = new THREE.Mesh(geometry, material);
    this.mesh.frustumCulled = false;
  }

  /** `coloring` is a key of `description.colorings`, "grey" or "hidden". */
  show(frame, coloring) {
    const arrays = description.grains[frame];
    const { geometry } = this.mesh;
    const fill = (name, values) => {
      geometry.attributes[name].array.set(values);
      geometry.attributes[name].needsUpdate = true;
    };
    const diameters = magnitudes(arrays.size);
    const radius = (byte) => 0.5 * diameters[byte] * arrays.enlarged * unitsPerMetre;
    fill("center", unpackPoints(arrays.centers));
    fill("radius", Float32Array.from(unpackBytes(arrays.size), radius));
    const legend = arrays[coloring] ? description.colorings[coloring] : { kinds: [] };
    fill("tint", unpackColors(arrays[coloring] ?? arrays.size, legend));
    geometry.instanceCount = arrays.centers.count;
    this.mesh.visible = coloring !== "hidden" && arrays.centers.count > 0;
  }

  /** Keeps those on the side of `plane` to which its normal points. */
  cut(plane) {
    this.mesh.material.uniforms.cut.value = [...plane.normal, plane.constant];
  }
}

