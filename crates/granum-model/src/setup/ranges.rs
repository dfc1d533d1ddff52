//! Refuses grains, pistons and steps whose numbers do not fit a scene's internal units.

use std::f64::consts::PI;

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{Error, FAR, POSITION_RANGE, Result, Units};

use super::periodic_cell::first_cell;
use crate::{Grain, MAX_GRAINS, ResolvedSpec, Scene, most_grains};

/// Radii, and travel in a fixed step, lie within this factor of the mean radius.
pub const SIZE_RANGE: f64 = 1e4;
/// Masses lie within this factor of the mean, so that squared impulses fit an f32.
pub(super) const MASS_RANGE: f64 = 1e12;

/// Fragments lie within this factor of the mean radius.
const FRAGMENT_RANGE: f64 = 50.0;

/// What is wrong with a grain's size or spin, if anything, and the way out.
fn misfit(
    scene: &Scene,
    grain: &Grain,
    units: &Units,
    mean_radius: f64,
) -> Option<(String, &'static str)> {
    let (radius, mass) = (grain.radius(), scene.mass(grain));
    let fits = |radius: f64| is_within(radius / units.length / mean_radius, SIZE_RANGE);
    if !grain.members(scene.clumps()).all(|(_, own)| fits(own))
        || !is_within(mass / units.mass, MASS_RANGE)
    {
        let what = format!(
            "has a radius of {radius:?} m and a mass of {mass:.3e} kg, too far from the scene's means"
        );
        let help = "keep radii within a factor of 1e4 of the mean, and masses within 1e12";
        return Some((what, help));
    }
    let spin = grain.angular_velocity();
    (spin.length() * grain.reach(scene.clumps()) / units.speed() > POSITION_RANGE).then(|| {
        let what = format!("spins at {:?} rad/s", spin.to_array());
        (what, "check the angular velocity and its units")
    })
}

/// What is wrong with a grain at this place, if anything, and the way out.
fn remote(position: DVec3, units: &Units) -> Option<(String, &'static str)> {
    let (position, reach) = (position.to_array(), POSITION_RANGE / 2.0 * units.length);
    ((DVec3::from(position) - units.origin).abs().max_element() > reach).then(|| {
        let what =
            format!("is at {position:?}, more than {reach:.3e} m from the middle of the grains");
        (what, "check the position and its units")
    })
}

/// Collective: refuses grains that do not fit the units. `specs` has one for each inserter, and
/// `mean_radius` is in internal units.
pub(super) fn check_grains(
    scene: &Scene,
    specs: &[ResolvedSpec],
    units: &Units,
    mean_radius: f64,
) -> Result<()> {
    let (count, most) = (
        scene.grain_count(),
        most_grains(scene.clumps(), scene.ranks()),
    );
    if count > most {
        let message = format!("the scene has {count} grains, but with its clumps it holds {most}");
        let help = "use fewer grains, or fewer spheres in the largest clump";
        return Err(too_large(message, help));
    }
    let cell = first_cell(scene, &Units::SI);
    // The farthest grain is the one to blame: an outlier drags the centre away from all others.
    let distance = |g: &Grain| (cell.wrap(g.position()) - units.origin).abs().max_element();
    let farthest = (scene.grains().iter()).max_by(|a, b| distance(a).total_cmp(&distance(b)));
    let (ranks, farthest) = (scene.ranks(), Vec::from_iter(farthest.copied()));
    let farthest = ranks.gather(farthest).into_iter();
    let farthest = farthest.max_by(|a, b| distance(a).total_cmp(&distance(b)));
    let outlier = farthest.and_then(|g| Some((g, remote(cell.wrap(g.position()), units)?)));
    let first_misfit =
        || (scene.grains().iter()).find_map(|g| Some((*g, misfit(scene, g, units, mean_radius)?)));
    let refusal = outlier.or_else(first_misfit).map(|(grain, (what, help))| {
        too_large(format!("grain {} {what}", grain.number()), help).for_grains(grain.id())
    });
    ranks.agree_on_least(refusal.map_or(Ok(()), Err), Error::last_grain)?;
    for (inserter, spec) in scene.inserters().iter().zip(specs) {
        let radii = [spec.sizes.smallest, spec.sizes.largest];
        for (corner, radius) in spec.region.within(&cell).0.bounds().into_iter().zip(radii) {
            let grain = inserter.spec.grain(corner, radius);
            if let Some((what, help)) =
                remote(corner, units).or(misfit(scene, &grain, units, mean_radius))
            {
                let message = format!("a grain of the inserter {:?} {what}", inserter.name());
                return Err(too_large(message, help));
            }
        }
    }
    Ok(())
}

