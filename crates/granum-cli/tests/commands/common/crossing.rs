//! Following every grain through every step of a run, with geometry that shares no code with granum.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use glam::{DAffine3, DVec3};
use granum_cpu::CpuWorld;
use granum_engine::World;
use granum_gpu::GpuWorld;
use granum_io::SceneFile;

use super::Study;

pub type Triangle = [DVec3; 3];

/// The triangles of a well-formed STL or OBJ file, whose faces are cut as fans.
pub fn triangles(path: &Path) -> Vec<Triangle> {
    let bytes = fs::read(path).unwrap();
    if bytes.contains(&0) {
        let float = |bytes: &[u8]| f64::from(f32::from_le_bytes(*bytes.first_chunk().unwrap()));
        let corner = |bytes: &[u8]| DVec3::from_array([0, 4, 8].map(|at| float(&bytes[at..])));
        let records = bytes[84..].chunks(50);
        return (records.map(|record| [12, 24, 36].map(|at| corner(&record[at..])))).collect();
    }
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for line in String::from_utf8(bytes).unwrap().lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["v" | "vertex", x, y, z] => {
                points.push(DVec3::from_array([x, y, z].map(|n| n.parse().unwrap())));
            }
            ["endfacet"] => triangles.push(*points.last_chunk().unwrap()),
            ["f", hub, ref rim @ ..] => {
                let number = |word: &str| word.split('/').next().unwrap().parse::<usize>();
                let corner = |word| points[number(word).unwrap() - 1];
                triangles.extend(rim.array_windows().map(|&[b, c]| [hub, b, c].map(corner)));
            }
            _ => {}
        }
    }
    triangles
}

/// Whether the segment from `p` to `q` meets the triangle, its edges included.
pub fn pierces(p: DVec3, q: DVec3, &[a, b, c]: &Triangle) -> bool {
    let normal = (b - a).cross(c - a);
    let (start, end) = (normal.dot(p - a), normal.dot(q - a));
    if start * end > 0.0 || start == end {
        return false;
    }
    let sides = [(a, b), (b, c), (c, a)].map(|(u, v)| (u - p).cross(v - p).dot(q - p));
    sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
}

pub fn distance(p: DVec3, &[a, b, c]: &Triangle) -> f64 {
    let (edges, normal) = ([(a, b), (b, c), (c, a)], (b - a).cross(c - a));
    if (edges.iter()).all(|&(u, v)| (v - u).cross(p - u).dot(normal) > 0.0) {
        return normal.normalize().dot(p - a).abs();
    }
    let to_edge = |(u, v): (DVec3, DVec3)| {
        let along = (p - u).dot(v - u) / u.distance_squared(v);
        p.distance(u.lerp(v, along.clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
}

/// Runs the study, and checks that no grain crosses the mesh or sinks into it by over 1% of its
/// radius. `place` takes the file's coordinates to the world's at a time. Returns how many grains
/// touched the mesh.
///
/// The command writes no paths, so they come from a second run that must end in the same bits.
pub fn run_beside_mesh(
    study: &Study,
    backend: &str,
    mesh: &Path,
    place: impl Fn(f64) -> DAffine3,
) -> usize {
    study.run(backend, "").done();
    let summary = study.summary();
    assert_eq!(summary["accuracy_met"], true, "{summary}");

    let file = SceneFile::load(study.path("scene.toml")).unwrap();
    let mut world: Box<dyn World> = match backend {
        "cpu" => Box::new(CpuWorld::with_threads(file.scene(), 1).unwrap()),
        _ => Box::new(GpuWorld::new(file.scene()).unwrap()),
    };
    let boxed = |t: Triangle| (t[0].min(t[1]).min(t[2]), t[0].max(t[1]).max(t[2]), t);
    let triangles: Vec<_> = triangles(mesh).into_iter().map(boxed).collect();
    // By id: the last place and velocity in the file's coordinates, and whether the grain has touched.
    let mut seen: HashMap<usize, (DVec3, DVec3, bool)> = HashMap::new();
    let mut last_time = 0.0;
    let last = loop {
        let (time, grains) = (world.time(), world.grains().unwrap());
        let to_file = place(time).inverse();
        for grain in &grains {
            let id = grain.id().unwrap().index();
            let now = to_file.transform_point3(grain.position());
            let radius = grain.radius() * to_file.matrix3.x_axis.length();
            let velocity = to_file.transform_vector3(grain.velocity());
            let (before, approach, has_touched) = seen.entry(id).or_insert((now, velocity, false));
            let reach = radius + approach.length() * (time - last_time);
            let (low, high) = (now.min(*before) - reach, now.max(*before) + reach);
            for (min, max, triangle) in &triangles {
                if min.cmple(high).all() && max.cmpge(low).all() {
                    let overlap = 1.0 - distance(now, triangle) / radius;
                    let is_through = pierces(*before, now, triangle);
                    assert!(!is_through, "{backend}: grain {id} crossed at {time} s");
                    assert!(
                        overlap <= 0.01,
                        "{backend}: {id} is {overlap} in at {time} s"
                    );
                    // A grain that bounced within the step has left the triangle by its end.
                    let [a, b, c] = *triangle;
                    let normal = (b - a).cross(c - a);
                    let has_bounced = distance(*before, triangle) < reach
                        && approach.dot(normal) * velocity.dot(normal) < 0.0;
                    *has_touched |= overlap > -0.001 || has_bounced;
                }
            }
            (*before, *approach) = (now, velocity);
        }
        last_time = time;
        if time >= file.duration() {
            break grains;
        }
        world.advance_toward(file.duration(), time).unwrap();
    };
    let centres: Vec<_> = last.iter().map(|g| g.position().to_array()).collect();
    assert!(centres == study.columns("final.csv", ["x", "y", "z"]));
    seen.values().filter(|(.., touched)| *touched).count()
}
