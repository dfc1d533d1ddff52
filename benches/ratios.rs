//! What a fine mesh, a wide size ratio and a body with many contacts cost, each against a plain twin
//! in the same run: `cargo bench --bench ratios -- [cpu] [gpu] [WORD OF A CASE]`.

use std::time::Instant;

use granum::{
    Body, CpuWorld, DVec3, Fill, Gpu, GpuWorld, Grain, Joint, Material, MaterialId, Motion, Region,
    Result, Scene, Shape, Sizes, Wall, World,
};
use granum_run::settle;

#[allow(dead_code)]
#[path = "../tests/world/shapes.rs"]
mod shapes;

use shapes::Triangles;

fn glass_scene() -> Result<(Scene, MaterialId)> {
    let mut scene = Scene::new();
    let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0))?;
    Ok((scene, glass))
}

/// The grains of the `drum` benchmark in a turning mesh.
fn drum(triangles: Triangles) -> Result<Scene> {
    let (mut scene, glass) = glass_scene()?;
    for grain in settle::scene(16, 8, 16, 1)?.grains() {
        let center = grain.position() - DVec3::new(0.192, 0.0, 0.192);
        scene.add_grain(Grain::sphere(center, grain.radius(), glass))?;
    }
    let turning = Motion::new().with_angular_velocity(1.6 * DVec3::Y);
    scene.add_wall(Wall::new("drum", shapes::mesh(triangles), glass).with_motion(turning))?;
    Ok(scene)
}

/// Cuts each triangle into 100.
fn subdivided(triangles: Triangles) -> Triangles {
    let cut = |[a, b, c]: [DVec3; 3]| {
        let corner =
            move |i: u32, j: u32| a + (f64::from(i) * (b - a) + f64::from(j) * (c - a)) / 10.0;
        let cells = (0..10).flat_map(|i| (0..10 - i).map(move |j| (i, j)));
        cells.flat_map(move |(i, j)| {
            let inverted =
                (i + j < 9).then(|| [corner(i + 1, j), corner(i + 1, j + 1), corner(i, j + 1)]);
            inverted
                .into_iter()
                .chain([[corner(i, j), corner(i + 1, j), corner(i, j + 1)]])
        })
    };
    triangles.into_iter().flat_map(cut).collect()
}

/// 8000 grains of 1 mm, and above them this many of 20 mm.
fn bed(boulders: usize) -> Result<Scene> {
    let (mut scene, glass) = glass_scene()?;
    let bin = Shape::bin(DVec3::ZERO, [0.05, 0.05, 0.3]);
    scene.add_wall(Wall::new("bin", bin, glass))?;
    let above = Region::cuboid([0.0, 0.0, 0.02], [0.05, 0.05, 0.061]);
    scene.fill(&Fill::count(boulders, above, Sizes::radius(0.02), glass))?;
    let below = Region::cuboid(DVec3::ZERO, [0.05, 0.05, 0.04]);
    let sizes = Sizes::uniform_radius(0.0009, 0.0011);
    scene.fill(&Fill::count(8000, below, sizes, glass))?;
    Ok(scene)
}

/// 20,000 grains fall in two layers onto a tray, which is a wall, or a body that a joint holds.
fn tray(as_body: bool) -> Result<Scene> {
    let (mut scene, glass) = glass_scene()?;
    for grain in settle::scene(100, 100, 2, 1)?.grains() {
        scene.add_grain(Grain::sphere(grain.position(), grain.radius(), glass))?;
    }
    let shape = Shape::cuboid([-0.3, -0.3, -0.02], [2.7, 2.7, 0.0]);
    if as_body {
        let tray = scene.add_body(Body::new("tray", shape, glass))?;
        scene.add_joint(Joint::fixed("leg", tray, None, DVec3::new(1.2, 1.2, 0.0)))?;
    } else {
        scene.add_wall(Wall::new("tray", shape, glass))?;
    }
    Ok(scene)
}

/// The wall time of a step for the plain scene and for the other. They take turns, so that other
/// load on the machine falls on both.
fn step_times(mut worlds: [Box<dyn World>; 2], duration: f64) -> Result<[f64; 2]> {
    let mut totals = [(0.0, 0); 2];
    for turn in 0..=20 {
        for (world, (seconds, steps)) in worlds.iter_mut().zip(&mut totals) {
            let start = Instant::now();
            let report = world.advance(duration / 20.0)?;
            // The first turn also compiles the kernels.
            if turn > 0 {
                (*seconds, *steps) = (
                    *seconds + start.elapsed().as_secs_f64(),
                    *steps + report.steps(),
                );
            }
        }
    }
    Ok(totals.map(|(seconds, steps)| seconds / steps as f64))
}

fn compare(start: impl Fn(&Scene) -> Result<Box<dyn World>>) -> Result<()> {
    let is_word = |argument: &String| !["cpu", "gpu", "--bench"].contains(&argument.as_str());
    let words: Vec<String> = std::env::args().skip(1).filter(is_word).collect();
    let shell = |around, along| shapes::drum(0.272, 0.192, around, along);
    let coarse = drum(shell(64, 4))?;
    for (name, plain, scene, duration) in [
        (
            "102,400 triangles against 1,024, the same facets",
            &coarse,
            drum(subdivided(shell(64, 4)))?,
            0.6,
        ),
        (
            "102,400 triangles against 1,024, rounder",
            &coarse,
            drum(shell(640, 40))?,
            0.6,
        ),
        (
            "100,000 full-length slivers against 1,024 triangles",
            &coarse,
            drum(shell(12_500, 2))?,
            0.2,
        ),
        (
            "a boulder of 20 grain radii against none",
            &bed(0)?,
            bed(1)?,
            0.2,
        ),
        (
            "a body under 10,000 contacts against a wall",
            &tray(false)?,
            tray(true)?,
            0.2,
        ),
    ] {
        if !words.iter().all(|word| name.contains(word)) {
            continue;
        }
        let worlds = [start(plain)?, start(&scene)?];
        let adapter = worlds[0].adapter();
        let [plain, other] = step_times(worlds, duration)?;
        println!(
            "{adapter}: {name}: {:.2} times the step of {:.2} ms",
            other / plain,
            1e3 * plain
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let named = |backend: &str| std::env::args().any(|argument| argument == backend);
    if named("cpu") || !named("gpu") {
        compare(|scene| Ok(Box::new(CpuWorld::with_threads(scene, 1)?)))?;
    }
    if named("gpu") || !named("cpu") {
        let gpu = Gpu::open()?;
        compare(|scene| Ok(Box::new(GpuWorld::on(&gpu, scene)?)))?;
    }
    Ok(())
}
