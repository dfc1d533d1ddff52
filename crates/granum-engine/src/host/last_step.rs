//! What reading a world needs to know of its last step.

use glam::DVec3;
use granum_base::Units;

#[derive(Clone, Debug, Default)]
pub(crate) struct LastStep {
    /// The grains whose contacts in that step no longer count, since an inserter has returned them.
    /// Several ranks also list those that have left, of which their tables keep no entry.
    pub displaced: Vec<u32>,
    /// The time over which its impulses acted; 0 if they are not known.
    pub span: f64,
    /// When it ended, in s: the time of the ticks, or the time asked for if it landed on one.
    pub end: f64,
}

impl LastStep {
    /// The mean force in N of one of its impulses.
    pub fn force(&self, impulse: DVec3, units: &Units) -> DVec3 {
        impulse * units.impulse() / (self.span * units.time)
    }
}

granum_base::carried!(LastStep {
    values: displaced, span, end;
    rebuilt: ;
});
