//! The host's part in finding the contacts of bodies on the device: it lists the pairs of shapes.
//! See `shaders/machines/shape_pairs.wgsl`.

use std::collections::HashMap;

use granum_base::Result;
use granum_engine::CachedContact;

use crate::protocol::structs::{BodyMemory, ShapePair};
use crate::protocol::{Array, Tally};
use crate::state::DeviceState;
use crate::{download, upload};

/// Lets the device find the contacts from the next step on, as those that left these `memories`
/// continue. That step begins by asking for a list.
pub fn take_over_body_contacts(state: &mut DeviceState, memories: &[CachedContact]) -> Result<()> {
    let Some(lister) = state.lister.clone() else {
        return Ok(());
    };
    let mut end = 0;
    let pairs = memories.chunk_by(|a, b| a.parts == b.parts).map(|own| {
        end += own.len() as u32;
        ShapePair::new(&lister, own[0].parts, [end - own.len() as u32, end])
    });
    upload::set_shape_pairs(state, pairs.collect(), memories.len())?;
    upload::set_owners(state, &lister, Vec::new())?;
    let buffers = &state.buffers;
    buffers.fill(Array::BodyMemory, memories.iter().map(BodyMemory::from))?;
    buffers.overwrite(Array::ListedBox, &[])?;
    buffers.overwrite(Array::LastPlacement, &[])?;
    (
        state.uniforms.finds_body_contacts,
        state.uniforms.body_contacts,
    ) = (1, 0);
    Ok(())
}

/// Lists the pairs anew, for the step that the device has begun. Each keeps its memories.
pub(super) fn list_shape_pairs(state: &mut DeviceState) -> Result<()> {
    let Some(lister) = state.lister.clone() else {
        return Ok(());
    };
    let (owners, old) = download::owners_and_pairs(state, Array::Placement)?;
    state.uncounted_readbacks += 1;
    let list = lister.list(&owners);
    let remembered = old
        .iter()
        .filter(|pair| pair.memories[0] < pair.memories[1]);
    let memories: HashMap<_, _> = (remembered.map(|p| ([p.first, p.second], p.memories))).collect();
    let pair = |shapes: &[u32; 2]| {
        ShapePair::new(
            &lister,
            *shapes,
            memories.get(shapes).copied().unwrap_or_default(),
        )
    };
    upload::set_shape_pairs(state, list.pairs.iter().map(pair).collect(), 0)?;
    upload::set_shape_list(state, &lister, &list)?;
    state.reset(Tally::ShapesMoved);
    Ok(())
}
