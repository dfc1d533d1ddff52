//! The balance of momentum and of energy, in random scenes.

use granum::{Body, DVec3, Grain, MaterialId, Motion, Pose, Scene, Shape, Wall, WallId, World};

use crate::common::*;

/// The seeds of each test. `scripts/validate` runs more of them, and all on the GPU too.
fn seeds() -> std::ops::Range<u64> {
    0..if is_long_run() { 40 } else { 10 }
}

fn worlds(scene: &Scene, seed: u64) -> impl Iterator<Item = Box<dyn Watched>> + use<> {
    println!("seed {seed}");
    let backends = match seed {
        0 => Backends::Both,
        _ => Backends::GpuInLongRuns("more than one scene of each kind"),
    };
    backends.worlds(scene)
}

/// Things in a vessel that moves at a constant velocity.
struct Vessel {
    scene: Scene,
    wall: WallId,
    velocity: DVec3,
}

impl Vessel {
    fn new(
        shape: Shape,
        [friction, restitution]: [f64; 2],
        draws: &mut Draws,
    ) -> (Self, MaterialId) {
        let (mut scene, glass) = scene_of(friction, restitution);
        scene
            .set_gravity(G * draws.number().max(0.0) * draws.vector())
            .unwrap();
        let (velocity, is_mesh) = (0.3 * draws.vector(), matches!(shape, Shape::Mesh { .. }));
        let wall = Wall::new("vessel", shape, glass).with_map(is_mesh);
        let wall = scene.add(wall.with_motion(Motion::new().with_velocity(velocity)));
        let vessel = Self {
            scene,
            wall,
            velocity,
        };
        (vessel, glass)
    }

    /// Spheres, a clump and a ball in a drum.
    fn drum(surface: [f64; 2], draws: &mut Draws) -> Self {
        let drum = Shape::drum(DVec3::ZERO, draws.vector() + DVec3::Z, 0.14, 0.28);
        let (mut vessel, glass) = Self::new(drum, surface, draws);
        let scene = &mut vessel.scene;
        let spheres = [([-0.6 * R, 0.0, 0.0], R), ([0.6 * R, 0.0, 0.0], R)];
        let pair = add_clump(scene, "pair", &spheres);
        for corner in 0..8 {
            let center =
                0.06 * (DVec3::from([1, 2, 4].map(|bit| f64::from(corner & bit != 0))) - 0.5);
            let (radius, velocity) = (R * (1.2 + 0.5 * draws.number()), 1.5 * draws.vector());
            let grain = match corner {
                0 => {
                    let ball = Body::new("ball", Shape::sphere(DVec3::ZERO, radius), glass);
                    scene.add(ball.with_pose(Pose::at(center)).with_velocity(velocity));
                    continue;
                }
                1 => Grain::clump(center, radius, pair, glass),
                _ => Grain::sphere(center, radius, glass),
            };
            let grain = grain
                .with_velocity(velocity)
                .with_angular_velocity(10.0 * draws.vector());
            scene.add(grain);
        }
        vessel
    }

    /// Each thing's mass, centre and velocity.
    fn things(&self, world: &mut dyn World) -> Vec<(f64, DVec3, DVec3)> {
        let scene = &self.scene;
        let grains = world.grains().unwrap().into_iter();
        let grains = grains.map(|grain| (scene.mass(&grain), grain.position(), grain.velocity()));
        let bodies = world.bodies().unwrap().into_iter();
        let bodies =
            bodies.map(|ball| (body_mass(scene, "ball"), ball.center_of_mass, ball.velocity));
        grains.chain(bodies).collect()
    }

    /// Steps for so many seconds, and checks the momentum. Returns the energy after each step less
    /// the work of gravity and of the vessel, and the largest kinetic energy.
    fn run(&self, world: &mut dyn World, seconds: f64) -> (Vec<f64>, f64) {
        let (gravity, start) = (self.scene.gravity(), self.things(world));
        let mass: f64 = start.iter().map(|thing| thing.0).sum();
        let momentum =
            |things: &[(f64, DVec3, DVec3)]| things.iter().map(|t| t.0 * t.2).sum::<DVec3>();
        let (mut impulse, mut last_step, mut energies, mut most) =
            (DVec3::ZERO, 0.0, Vec::new(), 0.0f64);
        while world.time() < seconds {
            let report = world.step().unwrap();
            assert_eq!(report.warnings(), []);
            // An impulse acts from the middle of one step to the middle of the next.
            let span = report
                .seconds()
                .midpoint(std::mem::replace(&mut last_step, report.seconds()));
            impulse -= span * report.wall_load(self.wall).force;

            let things = self.things(world);
            let gained = momentum(&things) - momentum(&start) - mass * gravity * world.time();
            // The velocity of a thing in contact trails the clock by half a step.
            let slack = 1e-4 * mass + mass * gravity.length() * last_step / 2.0;
            assert_close(gained, impulse, slack);

            let fallen = things
                .iter()
                .zip(&start)
                .map(|(now, then)| now.0 * (now.1 - then.1));
            let work = gravity.dot(fallen.sum()) + self.velocity.dot(impulse);
            energies.push(report.kinetic_energy() - work);
            most = most.max(report.kinetic_energy());
        }
        (energies, most)
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

#[test]
fn smooth_elastic_things_keep_their_energy() {
    for seed in seeds() {
        let vessel = Vessel::drum([0.0, 1.0], &mut Draws(seed, 0));
        for mut world in worlds(&vessel.scene, seed) {
            let (energies, scale) = vessel.run(&mut *world, 0.5);
            // A clump or body leaves its energy in the contact for one step.
            for stretch in energies.chunks_exact(20) {
                assert_within(largest(stretch), energies[0], 0.03 * scale);
            }
        }
    }
}

#[test]
fn rough_inelastic_things_never_gain_energy() {
    for seed in seeds() {
        let mut draws = Draws(seed, 100);
        let surface = [0.6 * draws.number().abs(), draws.number().abs()];
        let vessel = Vessel::drum(surface, &mut draws);
        for mut world in worlds(&vessel.scene, seed) {
            let (energies, scale) = vessel.run(&mut *world, 0.5);
            let peaks: Vec<f64> = energies.chunks_exact(10).map(largest).collect();
            assert!(
                peaks
                    .windows(2)
                    .all(|pair| pair[1] < pair[0] + 0.01 * scale),
                "{peaks:?}"
            );
        }
    }
}

#[test]
fn a_grain_loses_what_the_map_books_as_friction_and_impact() {
    for seed in seeds() {
        let mut draws = Draws(seed, 200);
        let (friction, restitution) = (0.6 * draws.number().abs(), 0.65 + 0.3 * draws.number());
        let room = Shape::cuboid([-0.1; 3], [0.1; 3]).to_mesh().unwrap();
        let (mut vessel, glass) =
            Vessel::new(Shape::mesh(room), [friction, restitution], &mut draws);
        let velocity = 4.0 * draws.vector().normalize();
        add_ball(&mut vessel.scene, glass, DVec3::ZERO, velocity);
        for mut world in worlds(&vessel.scene, seed) {
            let (energies, scale) = vessel.run(&mut *world, 0.2);
            let map = world.triangle_loads(vessel.wall).unwrap();
            let losses = map.iter().map(|triangle| {
                friction * triangle.wear_load + (1.0 - restitution.powi(2)) * triangle.impact_energy
            });
            let lost = energies[0] - energies[energies.len() - 1];
            assert!(lost > 0.05 * scale);
            assert_within(losses.sum(), lost, 0.005 * scale);
        }
    }
}
