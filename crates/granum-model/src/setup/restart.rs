//! Takes the grains of a checkpoint into another scene.

use granum_base::{ClumpId, Error, GrainId, Ranks, Result};

use crate::checkpoint::sections::GRAINS;
use crate::grains::spec::check_grain;
use crate::{Checkpoint, Grain, Scene};

/// The names of a scene's materials and of its clumps, and grains that use their ids.
type NamedGrains = ([Vec<String>; 2], Vec<Grain>);

/// Collective: this rank's share of the grains of `checkpoint`, with the ids that `scene` has for
/// their materials and clumps.
pub(crate) fn grains_for(scene: &Scene, checkpoint: &Checkpoint) -> Result<Vec<Grain>> {
    let (ranks, checkpoint) = (scene.ranks(), &checkpoint.share_for(scene.ranks())?);
    let ([materials, clumps], mut grains): NamedGrains = checkpoint.value(GRAINS)?;
    grains.retain(|_| ranks.is_first());
    let mut pieces = checkpoint.pieces::<Vec<Grain>>(GRAINS);
    ranks.agree(pieces.try_for_each(|piece| piece.map(|more| grains.extend(more))))?;
    let grains = renumbered(grains, ranks);
    let name_of = |names: &[String], index: usize| {
        (names.get(index).cloned()).ok_or_else(|| checkpoint.unusable(GRAINS))
    };
    let lacks = |kind: &str, name: &str| {
        Error::input(
            format!("the checkpoint has grains of the {kind} {name:?}, which the scene lacks"),
            format!("define a {kind} of that name"),
        )
    };
    let own_clump = |clump: ClumpId| {
        let name = name_of(&clumps, clump.index())?;
        scene.clump_id(&name).ok_or_else(|| lacks("clump", &name))
    };
    let own_materials: Vec<_> = materials
        .iter()
        .map(|name| scene.material_id(name))
        .collect();
    let convert = |grain: Grain| {
        let index = grain.material().index();
        let Some(&Some(material)) = own_materials.get(index) else {
            return Err(lacks("material", &name_of(&materials, index)?));
        };
        let grain = (grain.with_material(material))
            .with_clump(grain.clump_id().map(own_clump).transpose()?);
        check_grain(&grain, scene.materials(), scene.clumps()).map(|()| grain)
    };
    let grains = ranks.agree(grains.into_iter().map(convert).collect::<Result<Vec<_>>>());
    grains.map_err(|error| checkpoint.locate(error))
}

/// Collective: numbers the grains of all ranks from 0 in the order of their ids, and returns a share.
fn renumbered(grains: Vec<Grain>, ranks: &Ranks) -> Vec<Grain> {
    /// Ids go to the ranks in blocks of this many, so that each rank can renumber within its
    /// blocks.
    const BLOCK: u32 = 1024;
    let block = |grain: &Grain| (grain.number() / BLOCK) as usize;
    let mut grains = ranks.route(grains, |grain| block(grain) % ranks.count());
    grains.sort_unstable_by_key(Grain::number);
    let blocks = ranks.fold(grains.last().map_or(0, |last| block(last) + 1), usize::max);
    let mut counts = vec![0; blocks.max(1)];
    grains.iter().for_each(|grain| counts[block(grain)] += 1);
    ranks.add_up(&mut counts);
    let before = |sum: &mut u64, count| Some(std::mem::replace(sum, *sum + count));
    let mut next: Vec<u64> = counts.into_iter().scan(0, before).collect();
    for grain in &mut grains {
        let id = &mut next[block(grain)];
        *grain = grain.with_id(GrainId(*id as u32));
        *id += 1;
    }
    grains
}
