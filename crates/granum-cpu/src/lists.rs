//! Lists that are filled anew at every search, and keep little more memory than they need.

/// Lists of varying length, stored end to end.
#[derive(Clone)]
pub struct Lists<X> {
    pub starts: Vec<u32>,
    pub items: Vec<X>,
}

impl<X> Default for Lists<X> {
    fn default() -> Self {
        Self {
            starts: vec![0],
            items: Vec::new(),
        }
    }
}

impl<X> Lists<X> {
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    /// Ends the list that the items pushed since the last call make up.
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn range(&self, list: usize) -> std::ops::Range<usize> {
        self.starts[list] as usize..self.starts[list + 1] as usize
    }

    pub fn get(&self, list: usize) -> &[X] {
        &self.items[self.range(list)]
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.starts) + bytes(&self.items)
    }
}

granum_base::stored!(Lists<T> { starts, items });

pub fn bytes<X>(list: &Vec<X>) -> usize {
    list.capacity() * size_of::<X>()
}

/// Makes room for `length` items, with at most a tenth to spare. By itself a `Vec` would double,
/// and keep the most that it ever needed.
pub fn fit<X>(list: &mut Vec<X>, length: usize) {
    let slack = length / 32 + 8;
    if list.capacity() < length {
        list.reserve_exact(length + slack - list.len());
    } else if list.capacity() > length + 3 * slack {
        list.shrink_to(length + slack);
    }
}

/// Replaces the items by `length` copies of `blank`.
pub fn refill<X: Clone>(list: &mut Vec<X>, length: usize, blank: X) {
    list.clear();
    fit(list, length);
    list.resize(length, blank);
}
