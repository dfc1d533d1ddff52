//! Meshes for the tests, cut into triangles in many ways.

use std::f64::consts::TAU;

use granum::{DVec3, Mesh, Shape};

pub type Triangles = Vec<[DVec3; 3]>;

pub fn mesh(triangles: Triangles) -> Shape {
    Shape::mesh(Mesh::new(triangles).unwrap())
}

/// The surface that `point` maps the unit square to. Half the triangles are wound the other way.
pub fn patch(columns: usize, rows: usize, point: impl Fn(f64, f64) -> DVec3) -> Triangles {
    let corner =
        |column: usize, row: usize| point(column as f64 / columns as f64, row as f64 / rows as f64);
    let cells = (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row)));
    let halves = cells.map(|(i, j)| {
        [
            [corner(i, j), corner(i + 1, j), corner(i + 1, j + 1)],
            [corner(i, j), corner(i, j + 1), corner(i + 1, j + 1)],
        ]
    });
    halves.flatten().collect()
}

/// A level square about the origin.
pub fn square(width: f64, cuts: usize) -> Triangles {
    patch(cuts, cuts, |u, v| width * DVec3::new(u - 0.5, v - 0.5, 0.0))
}

/// A level disc with its hub at the origin.
pub fn fan(radius: f64, blades: usize) -> Triangles {
    let rim = |blade: usize| {
        let (sin, cos) = (TAU * blade as f64 / blades as f64).sin_cos();
        radius * DVec3::new(cos, sin, 0.0)
    };
    (0..blades)
        .map(|blade| [DVec3::ZERO, rim(blade), rim(blade + 1)])
        .collect()
}

/// The same level square with duplicates, slivers, triangles of no area, and seams that end on an edge.
pub fn messy_square(width: f64) -> Triangles {
    let mut triangles = [square(width, 2), square(width, 2), square(width / 2.0, 3)].concat();
    let (x, y) = (DVec3::X * width / 2.0, DVec3::Y * width / 2.0);
    triangles.extend([
        [-x, x, 1e-9 * y],
        [-y, y, DVec3::ZERO],
        [DVec3::ZERO; 3],
        [-x - y, x + y, x + y * (1.0 - 1e-7)],
    ]);
    triangles
}

/// A closed drum about the y axis, with 2 × `around` × `along` triangles in its shell.
pub fn drum(radius: f64, length: f64, around: usize, along: usize) -> Triangles {
    let point = |share: f64, turn: f64, y: f64| {
        let (sin, cos) = (TAU * turn).sin_cos();
        DVec3::new(share * radius * cos, y, share * radius * sin)
    };
    let ends = [0.0, length].map(|y| patch(around, along / 2, |u, v| point(v, u, y)));
    [
        patch(around, along, |u, v| point(1.0, u, v * length)),
        ends.concat(),
    ]
    .concat()
}