/// Collective: refuses air that would stop any of this rank's `grains` within the longest `step`, in s.
pub(super) fn check_drag(
    scene: &Scene,
    grains: impl Iterator<Item = Grain>,
    step: f64,
) -> Result<()> {
    let Some(air) = scene.air() else {
        return Ok(());
    };
    let free = grains.filter(|grain| !grain.is_fixed());
    let stokes_times =
        free.map(|grain| scene.mass(&grain) / (6.0 * PI * air.viscosity * grain.radius()));
    let shortest = scene
        .ranks()
        .fold(stokes_times.fold(f64::INFINITY, f64::min), f64::min);
    if step <= shortest {
        return Ok(());
    }
    Err(Error::input(
        format!(
            "the air's drag stops the finest grains in {shortest:.1e} s, within a step of {step:.1e} s"
        ),
        format!("check its viscosity, which is in Pa s, or set a time_step under {shortest:.1e}"),
    ).for_key("viscosity"))
}

/// Refuses fragments that are out of proportion to the grains' mean `radius`, in m.
pub(super) fn check_fragments(scene: &Scene, radius: f64) -> Result<()> {
    let [least, most] = [FRAGMENT_RANGE.recip(), FRAGMENT_RANGE].map(|share| 2.0 * radius * share);
    for material in scene.materials() {
        let diameter = material
            .breakage()
            .map(|breakage| breakage.smallest_diameter);
        if let Some(diameter) = diameter.filter(|diameter| !(least..=most).contains(diameter)) {
            let name = material.name();
            return Err(Error::input(
                format!("the smallest_diameter of the material {name:?} is {diameter:?}, but it must be from {least:.2e} to {most:.2e}"),
                format!("give it in metres, and within {FRAGMENT_RANGE} times the grains' mean diameter"),
            ).for_key("breakage"));
        }
    }
    Ok(())
}

pub(super) fn check_pistons(scene: &Scene, units: &Units) -> Result<()> {
    for wall in scene.walls_with_changes() {
        if let Some((_, mass)) = wall.piston()
            && !is_within(mass / units.mass, MASS_RANGE * MAX_GRAINS as f64)
        {
            let message = format!(
                "the piston {:?} has a mass of {mass:?} kg, out of all proportion to the grains'",
                wall.name()
            );
            return Err(too_large(message, "give the mass in kg"));
        }
    }
    Ok(())
}

/// The longest step, in s. It refuses one that is out of proportion to the grains.
pub(super) fn checked_step(
    scene: &Scene,
    rest_step: f64,
    radius: f64,
    speed: f64,
    acceleration: f64,
) -> Result<f64> {
    if rest_step < 1e-100 {
        return Err(too_large(
            format!(
                "a speed, frequency or force is so large that steps would last {rest_step:.1e} s"
            ),
            "check the velocities, the motors and the walls' motions, and their units",
        ));
    }
    let step = scene.solver().time_step().unwrap_or(rest_step);
    let travel = step * (speed + acceleration * step) / radius;
    if travel > SIZE_RANGE || step < 1e-9 * rest_step {
        return Err(Error::input(
            format!(
                "time_step is {step:?} s, out of all proportion to the {rest_step:.1e} s \
                 that these grains call for"
            ),
            "give it in seconds, or leave the step to the solver",
        )
        .for_key("time_step"));
    }
    Ok(step)
}

pub fn is_within(ratio: f64, range: f64) -> bool {
    (1.0 / range..=range).contains(&ratio)
}

pub fn out_of_reach(what: &str, units: &Units) -> Error {
    let reach = FAR * units.length;
    too_large(
        format!("the {what} reaches more than {reach:.3e} m from the middle of the grains"),
        "check its size, its position and their units",
    )
}
