//! Writes into a row what stays the same for as long as its contact is active.

use glam::DVec3;
use granum_base::{Cell, NONE};
use granum_engine::{Sphere, Surface};

use crate::grains::Grains;
use crate::machines::Walls;
use crate::rows::{ContactSides, Held, Holder, PlanarSource, RowHistory, split};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::Real;

/// What the rows are filled from.
pub struct RowFiller<'a> {
    pub setup: &'a Setup,
    pub grains: &'a Grains,
    pub cell: Cell,
    walls: &'a Walls,
    has_drift: bool,
    has_law: bool,
}

impl<'a> RowFiller<'a> {
    pub fn new(setup: &'a Setup, walls: &'a Walls, grains: &'a Grains) -> Self {
        Self {
            setup,
            grains,
            cell: walls.cell(),
            walls,
            has_drift: walls.drifts(),
            has_law: setup.params.has_contact_laws(walls.boundaries.is_driven),
        }
    }

    /// Adds the packs that the tile's colours have reserved.
    pub fn make_room<T: Real>(&self, tile: &mut Tile<T>) {
        let packs = tile.rows.colours.packs();
        tile.rows
            .grow(packs, self.has_drift, self.grains.has_convex_shapes);
        tile.models.grow(packs, self.setup.models, self.has_law);
    }

    /// Gives a `row` to the contact that is its `holder`. The row's history stays as it is.
    #[inline(always)]
    pub fn fill<T: Real>(&self, tile: &mut Tile<T>, row: u32, holder: Holder) {
        let slots = tile.slots_of(holder);
        tile.rows.assign(row, holder, slots);
        let (spheres, (pack, lane)) = (&self.grains.spheres, split(row));
        let owner = &spheres[tile.first + slots[0]];
        match holder.held() {
            Held::Pair(number) => {
                tile.pairs[number].row = row;
                let grains = [tile.first + slots[0], tile.grain_in(slots[1])];
                let (other, detail) = (&spheres[grains[1]], &mut tile.rows.details[pack]);
                (detail.offset).set(lane, self.grains.searched_offset(grains, &self.cell));
                detail.radius_sum[lane] = T::from_f64(owner.radius + other.radius);
                self.set_surface(tile, row, (owner, Some(other)), other.material, true);
            }
            Held::Planar(number) => {
                tile.planar_contacts[number].row = row;
                let planar = &tile.planar_contacts[number];
                let (other, wall) = (spheres.get(planar.other as usize), planar.wall as usize);
                let material = other.map_or_else(|| self.walls.data[wall].material, |o| o.material);
                let is_wall = matches!(planar.source, PlanarSource::Wall(_));
                let is_simple = is_wall && !self.walls.frames[wall].yields();
                if planar.convex().is_some() && other.is_some() {
                    let grains = [planar.owner, planar.other].map(|index| index as usize);
                    (tile.rows.details[pack].offset)
                        .set(lane, self.grains.searched_offset(grains, &self.cell));
                }
                self.set_surface(tile, row, (owner, other), material, is_simple);
            }
        }
    }

    /// Leaves a row unused.
    pub fn clear<T: Real>(&self, tile: &mut Tile<T>, row: u32) {
        tile.rows.assign(row, Holder::NONE, [tile.rows.still(); 2]);
        let sides = ContactSides {
            surface: &Surface::default(),
            owner_radius: 1.0,
            other_radius: None,
            sizes: (1.0, None),
            radius: 1.0,
            are_simple: true,
        };
        tile.models.set_surface(row, &sides, &self.setup.params);
        tile.set_history(row, &RowHistory::default());
        let (pack, lane) = split(row);
        tile.rows.packs[pack].previous.set(lane, DVec3::ZERO);
    }

    /// Sets what follows from the sizes and materials of a row's two sides. The other `is_simple` if
    /// it is a sphere or a wall that does not yield.
    #[inline(always)]
    fn set_surface<T: Real>(
        &self,
        tile: &mut Tile<T>,
        row: u32,
        (owner, other): (&Sphere, Option<&Sphere>),
        material: u32,
        is_simple: bool,
    ) {
        let (pack, lane) = split(row);
        let surface = &(self.setup.surfaces).between([owner.material, material], other.is_some());
        let sizes = (
            self.grains.size_of(owner),
            other.map(|other| self.grains.size_of(other)),
        );
        let radius = sizes.1.map_or(sizes.0, |other| other.min(sizes.0));
        tile.rows.details[pack].radius[lane] = T::from_f64(radius);
        tile.rows.packs[pack].friction[lane] = T::from_f64(surface.friction);

        let in_free_clump = |sphere: &Sphere| sphere.template != NONE && sphere.inverse_mass > 0.0;
        let sides = ContactSides {
            surface,
            owner_radius: owner.radius,
            other_radius: other.map(|other| other.radius),
            sizes,
            radius,
            are_simple: is_simple && !in_free_clump(owner) && !other.is_some_and(in_free_clump),
        };
        tile.models.set_surface(row, &sides, &self.setup.params);
    }
}
