// The grains. A convex one is its triangles. A sphere is a square that faces the viewer, on which
// it is painted with its true depth. Under a parallel projection that is exact.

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

const SOLID_VERTEX = `
  attribute vec3 center;
  attribute float radius;
  attribute vec4 tint;
  attribute vec4 rotation;
  uniform vec4 cut;
  varying vec3 paint;
  varying vec3 seen;
  void main() {
    vec4 turn = normalize(rotation * 255.0 - 127.0);
    vec3 arm = position + 2.0 * cross(turn.xyz, cross(turn.xyz, position) + turn.w * position);
    float size = dot(cut, vec4(center, 1.0)) < 0.0 ? 0.0 : radius;
    paint = tint.rgb;
    seen = (modelViewMatrix * vec4(center + size * arm, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(seen - vec3(0.0, 0.0, 0.1 * size), 1.0);
  }`;

const SOLID_FRAGMENT = `
  varying vec3 paint;
  varying vec3 seen;
  void main() {
    vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
    float light = 0.38 + 0.28 * normal.z + 0.43 * max(dot(normal, vec3(-0.38, 0.6, 0.704)), 0.0);
    gl_FragColor = vec4(paint * light, 1.0);
  }`;

/** Room for the grains of one shape in any frame. `corners` are those of its triangles. */
function grainsOfShape(corners, vertexShader, fragmentShader, uniforms) {
  const most = Math.max(1, ...description.grains.map((frame) => frame.centers.count));
  const each = (Type, size) =>
    new THREE.InstancedBufferAttribute(new Type(size * most), size, Type === Uint8Array);
  const geometry = new THREE.InstancedBufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(corners, 3))
    .setAttribute("center", each(Float32Array, 3))
    .setAttribute("radius", each(Float32Array, 1))
    .setAttribute("tint", each(Uint8Array, 4))
    .setAttribute("rotation", each(Uint8Array, 4));
  const side = THREE.DoubleSide;
  const material = new THREE.ShaderMaterial({ vertexShader, fragmentShader, uniforms, side });
  return Object.assign(new THREE.Mesh(geometry, material), { frustumCulled: false });
}

class Grains {
  constructor() {
    const square = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, -1, 0, 1, 1, 0, -1, 1, 0]);
    this.uniforms = { cut: { value: [0, 0, 0, 1] } };
    // By the byte that stands for their shape.
    this.meshes = new Map([[0, grainsOfShape(square, SPHERE_VERTEX, SPHERE_FRAGMENT, this.uniforms)]]);
    for (const [shape, corners] of Object.entries(description.solids)) {
      const mesh = grainsOfShape(unpackFloats(corners), SOLID_VERTEX, SOLID_FRAGMENT, this.uniforms);
      this.meshes.set(Number(shape), mesh);
    }
    this.group = new THREE.Group().add(...this.meshes.values());
  }

  /** `coloring` is a key of `description.colorings`, "grey" or "hidden". */
  show(frame, coloring) {
    const arrays = description.grains[frame];
    const diameters = magnitudes(arrays.size);
    const radius = (byte) => 0.5 * diameters[byte] * arrays.enlarged * unitsPerMetre;
    const legend = arrays[coloring] ? description.colorings[coloring] : { kinds: [] };
    const values = {
      center: unpackPoints(arrays.centers),
      radius: Float32Array.from(unpackBytes(arrays.size), radius),
      tint: unpackColors(arrays[coloring] ?? arrays.size, legend),
      ...(arrays.rotations && { rotation: unpackBytes(arrays.rotations) }),
    };
    const shapes = arrays.shapes && unpackBytes(arrays.shapes);
    for (const [shape, mesh] of this.meshes) {
      for (const [name, all] of Object.entries(values)) {
        const attribute = mesh.geometry.attributes[name];
        const isOwn = (_, n) => shapes[Math.floor(n / attribute.itemSize)] === shape;
        const own = shapes ? all.filter(isOwn) : all;
        attribute.array.set(own);
        attribute.needsUpdate = true;
        mesh.geometry.instanceCount = own.length / attribute.itemSize;
      }
      mesh.visible = coloring !== "hidden" && mesh.geometry.instanceCount > 0;
    }
  }

  /** Keeps those on the side of `plane` to which its normal points. */
  cut(plane) {
    this.uniforms.cut.value = [...plane.normal, plane.constant];
  }
}

