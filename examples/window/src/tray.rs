//! The simulation: a tray of beads, and a ball that is steered through them.

use granum::{
    DQuat, DVec3, Fill, Gpu, GpuWorld, Material, Pose, Region, Result, Scene, Shape, Sizes, Wall,
    WallId, World,
};

/// In m. The tray is square, with its middle at the origin.
pub const HALF_WIDTH: f64 = 0.25;
pub const BALL_RADIUS: f64 = 0.04;
/// In m/s.
const TOP_SPEED: f64 = 1.0;
/// The time that passes between two pictures, in s.
const FRAME: f64 = 1.0 / 60.0;

pub struct Tray {
    pub world: GpuWorld,
    ball: WallId,
}

impl Tray {
    pub fn new(gpu: &Gpu, beads: usize) -> Result<Self> {
        let mut scene = Scene::new();
        let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0))?;
        let (low, high) = (
            [-HALF_WIDTH, -HALF_WIDTH, 0.0],
            [HALF_WIDTH, HALF_WIDTH, 0.1],
        );
        scene.add_wall(Wall::new("tray", Shape::bin(low, high), glass))?;
        // Its centre is level with the floor, so it lifts beads and cannot pinch them there.
        let ball = Shape::sphere(DVec3::ZERO, BALL_RADIUS);
        let ball = scene.add_wall(Wall::new("ball", ball, glass))?;
        let sizes = Sizes::uniform_radius(0.005, 0.007);
        scene.fill(&Fill::count(beads, Region::cuboid(low, high), sizes, glass))?;
        let world = GpuWorld::on(gpu, &scene)?;
        Ok(Self { world, ball })
    }

    /// The centre of the ball.
    pub fn ball(&self) -> Result<DVec3> {
        Ok(self.world.wall_pose(self.ball)?.position)
    }

    /// Advances to the next picture, while the ball heads for `target`.
    pub fn advance(&mut self, target: DVec3) -> Result<()> {
        // It keeps clear of the sides, against which it would pinch beads.
        let room = DVec3::new(1.0, 1.0, 0.0) * (HALF_WIDTH - 2.0 * BALL_RADIUS);
        let next = (self.ball()?).move_towards(target.clamp(-room, room), TOP_SPEED * FRAME);
        (self.world).move_wall_to(self.ball, Pose::new(next, DQuat::IDENTITY), FRAME)?;
        self.world.advance(FRAME).map(drop)
    }
}
