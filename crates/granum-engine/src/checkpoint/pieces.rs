//! The grains in a checkpoint: whole if one process has had few, and otherwise in pieces.

use std::ops::Range;

use granum_base::{Carried, Error, Result, encoded, stored};
use granum_model::sections::{GRAINS, HOST, PIECE, REGISTER, STATE};
use granum_model::{Checkpoint, Grain, Sections};

use super::state::State;
use crate::backend::Backend;
use crate::data::{ContactMemory, LocalGrains, Sphere};
use crate::grains::{EntryList, GrainEntries, GrainEntry, InserterState};
use crate::host::HostState;
use crate::tasks::readings::to_grains;

/// Some of the grains, which continue the section `state`.
struct Piece {
    spheres: Vec<Sphere>,
    /// Of each sphere's grain.
    entries: Vec<GrainEntry>,
    /// Those that the spheres own.
    contacts: Vec<ContactMemory>,
}

/// The section that goes with pieces. The entries of the host's grain table are then empty.
struct PieceIndex {
    /// The number of ranks that wrote them.
    writers: usize,
    /// The number of ids that the run has given out.
    ids: u32,
    /// The grains that wait for an inserter to return them, by id.
    waiting: EntryList,
}

// These are part of the format.
stored! {
    Piece { spheres, entries, contacts }
    PieceIndex { writers, ids, waiting }
}

/// Collective: adds the sections `host`, `state` and `grains`. The `state` has no grains yet.
pub(super) fn save_state(
    backend: &mut impl Backend,
    mut state: State,
    out: &mut dyn Sections,
) -> Result<()> {
    let (mut bytes, host) = (Vec::new(), backend.host());
    let (writers, ids) = (host.ranks().count(), host.grain_table.entries.ids);
    let grains: Vec<Grain> = if writers == 1 && ids as usize <= PIECE {
        let all = read_grains(backend, 0..ids)?;
        (state.spheres, state.history.contacts) = (all.spheres, all.contacts);
        host.save(&mut bytes);
        as_given(host, state.spheres.clone())
    } else {
        let mut number = 0;
        for ids in host.grain_table.entries.id_ranges() {
            save_pieces(host, &read_grains(backend, ids)?, &mut number, out);
        }
        let waiting = waiting_grains(host);
        let index = PieceIndex {
            writers,
            ids,
            waiting,
        };
        out.add(REGISTER, &encoded(&index));
        let host = backend.host_mut();
        let entries = std::mem::replace(&mut host.grain_table.entries, GrainEntries::new(false, 0));
        host.save(&mut bytes);
        host.grain_table.entries = entries;
        Vec::new()
    };
    let names = backend.host().grain_table.names();
    out.add(HOST, &bytes);
    out.add(STATE, &encoded(&state));
    out.add(GRAINS, &encoded(&(names, grains)));
    Ok(())
}

/// Collective: the spheres of the grains with these `ids` and the contacts that they own, in order.
fn read_grains(backend: &impl Backend, ids: Range<u32>) -> Result<LocalGrains> {
    let (ranks, table) = (backend.host().ranks(), &backend.host().grain_table);
    let is_wanted = |sphere: u32| ids.contains(&table.owner(sphere));
    // On ranks an owner that is not here is a ghost, whose contact goes to the other grain.
    let is_kept = |owner: u32| ranks.are_several() || table.holds_sphere(owner);
    let mut grains = LocalGrains::default();
    let mut read = || {
        backend.visit_spheres(&mut |sphere| {
            if is_wanted(sphere.id) {
                grains.spheres.push(*sphere);
            }
        })?;
        backend.visit_contact_memories(&mut |contact| {
            if is_wanted(contact.owner) && is_kept(contact.owner) {
                grains.contacts.push(contact);
            }
        })
    };
    ranks.agree(read())?;
    grains.tidy(table.has_convex_shapes());
    Ok(grains)
}

/// The grains as a scene takes them: without the even flow of a straining cell, on top of which
/// the velocities of its own grains come.
fn as_given(host: &HostState, spheres: Vec<Sphere>) -> Vec<Grain> {
    let (cell, units) = (host.cell(), &host.units);
    let mut grains = to_grains(host, spheres);
    for grain in grains.iter_mut().filter(|grain| !grain.is_fixed()) {
        let flow = cell.strain_rate() * (units.point(grain.position()) - cell.center);
        *grain = grain.with_velocity(grain.velocity() - flow * units.speed());
    }
    grains
}

