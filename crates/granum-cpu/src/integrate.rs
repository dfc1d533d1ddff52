//! The stage `integrate`: commits an accepted solve. It measures the loads, moves the grains and
//! the machines, and applies the sinks.

use fearless_simd::dispatch;
use glam::DVec3;
use granum_base::{Cell, NONE, StrainRate};

use granum_engine::{Airflow, Departure, Incident, IncidentKind, Sphere, StepRecord};
use rayon::prelude::*;

use crate::contacts::{Contacts, build_contacts, start_motion};
use crate::control::{Attempt, GuardFindings, MotionTotals, Pass};
use crate::grains::Role;
use crate::measure::{
    Origins, Track, add_surface_work, add_to_maps, add_to_spectra, add_to_virial, find_breaks,
    find_incidents, incident, wall_impulses,
};
use crate::models::Flight;
use crate::rigid::turn_spheres;
use crate::rows::{GrainMotion, PlanarSource, SPIN_RATIO};
use crate::setup::Setup;
use crate::simulation::SimulationState;
use crate::solve::{guard, warm_start};
use granum_base::lanes::{Real, TINY};

/// Collective. It is the only stage that moves anything, so a pass commits whole or not at all.
pub fn integrate<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    findings: &GuardFindings,
    s: &mut SimulationState<T>,
    record: &mut StepRecord,
) -> MotionTotals {
    if attempt.pass == Pass::Compression {
        expand(setup, attempt, s);
    }
    let (tiles, solved) = (&mut s.contacts.tiles, &s.contacts.motions.solved);
    (tiles.par_iter_mut()).for_each(|tile| tile.load_copies(solved));
    let turn_rate = measure_solve(setup, attempt, findings, s, record);
    let counts = !attempt.separating && !s.meters.gates.is_empty();
    let origins = counts.then(|| Origins::new(&s.grains, s.machines.walls.cell()));

    s.machines.links.keep_impulses(attempt, true);
    move_supplied(attempt.travel, &mut s.contacts);
    let (clumps, walls) = (&s.contacts.clumps, &s.machines.walls);
    let (mut totals, mut leaving) =
        clumps.advance(attempt, walls, setup.air_in(attempt), &mut s.grains);
    for (of_tile, gone) in move_grains(setup, attempt, findings, s) {
        totals = totals.and(of_tile);
        leaving.extend(gone);
    }
    totals.any_left = !leaving.is_empty();
    let escapes = remove_grains(setup, attempt, &leaving, s);
    let mut totals = setup.ranks.fold(totals, MotionTotals::and);
    if attempt.pass != Pass::Separation {
        let of_bodies = (s.machines.bodies.iter_mut()).map(|body| body.advance(attempt));
        totals = totals.and(of_bodies.fold(MotionTotals::default(), MotionTotals::and));
    }
    totals.turn_rate = totals.turn_rate.max(turn_rate);
    if totals.any_left {
        record.incidents.extend(setup.ranks.gather(escapes));
    }
    record.pistons = s.machines.walls.advance(attempt);

    if let Some(origins) = origins {
        origins.count_passages(&s.grains, s.machines.walls.cell(), attempt, &mut s.meters);
    }
    record.crossings.append(&mut s.meters.crossings);
    if !attempt.separating {
        (record.top_speed, record.kinetic_energy) = (totals.top_speed, totals.kinetic_energy);
    }
    s.contacts.take_impulses_back(attempt.pass);
    totals
}

/// Ends the compression pass of Poisson's law: enlarges the impulses, and applies them anew.
fn expand<T: Real>(setup: &Setup, attempt: &Attempt, s: &mut SimulationState<T>) {
    let (grains, machines, contacts) = (&s.grains, &mut s.machines, &mut s.contacts);
    for tile in &mut contacts.tiles {
        tile.models.expand(&mut tile.rows, attempt);
    }
    machines.links.expand(attempt);
    let again = &attempt.with_carry(1.0);
    build_contacts(setup, again, grains, machines, contacts);
    warm_start(setup, again, grains, machines, contacts);
    // This only loads the new motions of pistons and bodies into the rows. The next pass judges them.
    _ = guard(setup, again, grains, &s.grid, machines, contacts);
}

