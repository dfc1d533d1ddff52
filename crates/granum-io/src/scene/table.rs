//! Typed access to one table of a scene file.
//!
//! A table's module declares its keys, gives them to [`Table::allow`], and reads each in one line.
//! Defaults are written back, so that the tree ends as the resolved scene.

use std::ops::Mul;

use granum_model::{Error, Result};

use super::keys::Keys;
use super::setting::Setting;
use super::tree::{Entries, Node, Place, Value, find, find_or_add};
use crate::message::{listed, quoted, suggest, undefined};

pub(super) struct Table<'a> {
    entries: &'a mut Entries,
    pub place: Place,
    /// As a message calls it, such as `[solver]`.
    title: String,
    /// Those that it was last allowed.
    keys: Keys,
}

impl<'a> Table<'a> {
    pub fn open(node: &'a mut Node, title: impl Into<String>) -> Result<Self> {
        let (place, title) = (node.place.clone(), title.into());
        match &mut node.value {
            Value::Table(entries) => Ok(Self {
                entries,
                place,
                title,
                keys: Keys::default(),
            }),
            other => Err(place.refuse(
                format!("{title} is {other}, but it must be a table"),
                "write it as { key = value, ... }, or under a heading in single brackets",
            )),
        }
    }

    /// Refuses every key but these, whose words and defaults then hold.
    pub fn allow(&mut self, keys: Keys) -> Result<()> {
        self.keys = keys;
        self.allow_only(&keys.names())
    }

    /// Refuses every key but those of these names.
    pub fn allow_only(&self, names: &[&str]) -> Result<()> {
        let is_stray = |(key, _): &&(String, Node)| !names.contains(&key.as_str());
        let Some((key, node)) = self.entries.iter().find(is_stray) else {
            return Ok(());
        };
        let (title, listing) = (&self.title, node.place.listing());
        Err(node.place.refuse(
            format!("unknown key {} in {title}{listing}", quoted(key)),
            suggest(key, names, "keys here"),
        ))
    }

    /// The word under `type`, and the one of `types` that it chooses.
    pub fn type_among(&mut self, types: &[Keys]) -> Result<(&'static str, Keys)> {
        let rules = Vec::from_iter(types.iter().filter_map(|keys| keys.rule_of("type")));
        let words = Vec::from_iter(rules.iter().flat_map(|rule| rule.words()));
        let index = self.index_among("type", &words, rules.iter().find_map(|rule| rule.default))?;
        Ok((words[index], types[index]))
    }

