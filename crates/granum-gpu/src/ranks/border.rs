//! Chooses the spheres that other ranks get as ghosts. Only those near another rank leave the device.
//! Twin of `shaders/ranks/border.wgsl`.

use std::collections::HashMap;

use bytemuck::Zeroable;
use granum_base::ranks::{Ball, Extent, border_windows};
use granum_base::{Halo, Result};
use granum_engine::params::{FINEST_REACH, GPU_TILE};

use super::exchange::RankStep;
use crate::device::decode;
use crate::protocol::structs::{BorderSphere, TileBounds};
use crate::protocol::{Array, Kernel, Tally};

/// What a search has found of a rank's spheres.
pub struct Border {
    /// How many it owns.
    pub own: u32,
    /// The indices of those to be sent, in the order of their halo slots.
    pub sent: Vec<u32>,
    /// The index of each former ghost, by its id.
    pub ghosts: HashMap<u32, u32>,
}

/// Collective: begins a new halo, once the skins are sized.
pub fn find_border(step: &mut RankStep<'_>) -> Result<Border> {
    let (own, margin) = open_windows(step)?;
    let (stored, uniforms) = (step.state.stored_grains(), &step.state.uniforms);
    let (cell, stride) = (uniforms.cell(), uniforms.stride);
    step.state.reset(Tally::Gathered);
    step.dispatch(Kernel::PackBorder, stored);
    let count = step.read(Tally::Gathered)?;
    step.exchange([(Array::BorderSphere, 0..count.into())], |halo, fetched| {
        let all = decode::<BorderSphere>(&fetched.arrays[0]);
        let (ghosts, near): (Vec<_>, Vec<_>) = all.partition(|sphere| sphere.members == 0);
        let (near, cell) = (
            whole_grains(near, stride),
            cell.after(fetched.plan.time.into()),
        );
        *halo = Halo::new(halo.ranks().clone());
        halo.lend_within(near.len(), |n| Some(near[n].ball()), margin, &cell);
        halo.export_whole_clumps(near.len(), |n| {
            (near[n].members > 1).then(|| near[n].id / stride)
        });
        let mut sent: Vec<usize> = halo.shared().collect();
        sent.sort_unstable();
        sent.dedup();
        halo.renumber(|n| sent.binary_search(&n).ok());
        Border {
            own,
            sent: sent.iter().map(|&n| near[n].index).collect(),
            ghosts: ghosts.iter().map(|ghost| (ghost.id, ghost.index)).collect(),
        }
    })
}

/// Collective: tells each tile which part of it lies near another rank. Returns the number of this
/// rank's spheres, and the margin within which spheres become ghosts.
fn open_windows(step: &mut RankStep<'_>) -> Result<(u32, f64)> {
    let (stored, uniforms) = (step.state.stored_grains(), &step.state.uniforms);
    let (cell, finest) = (uniforms.cell(), FINEST_REACH * f64::from(uniforms.radius));
    let clump_width = step.rank.clump_width;
    step.dispatch(Kernel::BoundTiles, stored);
    let wanted = (Array::TileBounds, 0..stored.div_ceil(GPU_TILE).into());
    let (own, margin, windows) = step.exchange([wanted], |halo, fetched| {
        let tiles: Vec<TileBounds> = decode(&fetched.arrays[0]).collect();
        let reach = tiles.iter().map(|tile| tile.reach).fold(0.0, f32::max);
        let reach = halo.ranks().largest(f64::from(reach) + 0.5);
        let (margin, cell) = (
            halo.margin(reach, finest),
            cell.after(fetched.plan.time.into()),
        );
        let extents = Vec::from_iter(tiles.iter().map(TileBounds::extent));
        // With a member that is needed, its whole clump must be in the windows.
        let windows = border_windows(halo.ranks(), &extents, margin + clump_width * reach, &cell);
        (tiles.iter().map(|tile| tile.grains).sum(), margin, windows)
    })?;
    let windows = windows.into_iter().map(TileBounds::of_window);
    step.state.buffers.fill(Array::TileBounds, windows)?;
    Ok((own, margin))
}

/// The `spheres` by index, without the members of clumps that lie partly outside the windows.
fn whole_grains(mut spheres: Vec<BorderSphere>, stride: u32) -> Vec<BorderSphere> {
    spheres.sort_unstable_by_key(|sphere| sphere.id);
    let grains = spheres.chunk_by(|a, b| (a.id ^ b.id) < stride);
    let whole = grains.filter(|members| members.len() == members[0].members as usize);
    let mut spheres = Vec::from_iter(whole.flatten().copied());
    spheres.sort_unstable_by_key(|sphere| sphere.index);
    spheres
}

impl TileBounds {
    fn extent(&self) -> Option<Extent> {
        (self.grains > 0).then(|| [self.low.as_dvec3(), self.high.as_dvec3()])
    }

    fn of_window(window: Option<Extent>) -> Self {
        window.map_or(Self::zeroed(), |[low, high]| Self {
            low: low.floor().as_ivec3(),
            grains: 1,
            high: high.ceil().as_ivec3(),
            reach: 0.0,
        })
    }
}

impl BorderSphere {
    /// A ball whose box holds its skin, whatever the fraction of its place.
    fn ball(&self) -> Ball {
        Ball {
            center: self.anchor.as_dvec3() + 0.5,
            reach: f64::from(self.reach) + 0.5,
        }
    }
}