/// Adds `grains` as pieces, from the `number` on.
fn save_pieces(host: &HostState, grains: &LocalGrains, number: &mut usize, out: &mut dyn Sections) {
    let grain_table = &host.grain_table;
    let (mut spheres, mut contacts) = (&grains.spheres[..], &grains.contacts[..]);
    // A clump stays in one piece.
    while let Some(last) = spheres.get(PIECE - 1).or(spheres.last()) {
        let is_in = |id: u32| grain_table.owner(id) <= grain_table.owner(last.id);
        let (own, owned);
        (own, spheres) = spheres.split_at(spheres.partition_point(|s| is_in(s.id)));
        (owned, contacts) = contacts.split_at(contacts.partition_point(|c| is_in(c.owner)));
        let entry = |sphere: &Sphere| grain_table.entries.entry(grain_table.owner(sphere.id));
        let piece = Piece {
            spheres: own.to_vec(),
            entries: own.iter().map(entry).collect(),
            contacts: owned.to_vec(),
        };
        let place = (host.ranks().rank(), *number);
        out.add_piece(STATE, place, &encoded(&piece));
        out.add_piece(GRAINS, place, &encoded(&as_given(host, piece.spheres)));
        *number += 1;
    }
}

/// Restores the host state, and returns this rank's share of the state and the number of ranks that
/// wrote it. Neither is checked yet.
pub(super) fn load_state(host: &mut HostState, checkpoint: &Checkpoint) -> Result<(State, usize)> {
    let mut bytes = checkpoint.section(HOST)?;
    if !(host.restore(&mut bytes).is_some() && bytes.is_empty()) {
        return Err(checkpoint.unusable(HOST));
    }
    let (mut state, ranks): (State, _) = (checkpoint.value(STATE)?, host.ranks().clone());
    if ranks.are_several() && !state.history.supplied.is_empty() {
        return Err(checkpoint.locate(Error::input(
            "the checkpoint holds contacts that a program supplied, which ranks cannot share",
            "continue it in one process",
        )));
    }
    if !ranks.is_first() {
        // The first takes the grains that are in no piece, and what the meters have summed.
        state.spheres.clear();
        state.history.contacts.clear();
        state.passed.fill(0.0);
        state.maps.iter_mut().for_each(|map| map.fill([0.0; 3]));
    }
    if !checkpoint.has(REGISTER) {
        if ranks.are_several() {
            let whole = &host.grain_table.entries;
            let held = (0..whole.ids).filter(|&id| whole.holds(id) && ranks.is_first());
            let held: Vec<_> = held.map(|id| (id, whole.entry(id))).collect();
            let part = GrainEntries::of(&ranks, whole.ids, held, waiting_grains(host));
            host.grain_table.entries = part.ok_or_else(|| checkpoint.unusable(HOST))?;
        }
        return Ok((state, 1));
    }
    let (index, mut held): (PieceIndex, _) = (checkpoint.value(REGISTER)?, Vec::new());
    for piece in checkpoint.pieces::<Piece>(STATE) {
        let piece = piece?;
        let ids = piece.spheres.iter().map(|s| host.grain_table.owner(s.id));
        held.extend(ids.zip(piece.entries));
        state.spheres.extend(piece.spheres);
        state.history.contacts.extend(piece.contacts);
    }
    state.sort();
    let entries = (host.grain_table.could_have_given(index.ids))
        .then(|| GrainEntries::of(&ranks, index.ids, held, index.waiting));
    host.grain_table.entries = (entries.flatten()).ok_or_else(|| checkpoint.unusable(REGISTER))?;
    Ok((state, index.writers))
}

/// The grains that have left and will return, by id.
fn waiting_grains(host: &HostState) -> EntryList {
    let grains = &host.grain_table;
    let returned = grains.returned.iter().flatten().copied();
    let ids = returned.chain(host.inserters.iter().flat_map(InserterState::returning));
    let mut ids: Vec<u32> = ids.filter(|&id| grains.entries.has_left(id)).collect();
    ids.sort_unstable();
    (ids.into_iter().map(|id| (id, grains.entries.entry(id)))).collect()
}