/// Adds a solve to the `record` and the meters, before anything moves. Returns the steps per unit
/// of time that the links need.
fn measure_solve<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    findings: &GuardFindings,
    s: &mut SimulationState<T>,
    record: &mut StepRecord,
) -> f64 {
    let (grains, tiles, machines) = (&s.grains, &s.contacts.tiles, &mut s.machines);
    if attempt.pass == Pass::Main {
        let (converged, step) = (record.converged, attempt.travel);
        let found = find_incidents(setup, findings, converged, step, grains, tiles);
        record.incidents.extend(found);
        record
            .incidents
            .extend(find_breaks(setup, attempt, grains, &s.contacts));
        (record.ticks, record.span) = (attempt.ticks, attempt.span);
        record.contacts = findings.loaded;
    }
    record.converged &= !findings.missed_pair;
    record.overlap = record.overlap.max(findings.overlap);
    if attempt.separating {
        return 0.0;
    }
    let on_walls = wall_impulses(&setup.ranks, attempt.pass, grains, &machines.walls, tiles);
    let on_bodies = (machines.bodies.iter()).map(|body| [body.push.linear, body.push.angular]);
    add_impulses(&mut record.wall_impulses, on_walls);
    add_impulses(&mut record.body_impulses, on_bodies.collect());
    add_surface_work(
        &setup.ranks,
        attempt,
        grains,
        &machines.walls,
        tiles,
        &mut record.surface_work,
    );
    add_to_maps(attempt, grains, &machines.walls, &s.contacts, &mut s.meters);
    add_to_spectra(attempt, grains, &machines.walls, &s.contacts, &mut s.meters);
    add_to_virial(attempt, grains, &s.contacts, &mut s.meters);
    machines.links.record_joints(attempt, &mut record.joints)
}

fn add_impulses(sums: &mut Vec<[DVec3; 2]>, mut later: Vec<[DVec3; 2]>) {
    for (sum, earlier) in later.iter_mut().zip(&*sums) {
        *sum = [sum[0] + earlier[0], sum[1] + earlier[1]];
    }
    *sums = later;
}

/// Lets the gaps of supplied contacts follow the motion of a `step`.
fn move_supplied<T: Real>(step: f64, contacts: &mut Contacts<T>) {
    let solved = &contacts.motions.solved;
    let velocity =
        |grain: u32| (solved.get(grain as usize)).map_or(DVec3::ZERO, GrainMotion::velocity);
    for tile in &contacts.tiles {
        for planar in tile
            .planar_contacts
            .iter()
            .take_while(|_| !tile.supplied.is_empty())
        {
            if let PlanarSource::Supplied(entry) = planar.source {
                let contact = &mut contacts.supplied[entry.number];
                let drift = tile.rows.drift(planar.row);
                let relative = velocity(planar.owner) - velocity(planar.other) - drift;
                contact.gap += step * relative.dot(contact.normal);
            }
        }
    }
}

