//! A scene file's values, each with the place it came from.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use granum_model::{Error, Result};
use toml_edit::{Document, Item, TableLike};

use crate::message::{excerpt, quoted};

/// A position in a scene file, or an override.
#[derive(Clone, Debug)]
pub(super) struct Place {
    source: Arc<Source>,
    /// In bytes. `None` stands for the source as a whole.
    offset: Option<usize>,
    /// Whether the source is silent here, and the reader supplied the value.
    pub is_default: bool,
}

#[derive(Debug)]
struct Source {
    name: String,
    text: String,
    /// The offset of each line's end, once a place has been shown.
    line_ends: OnceLock<Vec<usize>>,
}

impl Place {
    /// All of `text`, which errors call `name`.
    pub fn whole(name: String, text: String) -> Self {
        Self {
            source: Arc::new(Source {
                name,
                text,
                line_ends: OnceLock::new(),
            }),
            offset: None,
            is_default: false,
        }
    }

    /// The place of `span`, unless there is none or the source has no lines to tell apart.
    fn narrowed(&self, span: Option<Range<usize>>) -> Self {
        let span = span.filter(|_| !self.source.text.is_empty());
        Self {
            source: self.source.clone(),
            offset: span.map(|span| span.start).or(self.offset),
            is_default: self.is_default,
        }
    }

    fn line_number(&self) -> Option<usize> {
        let (offset, text, line_ends) = (self.offset?, &self.source.text, &self.source.line_ends);
        let ends = line_ends.get_or_init(|| text.match_indices('\n').map(|(end, _)| end).collect());
        Some(1 + ends.partition_point(|&end| end < offset))
    }

    fn line(&self) -> Option<&str> {
        self.source.text.lines().nth(self.line_number()? - 1)
    }

    /// The line itself, to end a message with.
    pub fn listing(&self) -> String {
        self.line_number().map_or(String::new(), |number| {
            let line = self.line().unwrap_or("");
            format!("\n  {number} | {}", excerpt(line.trim_ascii()))
        })
    }

    /// An error here.
    pub fn refuse(&self, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::input(message, help).at(self.to_string())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line_number() {
            Some(number) => write!(f, "{}:{number}", self.source.name),
            None => f.write_str(&self.source.name),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub place: Place,
}

/// The keys of a table, in the file's order.
pub(super) type Entries = Vec<(String, Node)>;

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(f64),
    Integer(i64),
    Text(String),
    Flag(bool),
    List(Vec<Node>),
    Table(Entries),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Integer(number) => Some(number as f64),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Node {
    /// Parses the TOML document that `place` holds.
    pub fn parse(place: &Place) -> Result<Self> {
        let document = Document::parse(place.source.text.as_str()).map_err(|error| {
            let place = place.narrowed(error.span());
            place.refuse(
                format!("not valid TOML: {}{}", error.message(), place.listing()),
                syntax_help(place.line().unwrap_or("")),
            )
        })?;
        Ok(Self::from_table(document.as_table(), place.clone()))
    }

    pub fn from_value(value: &toml_edit::Value, outer: &Place) -> Self {
        use toml_edit::Value as Toml;
        let place = outer.narrowed(value.span());
        let value = match value {
            Toml::Float(number) => Value::Number(*number.value()),
            Toml::Integer(number) => Value::Integer(*number.value()),
            Toml::String(text) => Value::Text(text.value().clone()),
            Toml::Datetime(date) => Value::Text(date.value().to_string()),
            Toml::Boolean(flag) => Value::Flag(*flag.value()),
            Toml::Array(list) => {
                Value::List(list.iter().map(|v| Self::from_value(v, &place)).collect())
            }
            Toml::InlineTable(table) => return Self::from_table(table, place),
        };
        Self { value, place }
    }

    /// The value that `text` spells in TOML, or else that text, as with a word without quotes.
    pub fn from_literal(text: &str, place: &Place) -> Self {
        let value = text.parse().unwrap_or_else(|_| text.into());
        Self::from_value(&value, place)
    }

    fn from_table(table: &dyn TableLike, place: Place) -> Self {
        let entries = table.iter().filter_map(|(key, item)| {
            let place = place.narrowed(table.key(key).and_then(toml_edit::Key::span));
            let section = |t: &toml_edit::Table| Self::from_table(t, place.narrowed(t.span()));
            let node = match item {
                Item::None => return None,
                Item::Value(value) => Self::from_value(value, &place),
                Item::Table(table) => section(table),
                Item::ArrayOfTables(tables) => Self {
                    value: Value::List(tables.iter().map(section).collect()),
                    place,
                },
            };
            Some((key.to_owned(), node))
        });
        let value = Value::Table(entries.collect());
        Self { value, place }
    }

    /// The keys and values, if this is a table.
    pub fn entries(&self) -> Option<&Entries> {
        match &self.value {
            Value::Table(entries) => Some(entries),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// The value of `key`, if this is a table that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        find(self.entries()?, key)
    }

    /// The `name` of an entry of a list.
    pub fn name(&self) -> Option<&str> {
        self.get("name")?.value.text()
    }

    /// Adds to `found` the values of `key` at any depth.
    pub fn gather<'a>(&'a self, key: &str, found: &mut Vec<&'a Self>) {
        found.extend(self.get(key));
        match &self.value {
            Value::Table(entries) => (entries.iter()).for_each(|(_, node)| node.gather(key, found)),
            Value::List(items) => items.iter().for_each(|item| item.gather(key, found)),
            _ => {}
        }
    }
}

/// The way out of a syntax error on `line`. The parser does not name what pasting brings along.
fn syntax_help(line: &str) -> &'static str {
    if line.trim_start().starts_with("```") {
        "remove the lines of ```, which belong to the page that the scene was copied from"
    } else if line.contains('\\') {
        "between double quotes a backslash starts an escape: write a path with forward slashes, or \
         between single quotes"
    } else if line.contains('\r') {
        "save the file with LF or CRLF line ends"
    } else {
        "use plain spaces, straight quotes around text, numbers like 5e-4, and each key once"
    }
}

pub(super) fn find<'a>(entries: &'a Entries, key: &str) -> Option<&'a Node> {
    let entry = entries.iter().find(|(name, _)| name == key);
    entry.map(|(_, node)| node)
}

/// The value of `key`, which is first added as an empty table at `place` if it is absent.
pub(super) fn find_or_add<'a>(entries: &'a mut Entries, key: &str, place: &Place) -> &'a mut Node {
    let index = entries.iter().position(|(name, _)| name == key);
    let index = index.unwrap_or_else(|| {
        let (value, place) = (Value::Table(Vec::new()), place.clone());
        entries.push((key.to_owned(), Node { value, place }));
        entries.len() - 1
    });
    &mut entries[index].1
}

/// As a message shows it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(&quoted(text)),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::List(items) => {
                let items = items.iter().take(40).map(|item| item.value.to_string());
                write!(f, "[{}]", excerpt(&items.collect::<Vec<_>>().join(", ")))
            }
            Self::Table(_) => f.write_str("a table"),
        }
    }
}
