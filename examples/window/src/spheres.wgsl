// Spheres seen from above. Each is a square, of which the fragments outside a disc are dropped.

// The metres from the middle of the picture to its edge, along x and y.
override REACH_X: f32;
override REACH_Y: f32;

// The heights that the depth buffer covers, in m.
const LOWEST = -0.1;
const HIGHEST = 0.4;
const LIGHT = vec3f(-0.36, 0.48, 0.8);

struct Corner {
    @builtin(position) clip: vec4f,
    // From the centre, in radii.
    @location(0) offset: vec2f,
    @location(1) @interpolate(flat) sphere: vec4f,
}

struct Fragment {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn corner(@builtin(vertex_index) number: u32, @location(0) sphere: vec4f) -> Corner {
    let offset = 2.0 * vec2f(f32(number & 1u), f32(number >> 1u)) - 1.0;
    let point = sphere.xy + sphere.w * offset;
    return Corner(vec4f(point / vec2f(REACH_X, REACH_Y), 0.0, 1.0), offset, sphere);
}

@fragment
fn shade(corner: Corner) -> Fragment {
    let rise_squared = 1.0 - dot(corner.offset, corner.offset);
    if rise_squared < 0.0 {
        discard;
    }
    let normal = vec3f(corner.offset, sqrt(rise_squared));
    let height = corner.sphere.z + corner.sphere.w * normal.z;
    let tint = mix(vec3f(0.1, 0.35, 0.8), vec3f(1.0, 0.6, 0.1), saturate(height / 0.05));
    let light = 0.25 + 0.75 * saturate(dot(normal, LIGHT));
    return Fragment(vec4f(light * tint, 1.0), (HIGHEST - height) / (HIGHEST - LOWEST));
}
