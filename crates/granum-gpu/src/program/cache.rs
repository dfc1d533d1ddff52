//! Keeps compiled programs, which are costly to make, without keeping all that were ever made.

use std::sync::Arc;

use granum_base::Result;

/// The values in use, and the last few that nobody holds any more.
pub struct PipelineCache<K, V> {
    /// The one last asked for comes first.
    entries: Vec<(K, Arc<V>)>,
    most_idle: usize,
}

impl<K: Clone + PartialEq, V> PipelineCache<K, V> {
    pub fn new(most_idle: usize) -> Self {
        Self {
            entries: Vec::new(),
            most_idle,
        }
    }

    /// The value of `key`, from `make` if it is not kept.
    pub fn get(&mut self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let value = match self.entries.iter().position(|(kept, _)| kept == key) {
            Some(place) => self.entries.remove(place).1,
            None => Arc::new(make()?),
        };
        self.entries.insert(0, (key.clone(), Arc::clone(&value)));
        let mut idle = 0;
        self.entries.retain(|(_, kept)| {
            let is_held = Arc::strong_count(kept) > 1;
            idle += usize::from(!is_held);
            is_held || idle <= self.most_idle
        });
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_idle_values_are_made_again() {
        let mut cache = PipelineCache::new(2);
        let mut made = String::new();
        let mut ask = |key: char| {
            let make = || {
                made.push(key);
                Ok(key)
            };
            cache.get(&key, make).unwrap()
        };
        let _held = ask('a');
        // Asking for b again leaves c the oldest when e comes.
        for key in "bcdbeabc".chars() {
            assert_eq!(*ask(key), key);
        }
        assert_eq!(made, "abcdec");
    }
}
