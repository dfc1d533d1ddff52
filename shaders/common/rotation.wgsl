// Rotations as unit quaternions, with the scalar part last.

const NO_TURN = vec4f(0.0, 0.0, 0.0, 1.0);
const PI = 3.14159265358979;

// Taylor's series. A driver's own sine need only be right to 0.0005.
fn sine(angle: f32) -> f32 {
    let halves = round(angle / PI);
    let x = angle - halves * PI;
    var series = 1.0;
    for (var n = 12.0; n > 0.0; n -= 2.0) {
        series = 1.0 - series * x * x / (n * (n + 1.0));
    }
    return select(x, -x, (i32(halves) & 1) != 0) * series;
}

// The exponential map.
fn rotation(angle: vec3f) -> vec4f {
    let half2 = squared(angle) / 4.0;
    if half2 > 0.02 {
        let half_angle = sqrt(half2);
        return vec4f(angle * (0.5 * sine(half_angle) / half_angle), sine(half_angle + PI / 2.0));
    }
    let axis = angle * (0.5 - half2 * (1.0 / 12.0 - half2 / 240.0));
    return vec4f(axis, 1.0 - half2 * (0.5 - half2 / 24.0));
}

// The inverse of `rotation`, for the small turn of one step.
fn angle_of(turn: vec4f) -> vec3f {
    let sine2 = squared(turn.xyz);
    return 2.0 * turn.xyz * (1.0 + sine2 * (1.0 / 6.0 + sine2 * 3.0 / 40.0));
}

fn quaternion_product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn conjugate(turn: vec4f) -> vec4f {
    return vec4f(-turn.xyz, turn.w);
}

// What a rotation adds to a vector.
fn swing(turn: vec4f, vector: vec3f) -> vec3f {
    return 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

fn rotated(turn: vec4f, vector: vec3f) -> vec3f {
    return vector + swing(turn, vector);
}

fn matrix_of(turn: vec4f) -> mat3x3f {
    return mat3x3f(
        rotated(turn, vec3f(1.0, 0.0, 0.0)), rotated(turn, vec3f(0.0, 1.0, 0.0)), rotated(turn, UP),
    );
}

// An orientation after turning by `angle` in world axes.
fn turned(orientation: vec4f, angle: vec3f) -> vec4f {
    return normalize(quaternion_product(rotation(angle), orientation));
}
