//! Puts a list of pairs of shapes on the device, with their links and the memories of their contacts.

use bytemuck::Zeroable;
use glam::DVec3;
use granum_base::{NONE, Result};
use granum_engine::params::NOT_LANDED;
use granum_engine::{CachedContact, Reach, ShapeList, ShapeLister};
use granum_geometry::bounds;

use super::machines::set_link_order;
use crate::protocol::structs::{BodyMemory, ListedBox, Owner, OwnerLink, ShapePair, split};
use crate::protocol::{Array, models};
use crate::state::DeviceState;

/// With more, the number of the deepest does not fit its word.
const MOST_SHAPE_PAIRS: usize = 1 << 28;

/// Also makes room for so many `contacts`.
pub fn set_shape_pairs(
    state: &mut DeviceState,
    pairs: Vec<ShapePair>,
    contacts: usize,
) -> Result<()> {
    if pairs.len() > MOST_SHAPE_PAIRS {
        let why = format!("its bodies have {} pairs of shapes", pairs.len());
        return Err(state.gpu.device().too_large(&why));
    }
    state.uniforms.shape_pairs = pairs.len() as u32;
    state.grow(|capacity, tuning| {
        capacity.shape_pairs = tuning.enough(capacity.shape_pairs, pairs.len() as u32);
        capacity.body_contacts = tuning.enough(capacity.body_contacts, contacts as u32);
    })?;
    state.buffers.fill(Array::ShapePair, pairs)
}

/// All of a list but its pairs.
pub fn set_shape_list(
    state: &mut DeviceState,
    lister: &ShapeLister,
    list: &ShapeList,
) -> Result<()> {
    let (joints, linkage) = (state.uniforms.joints, &list.linkage);
    let items = |item: u32| match item.checked_sub(joints) {
        Some(link) => {
            let pairs = &list.links[link as usize].1;
            [joints + pairs.start, joints + pairs.end]
        }
        None => [item, item + 1],
    };
    set_link_order(state, linkage, items)?;

    let mut owned = Vec::new();
    for tile in &linkage.tiles {
        let [.., end] = tile.colour_ends;
        for link in &linkage.links[tile.first_link as usize..end as usize] {
            let copies = link.slots.into_iter().filter(|&slot| slot != NONE);
            let copies = copies.map(|slot| tile.first_copy + slot);
            owned
                .extend(copies.map(|copy| (linkage.copies[copy as usize], copy, items(link.item))));
        }
    }
    let on_walls = (list.links.iter().zip(joints..))
        .filter(|((owners, _), _)| owners[1] >= state.uniforms.bodies);
    owned.extend(on_walls.map(|((owners, _), item)| (owners[1], NONE, items(item))));
    set_owners(state, lister, owned)?;
    state.buffers.fill(
        Array::ListedBox,
        listed_boxes(lister, list, state.uniforms.bodies),
    )
}

/// `owned` has, for each end of each link: its owner, its copy, and the link's items.
pub fn set_owners(
    state: &DeviceState,
    lister: &ShapeLister,
    mut owned: Vec<(u32, u32, [u32; 2])>,
) -> Result<()> {
    owned.sort_unstable();
    let owners = (0..state.uniforms.bodies + state.uniforms.walls).map(|owner| {
        let size = lister.size_of(owner as usize);
        Owner {
            links: [owner, owner + 1]
                .map(|next| owned.partition_point(|link| link.0 < next) as u32),
            reach: size.reach as f32,
            thickness: size.thickness as f32,
        }
    });
    state.buffers.fill(Array::Owner, owners)?;
    let links = owned.iter().map(|&(_, copy, [item, end_item])| OwnerLink {
        item,
        end_item,
        copy,
        spare: 0,
    });
    state.buffers.fill(Array::OwnerLink, links)
}

fn listed_boxes<'a>(
    lister: &ShapeLister,
    list: &'a ShapeList,
    bodies: u32,
) -> impl Iterator<Item = ListedBox> + use<'a> {
    let of_bodies =
        (lister.shapes().iter().zip(&list.reaches)).filter_map(|(shape, reach)| match reach {
            Reach::Box(corners) if shape.owner < bodies as usize => Some(*corners),
            _ => None,
        });
    let around_bodies = bounds(of_bodies.flatten());
    list.reaches.iter().map(move |reach| {
        let ([low, high], normal, ceiling) = match *reach {
            Reach::Box(corners) => (corners, None, 0.0),
            Reach::HalfSpace(normal, ceiling) => (around_bodies, Some(normal), ceiling),
        };
        let (center, half): (DVec3, DVec3) = (low.midpoint(high), (high - low) / 2.0);
        let (anchor, offset) = split(center);
        ListedBox {
            anchor,
            offset,
            reach: half.length() as f32,
            height: (center.dot(normal.unwrap_or_default()) - ceiling) as f32,
            half: normal.unwrap_or(half).as_vec3(),
            spare: 0,
        }
    })
}

impl ShapePair {
    /// Without contacts, and with `memories` that start and end there.
    pub fn new(lister: &ShapeLister, shapes: [u32; 2], memories: [u32; 2]) -> Self {
        Self {
            surface: models::pair_surface(&lister.surface(shapes)),
            first: shapes[0],
            second: shapes[1],
            memories,
            ..Self::zeroed()
        }
    }
}

impl From<&CachedContact> for BodyMemory {
    fn from(CachedContact { spot, history, .. }: &CachedContact) -> Self {
        Self {
            point: spot.point.as_vec3(),
            gap: spot.gap as f32,
            normal: spot.normal.as_vec3(),
            rebound: history.rebound.unwrap_or(NOT_LANDED) as f32,
            impulse: history.impulse.as_vec3(),
            spare: 0,
        }
    }
}
