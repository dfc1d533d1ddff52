//! Flow probes as the backends hold them. Twin of `shaders/measure/passages.wgsl`.

use glam::DVec3;
use granum_base::{Cell, FAR, Units, plane_foot};
use granum_model::setup::first_cell;
use granum_model::{ProbeKind, Scene};

/// A gate lies this far ahead of its probe, about 0.001% of the mean radius. Scenes give round
/// numbers, so centres do stop exactly on a probe, where rounding would choose their side.
const LEAD: f64 = 8.7e-5;

/// A disc through which the passing mass is counted. It repeats with a periodic cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// Its centre.
    pub point: DVec3,
    /// A unit vector: the direction that counts as positive.
    pub normal: DVec3,
    /// Infinite for a whole plane.
    pub radius: f64,
    /// Whether each grain that passes is logged.
    pub logs: bool,
}

impl Gate {
    /// One for each flow probe.
    pub(crate) fn all(scene: &Scene, units: &Units) -> Vec<Self> {
        let cell = first_cell(scene, units);
        let gates = scene.probes().iter().filter_map(|probe| {
            let ProbeKind::Flow {
                point,
                normal,
                radius,
            } = probe.target
            else {
                return None;
            };
            let (point, normal) = (cell.wrap(units.point(point)), normal.normalize());
            // A plane's point may be far away. Only on periodic axes does it matter which it is.
            let open = DVec3::select(cell.periodic, DVec3::ZERO, normal).normalize_or_zero();
            let near = DVec3::select(cell.periodic, point, plane_foot(point, open));
            Some(Self {
                point: radius.map_or(near, |_| point) + LEAD * normal,
                normal,
                radius: radius.map_or(f64::INFINITY, |r| (r / units.length).min(4.0 * FAR)),
                logs: probe.has_log(),
            })
        });
        gates.collect()
    }

    /// 1 if a centre passes forwards between two places, −1 if backwards, else 0. `cells` are the
    /// periodic cell at those times.
    ///
    /// Its side follows from a place alone, so one step ends on the side on which the next begins.
    #[inline]
    pub fn passage(&self, [from, to]: [DVec3; 2], cells: &[Cell; 2]) -> f64 {
        let (start, end) = (
            cells[0].shortest(from - self.point),
            cells[1].shortest(to - self.point),
        );
        let travel = to - from;
        // On its way to the next image of the gate it may cross either, and they may be one plane.
        if cells[0].periodic.any() && !is_same_image(start + travel - end, &cells[0]) {
            let both = self.crossing(start, start + travel) + self.crossing(end - travel, end);
            return both.clamp(-1.0, 1.0);
        }
        self.crossing(start, end)
    }

    /// The same between two offsets from `point`.
    #[inline]
    fn crossing(&self, start: DVec3, end: DVec3) -> f64 {
        let (before, after) = (start.dot(self.normal), end.dot(self.normal));
        let passes = (before > 0.0) != (after > 0.0)
            && start.lerp(end, before / (before - after)).length() <= self.radius;
        if passes {
            (after - before).signum()
        } else {
            0.0
        }
    }
}

fn is_same_image(offset: DVec3, cell: &Cell) -> bool {
    cell.shortest(offset) == offset
}
