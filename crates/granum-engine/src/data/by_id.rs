//! A table over ids whose memory follows the grains that are present, and not all that a run has had.

/// The ids of a page. Grains leave roughly in the order in which they came, so whole pages empty.
const PAGE: usize = 256;

#[derive(Clone, Debug)]
struct Page<T> {
    slots: [Option<T>; PAGE],
    filled: usize,
}

/// A value for some of the ids below [`ids`](Self::ids).
#[derive(Clone, Debug)]
pub struct ById<T> {
    pages: Vec<Option<Box<Page<T>>>>,
    ids: u32,
}

impl<T: Copy> ById<T> {
    /// An empty table, of which this many ids have been given out.
    pub fn new(ids: u32) -> Self {
        let pages = Vec::new();
        Self { pages, ids }
    }

    /// One more than the highest id that it has had.
    pub fn ids(&self) -> u32 {
        self.ids
    }

    /// The value of an id, if it has one.
    #[inline]
    pub fn get(&self, id: u32) -> Option<T> {
        self.pages.get(id as usize / PAGE)?.as_ref()?.slots[id as usize % PAGE]
    }

    /// Sets or replaces the value of an id.
    #[inline]
    pub fn insert(&mut self, id: u32, value: T) {
        let number = id as usize / PAGE;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        let page = self.pages[number].get_or_insert_with(|| {
            let slots = [None; PAGE];
            Box::new(Page { slots, filled: 0 })
        });
        page.filled += usize::from(page.slots[id as usize % PAGE].replace(value).is_none());
        self.ids = self.ids.max(id + 1);
    }

    /// Takes out the value of an id, if it has one.
    pub fn remove(&mut self, id: u32) {
        if let Some(place) = self.pages.get_mut(id as usize / PAGE)
            && let Some(page) = place
        {
            page.filled -= usize::from(page.slots[id as usize % PAGE].take().is_some());
            if page.filled == 0 {
                *place = None;
            }
        }
    }

    /// The ids that have a value, rising, and their values.
    pub fn iter(&self) -> impl Iterator<Item = (u32, T)> {
        let pages = (0u32..).step_by(PAGE).zip(&self.pages);
        pages
            .filter_map(|(first, page)| Some((first..).zip(&page.as_ref()?.slots)))
            .flatten()
            .filter_map(|(id, slot)| Some((id, (*slot)?)))
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.pages[..]) + self.pages.iter().flatten().count() * size_of::<Page<T>>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_ids_that_pass_through_leave_their_pages_behind() {
        let mut table = ById::new(0);
        for id in 0..1_000_000 {
            table.insert(id, f64::from(id));
            // The first stays for ever, as a rough floor does.
            if id > 300 {
                table.remove(id - 300);
            }
        }
        let held = table.iter().map(|(id, _)| id);
        assert!(held.eq([0].into_iter().chain(999_700..1_000_000)));
        assert_eq!(table.get(5), None);
        assert_eq!(table.get(999_999), Some(999_999.0));
        assert_eq!(table.ids(), 1_000_000);
        assert!(table.bytes() < 50_000, "{}", table.bytes());
    }
}