    /// Returns the word under `type`, and allows only the keys of that type.
    pub fn allow_typed(&mut self, types: &[Keys]) -> Result<&'static str> {
        let (word, keys) = self.type_among(types)?;
        self.allow(keys).map(|()| word)
    }

    pub fn node(&self, key: &str) -> Option<&Node> {
        find(self.entries, key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.node(key).is_some()
    }

    /// Where `key` is, or else the table.
    pub fn place_of(&self, key: &str) -> &Place {
        self.node(key).map_or(&self.place, |node| &node.place)
    }

    pub fn get<T: Setting>(&self, key: &str) -> Result<Option<T>> {
        self.node(key).map(|node| T::read(node, key)).transpose()
    }

    pub fn need<T: Setting>(&self, key: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| self.missing(key, T::FORM))
    }

    /// The value of `key`, or else its declared default, which the resolved scene then shows.
    pub fn or_default<T: Setting>(&mut self, key: &str) -> Result<T> {
        let value = match self.keys.rule_of(key).and_then(|rule| rule.default) {
            Some(text) if !self.has(key) => T::read(&Node::from_literal(text, &self.place), key)?,
            _ => self.need(key)?,
        };
        self.resolve(key, &value);
        Ok(value)
    }

    /// The value of `key`, or else a `default` that the code gives, which is shown likewise.
    pub fn or<T: Setting>(&mut self, key: &str, default: T) -> Result<T> {
        let value = self.get(key)?.unwrap_or(default);
        self.resolve(key, &value);
        Ok(value)
    }

    /// Passes `key`, if it is there, to a method of `builder`.
    pub fn apply<B, T: Setting>(&self, key: &str, builder: B, with: fn(B, T) -> B) -> Result<B> {
        Ok(match self.get(key)? {
            Some(value) => with(builder, value),
            None => builder,
        })
    }

    /// Sets what the resolved scene shows for `key`.
    pub fn resolve(&mut self, key: &str, value: &impl Setting) {
        let node = self.given_or_default(key);
        node.value = value.to_value(&node.place);
    }

    /// The value of `key`, which is first added as an empty table if it is absent.
    fn given_or_default(&mut self, key: &str) -> &mut Node {
        let mut place = self.place.clone();
        place.is_default = true;
        find_or_add(self.entries, key, &place)
    }

    /// A number above zero, if `key` is there.
    pub fn positive(&self, key: &str, help: &str) -> Result<Option<f64>> {
        match self.get::<f64>(key)? {
            Some(value) if value <= 0.0 => Err(self
                .place_of(key)
                .refuse(format!("{key} is {value:?}, but it must be positive"), help)),
            value => Ok(value),
        }
    }

    /// A number of zero or more, if `key` is there.
    pub fn non_negative(&self, key: &str, help: &str) -> Result<Option<f64>> {
        match self.get::<f64>(key)? {
            Some(value) if value < 0.0 => {
                let message = format!("{key} is {value:?}, but it must be zero or more");
                Err(self.place_of(key).refuse(message, help))
            }
            value => Ok(value),
        }
    }

    /// A length above zero, which is needed.
    pub fn length(&self, key: &str) -> Result<f64> {
        let length = self.positive(key, "give it in metres")?;
        length.ok_or_else(|| self.missing(key, "a number of metres"))
    }

    /// Which of `keys` is there. They exclude each other.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> Result<Option<&'k str>> {
        let mut given = keys.iter().copied().filter(|key| self.has(key));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => Err(self.place_of(second).refuse(
                format!("both {first} and {second} are given"),
                "remove one of them",
            )),
            (only, _) => Ok(only),
        }
    }

    /// The same where one is needed. Without any, `message` is the error.
    pub fn need_one_of<'k>(&self, keys: &[&'k str], message: &str) -> Result<&'k str> {
        let help = || format!("give one of: {}", keys.join(", "));
        (self.one_of(keys)?).ok_or_else(|| self.place.refuse(message, help()))
    }

    /// The value of `key`, or else that of `other` times its `unit` in SI.
    pub fn in_either_unit<T: Setting + Mul<f64, Output = T>>(
        &self,
        key: &str,
        (other, unit): (&str, f64),
    ) -> Result<Option<T>> {
        self.one_of(&[key, other])?;
        let converted = self.get::<T>(other)?.map(|value| value * unit);
        Ok(self.get(key)?.or(converted))
    }

    /// The thing that `key` names among those called `known`, whose ids `find` gives.
    pub fn reference<'n, Id>(
        &self,
        key: &str,
        kind: &str,
        known: impl Iterator<Item = &'n str>,
        find: impl Fn(&str) -> Option<Id>,
    ) -> Result<Id> {
        let name: String = self.need(key)?;
        find(&name).ok_or_else(|| {
            let (known, heading) = (Vec::from_iter(known), format!("[[{kind}s]]"));
            undefined(kind, &name, &known, &heading).at(self.place_of(key).to_string())
        })
    }

    /// Which of its declared words `key` holds.
    pub fn word(&mut self, key: &str) -> Result<&'static str> {
        let rule = self.keys.rule_of(key);
        let words = rule.map(|rule| rule.words()).unwrap_or_default();
        Ok(words[self.index_among(key, &words, rule.and_then(|rule| rule.default))?])
    }

    /// The index among `words` of the one that `key` holds; without a `default` it is needed.
    pub fn index_among(
        &mut self,
        key: &str,
        words: &[&str],
        default: Option<&str>,
    ) -> Result<usize> {
        let choices = format!("one of: {}", listed(words));
        let word = match default {
            Some(default) => self.or(key, default.to_owned())?,
            None => self.get(key)?.ok_or_else(|| self.missing(key, &choices))?,
        };
        if let Some(index) = words.iter().position(|known| *known == word) {
            return Ok(index);
        }
        Err(self.place_of(key).refuse(
            format!("unknown {key} {} in {}", quoted(&word), self.title),
            suggest(&word, words, "choices"),
        ))
    }

    /// The items of the list `key`; none if it is absent.
    pub fn list(&self, key: &str) -> Result<&[Node]> {
        match self.node(key).map(|node| &node.value) {
            None => Ok(&[]),
            Some(Value::List(items)) => Ok(items),
            Some(other) => Err(self.place_of(key).refuse(
                format!("{key} is {other}, but it must be a list"),
                format!("put the items in [ ], or head each table with [[{key}]]"),
            )),
        }
    }

    /// The values in the list `key`, which is needed. A message calls one of them `item`.
    pub fn values<T: Setting>(&self, key: &str, item: &str) -> Result<Vec<T>> {
        if !self.has(key) {
            return Err(self.missing(key, "a list in [ ]"));
        }
        (self.list(key)?.iter().map(|node| T::read(node, item))).collect()
    }

    /// What `read` makes of the table under `key`, if there is one.
    pub fn optional<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Table) -> Result<T>,
    ) -> Result<Option<T>> {
        self.has(key).then(|| read(self.table(key)?)).transpose()
    }

    /// The table under `key`, which is needed.
    pub fn table(&mut self, key: &str) -> Result<Table<'_>> {
        if !self.has(key) {
            return Err(self.missing(key, "a table such as { type = \"...\", ... }"));
        }
        Table::open(self.given_or_default(key), key)
    }

    /// The table `[key]`, empty if it is absent.
    pub fn section(&mut self, key: &str) -> Result<Table<'_>> {
        Table::open(self.given_or_default(key), format!("[{key}]"))
    }

    /// The tables `[[key]]`.
    pub fn sections(&mut self, key: &str) -> Result<Vec<Table<'_>>> {
        self.list(key)?;
        let entry = self.entries.iter_mut().find(|(name, _)| name == key);
        match entry.map(|(_, node)| &mut node.value) {
            Some(Value::List(items)) => (items.iter_mut())
                .map(|item| Table::open(item, format!("[[{key}]]")))
                .collect(),
            _ => Ok(Vec::new()),
        }
    }

    /// The keys and values of a table whose keys the user chooses.
    pub fn entries(&mut self) -> impl Iterator<Item = (&str, &mut Node)> {
        (self.entries.iter_mut()).map(|(key, node)| (key.as_str(), node))
    }

    /// Gives an error of the model the line of its key, here or in a table within this one.
    pub fn locate(&self, error: Error) -> Error {
        if error.place().is_some() {
            return error;
        }
        let key = error.key().unwrap_or_default();
        let mut namesakes = Vec::from_iter(self.node(key));
        for (_, node) in self.entries.iter() {
            node.gather(key, &mut namesakes);
        }
        // Inner tables share names, such as `radius`, but a message quotes its number.
        let number = |node: &Node| f64::from_value(&node.value);
        let is_quoted = |number| error.message().contains(&format!("{key} is {number:?},"));
        let node = (namesakes.iter().find(|n| number(n).is_some_and(is_quoted)))
            .or(namesakes.iter().find(|n| number(n).is_none()))
            .copied()
            .or(self.node(key));
        error.at(node.map_or(&self.place, |node| &node.place).to_string())
    }

    pub fn missing(&self, key: &str, form: &str) -> Error {
        let message = format!("{} has no {key}", self.title);
        self.place.refuse(message, format!("add {key}, as {form}"))
    }
}
