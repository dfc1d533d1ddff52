//! The index of each sphere in the arrays, by its id.

use std::num::NonZeroU32;

use granum_base::{NONE, Stored};
use granum_engine::ById;
use granum_model::MAX_IDS;

/// Each index is kept plus one, so that an empty slot takes no more room.
#[derive(Clone)]
pub struct IndexById(ById<NonZeroU32>);

impl IndexById {
    pub fn new() -> Self {
        Self(ById::new(0))
    }

    /// Whether the id was ever set.
    pub fn knows(&self, id: u32) -> bool {
        id < self.0.ids()
    }

    /// `NONE` for a sphere that is not here.
    #[inline]
    pub fn get(&self, id: u32) -> u32 {
        self.0.get(id).map_or(NONE, |next| next.get() - 1)
    }

    #[inline]
    pub fn set(&mut self, id: u32, index: u32) {
        match NonZeroU32::new(index.wrapping_add(1)) {
            Some(next) => self.0.insert(id, next),
            None => self.0.remove(id),
        }
    }

    /// The id and the index of each sphere that is here, by id.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.0.iter().map(|(id, next)| (id, next.get() - 1))
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl Stored for IndexById {
    fn put(&self, out: &mut impl granum_base::Output) {
        (self.0.ids(), self.iter().collect::<Vec<_>>()).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (ids, pairs): (u32, Vec<(u32, u32)>) = Stored::get(input)?;
        let mut indices = Self(ById::new(ids));
        for (id, index) in pairs {
            (id < ids && ids as usize <= MAX_IDS).then(|| indices.set(id, index))?;
        }
        Some(indices)
    }
}