/// Moves the single spheres, and gives the contacts their states for the next step. Returns for
/// each tile its totals, and each of its grains that has entered a sink, with that sink.
fn move_grains<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    findings: &GuardFindings,
    s: &mut SimulationState<T>,
) -> Vec<(MotionTotals, Vec<(usize, u32)>)> {
    let (walls, grains, contacts) = (&s.machines.walls, &mut s.grains, &mut s.contacts);
    let (params, motions, cell) = (&setup.params, &contacts.motions, walls.cell());
    let gained_speed = params.gravity.length() * params.longest_step();
    let strain = attempt.travel * walls.strain_rate(attempt);
    let strains = strain != StrainRate::default();
    let spheres = grains.spheres.par_chunks_mut(setup.tile_size());
    let outcomes = spheres.zip(&mut contacts.tiles).map(|(spheres, tile)| dispatch!(setup.level, simd => {
        if !attempt.pass.is_extra() {
            (tile.models).end_step(&mut tile.rows, findings.wedge_too_deep, (attempt, params));
        }
        let proxies = &grains.proxies[tile.first..];
        let own = spheres.iter_mut().zip(proxies).zip(&motions.solved[tile.first..]);
        for (((sphere, proxy), solved), index) in own.zip(tile.first..) {
            if proxy.role != Role::Gone && (sphere.template == NONE || proxy.fixed) {
                if strains {
                    sphere.position += strain * (sphere.position - cell.center);
                }
                move_sphere(sphere, solved, motions.flights.get(index), attempt);
                if strains {
                    // A grain that rises into faster flow keeps its own speed.
                    sphere.velocity.x -= strain.shear * sphere.velocity.z;
                }
            }
        }
        if let Some(air) = setup.air_in(attempt) {
            let singles = spheres.iter_mut().filter(|sphere| sphere.template == NONE);
            singles.for_each(|sphere| blow_on(sphere, air, &cell, attempt));
        }
        let (mut totals, mut leaving) = (MotionTotals::default(), Vec::new());
        for ((sphere, proxy), index) in spheres.iter().zip(proxies).zip(tile.first..) {
            let is_alone = sphere.template == NONE;
            let skin = proxy.reach() - sphere.radius;
            if proxy.role == Role::Gone {
                totals.skin += skin;
                continue;
            }
            totals.grains += usize::from(proxy.role == Role::Own);
            if proxy.fixed || proxy.role == Role::Ghost {
                continue;
            }
            if is_alone && let Some(sink) = walls.sink_at(sphere.position, attempt) {
                leaving.push((index, sink));
                continue;
            }
            let now = sphere.velocity + sphere.lag * attempt.gravity;
            // In air, a grain at rest holds the next step's buoyancy in its velocity.
            let speed = if setup.air_in(attempt).is_some() { now } else { sphere.velocity }.length();
            let speed2 = now.length_squared() + sphere.spin.length_squared() * SPIN_RATIO.recip();
            let leeway = skin - params.envelope_margin * sphere.radius;
            if is_alone {
                totals.kinetic_energy += 0.5 * speed2 / sphere.inverse_mass;
            }
            totals.add_speed(speed, params.pace_speed(speed, sphere.radius));
            let room = leeway - sphere.position.distance(proxy.center);
            totals.add_skin(skin, room, (speed + gained_speed).max(TINY));
        }
        if !attempt.separating {
            turn_spheres(simd, spheres, attempt.travel);
        }
        (totals, leaving)
    }));
    outcomes.collect()
}

#[inline(always)]
fn move_sphere<T: Real>(
    sphere: &mut Sphere,
    solved: &GrainMotion<T>,
    flight: Option<&Flight>,
    attempt: &Attempt,
) {
    let (velocity, spin) = (solved.velocity(), solved.spin());
    sphere.position += attempt.travel * velocity;
    if attempt.separating || sphere.inverse_mass == 0.0 {
        return;
    }
    let held_back = velocity - start_motion(sphere, flight, attempt).0;
    sphere.lag = attempt.lag_after(sphere.lag, held_back, attempt.gravity);
    sphere.velocity = flight.map_or(velocity, |flight| velocity + flight.surplus(attempt.step));
    sphere.spin = spin;
}

fn blow_on(sphere: &mut Sphere, air: &Airflow, cell: &Cell, attempt: &Attempt) {
    let (state, size) = (
        [cell.wrap(sphere.position), sphere.velocity],
        [sphere.radius, sphere.inverse_mass],
    );
    let kick = air.kick(state, size, attempt.gravity, attempt.span);
    sphere.velocity += kick;
    sphere.lag = Airflow::lag_after(sphere.lag, kick, attempt.gravity, attempt.span);
}

/// Removes the spheres that are `leaving` through a sink. Returns the grains among them that have
/// left the domain, which the last sink surrounds.
fn remove_grains<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    leaving: &[(usize, u32)],
    s: &mut SimulationState<T>,
) -> Vec<Incident> {
    let (grains, tiles) = (&mut s.grains, &s.contacts.tiles);
    let (boundaries, mut escapes) = (&s.machines.walls.boundaries, Vec::new());
    for &(index, sink) in leaving {
        grains.remove(index);
        let sphere = &grains.spheres[index];
        if grains.is_lead(sphere) {
            let id = sphere.id;
            s.meters.departures.push(Departure { id, sink });
            if boundaries.sink_logs[sink as usize]
                && let Some(track) = Track::of(grains, index, &s.machines.walls.cell(), attempt)
            {
                s.meters.log_departure(&track, sink);
            }
            if boundaries.has_escape && sink as usize + 1 == boundaries.sinks.len() {
                let escape = incident(setup, IncidentKind::Escape, (index, 0.0), grains, tiles);
                escapes.push(escape);
            }
        }
    }
    escapes
}
