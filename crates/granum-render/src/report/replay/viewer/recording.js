// The frames that the page holds. `packing.rs` wrote the arrays that are unpacked here.

const description = JSON.parse(document.getElementById("description").textContent);
const packed = decodeBase64(document.getElementById("packed").textContent);

// The viewer's lengths are hundredths of the scene's diagonal, measured from its middle, so that
// 32-bit floats serve a scene of any size and place.
const DIAGONAL = 100;
const [lowest, highest] = description.bounds.map((corner) => new THREE.Vector3(...corner));
const origin = lowest.clone().lerp(highest, 0.5);
const unitsPerMetre = DIAGONAL / (lowest.distanceTo(highest) || 1);

function decodeBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  return new DataView(bytes.buffer);
}

/** A point in metres, in the viewer's lengths. */
function toScene(point) {
  return point.clone().sub(origin).multiplyScalar(unitsPerMetre);
}

/** Three coordinates for each point, in the viewer's lengths from `from`, a point in metres. */
function unpackPoints({ at, count, low, step }, from = origin) {
  const start = low.map((metres, axis) => metres - from.getComponent(axis));
  return new Float32Array(3 * count).map(
    (_, n) => (start[n % 3] + step[n % 3] * packed.getUint16(at + 2 * n, true)) * unitsPerMetre,
  );
}

function unpackBytes({ at, count }) {
  return new Uint8Array(packed.buffer, at, count);
}

function unpackFloats({ at, count }) {
  return new Float32Array(count).map((_, n) => packed.getFloat32(at + 4 * n, true));
}

/** The value in SI units that each of the 256 bytes stands for in an array of magnitudes. */
function magnitudes({ low, high }) {
  return Array.from({ length: 256 }, (_, byte) => byte && low * (high / low) ** ((byte - 1) / 254));
}

/** The red, green and blue of "#rrggbb", from 0 to 255. */
function channels(color) {
  return [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
}

/**
 * The colour and opacity of each of the 256 bytes of `array`, under a legend. What is below the share
 * `least` of a scale is clear.
 */
function palette(array, legend, least) {
  if (legend.kinds) {
    const colors = Array(256).fill(channels(description.colors.grey));
    for (const [index, , color] of legend.kinds) colors[index] = channels(color);
    return colors.map((color) => [...color, 255]);
  }
  const stops = description.ramp.map(channels);
  const [low, high] = legend.range;
  return magnitudes(array).map((value) => {
    const share = Math.min(Math.max((value - low) / (high - low), 0), 1);
    const place = share * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    const color = stops[below].map((from, n) => from + (stops[below + 1][n] - from) * (place - below));
    return [...color, share < least ? 0 : 255];
  });
}

/** Four bytes for each value of `array`, each `repeats` times. */
function unpackColors(array, legend, { repeats = 1, least = 0 } = {}) {
  const [bytes, colors] = [unpackBytes(array), palette(array, legend, least)];
  return new Uint8Array(4 * repeats * array.count).map(
    (_, n) => colors[bytes[Math.floor(n / (4 * repeats))]][n % 4],
  );
}

