// Sums that many threads add to. Each is three words of `sum`, low first: a signed number with 32
// bits after the point. Whole numbers add up alike in any order, which floats would not.

const WORD = 4294967296.0;

fn negated(words: vec3u) -> vec3u {
    return ~words + vec3u(1u, u32(words.x == 0u), u32((words.x | words.y) == 0u));
}

fn add_to_sum(number: u32, value: f32) {
    let high = floor(abs(value) / WORD);
    let middle = floor(abs(value) - high * WORD);
    let size = vec3u(u32((abs(value) - floor(abs(value))) * WORD), u32(middle), u32(high));
    let words = select(size, negated(size), value < 0.0);
    var carry = 0u;
    for (var word = 0u; word < 3u; word++) {
        let addend = words[word] + carry;
        carry = u32(addend < carry);
        if addend != 0u {
            carry += u32(add_sum(3u * number + word, addend) > ~addend);
        }
    }
}

// Reads a sum and leaves 0 for its next use.
fn take_sum(number: u32) -> f32 {
    let first = 3u * number;
    let words = vec3u(
        exchange_sum(first, 0u), exchange_sum(first + 1u, 0u), exchange_sum(first + 2u, 0u),
    );
    let negative = words.z >= 1u << 31u;
    let size = dot(vec3f(select(words, negated(words), negative)), vec3f(1.0 / WORD, 1.0, WORD));
    return select(size, -size, negative);
}

// The first of a wall's two sums: the push on it as a piston, and the count of its contacts. They
// follow the gates' sums, and the maps follow them.
fn push_sum(wall: u32) -> u32 {
    return uniforms.gates + 2u * wall;
}
