//! Typed access to one table of a study file, with the line of each error.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use glam::DVec3;
use granum_io::suggest;
use granum_model::{Error, Result};
use toml_edit::{Item, TableLike, TomlError, Value};

/// What a value must be, for an error, and how it is read.
pub(super) type Form<T> = (&'static str, fn(&Value) -> Option<T>);

pub(super) const NUMBER: Form<f64> = ("a finite number, without quotes or a unit", |value| {
    let whole = value.as_integer().map(|number| number as f64);
    value
        .as_float()
        .or(whole)
        .filter(|number| number.is_finite())
});
pub(super) const POSITIVE: Form<f64> = ("a number above zero, without quotes or a unit", |value| {
    NUMBER.1(value).filter(|&number| number > 0.0)
});
pub(super) const TEXT: Form<String> = ("some text in quotes", |value| {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(Into::into)
});
pub(super) const TEXTS: Form<Vec<String>> = ("a list of texts, like [\"a\", \"b\"]", |value| {
    value.as_array()?.iter().map(TEXT.1).collect()
});
pub(super) const POINT: Form<DVec3> = ("three numbers in m, like [0, 0, 1.5]", |value| {
    let numbers: Option<Vec<f64>> = value.as_array()?.iter().map(NUMBER.1).collect();
    <[f64; 3]>::try_from(numbers?).ok().map(DVec3::from)
});

/// A message shows this many characters of a value.
const SHOWN: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub path: &'a Path,
    pub content: &'a str,
}

impl Text<'_> {
    pub fn syntax_error(&self, error: &TomlError) -> Error {
        let (before, after) = (error.span())
            .and_then(|span| self.content.split_at_checked(span.start))
            .unwrap_or_default();
        let start = before.rsplit('\n').next().unwrap_or_default();
        let line = start
            .chars()
            .chain(after.chars().take_while(|&letter| letter != '\n'));
        let line = String::from_iter(line.take(SHOWN));
        Error::input(
            format!(
                "not valid TOML: {}, in {:?}",
                error.message(),
                line.trim_end()
            ),
            "use plain spaces, straight quotes, numbers like 5e-4, forward slashes in paths, each \
             key once, LF or CRLF line ends, and no lines of ```",
        )
        .at(self.place(error.span()))
    }

    /// Such as `study.toml:12`.
    fn place(&self, span: Option<Range<usize>>) -> String {
        let before = span.and_then(|span| self.content.as_bytes().get(..span.start));
        let ends = before.map(|bytes| bytes.iter().filter(|&&byte| byte == b'\n').count());
        let line = ends.map_or(String::new(), |ends| format!(":{}", ends + 1));
        format!("{}{line}", self.path.display())
    }
}

pub(super) struct Section<'a> {
    text: Text<'a>,
    table: &'a dyn TableLike,
    /// As a message calls it, such as `[[keys]]`.
    title: String,
    span: Option<Range<usize>>,
}

impl<'a> Section<'a> {
    pub fn root(text: Text<'a>, table: &'a dyn TableLike) -> Self {
        let (title, span) = ("the study".into(), None);
        Self {
            text,
            table,
            title,
            span,
        }
    }

    fn inner(&self, table: &'a dyn TableLike, title: &str, span: Option<Range<usize>>) -> Self {
        let (text, title) = (self.text, title.into());
        Self {
            text,
            table,
            title,
            span,
        }
    }

    /// Where `key` is, or else the table.
    pub fn place_of(&self, key: &str) -> String {
        let span = self.table.key(key).and_then(toml_edit::Key::span);
        self.text.place(span.or(self.span.clone()))
    }

    pub fn refuse(&self, key: &str, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::input(message, help).at(self.place_of(key))
    }

    /// Refuses every key but these.
    pub fn allow(&self, known: &[&str]) -> Result<()> {
        let Some((key, _)) = self.table.iter().find(|(key, _)| !known.contains(key)) else {
            return Ok(());
        };
        let message = format!("unknown key {key:?} in {}", self.title);
        Err(self.refuse(key, message, suggest(key, known, "keys here")))
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// The error for a `key` whose value is not of this `form`.
    pub fn misshapen(&self, key: &str, form: &str) -> Error {
        let span = self
            .table
            .get(key)
            .and_then(Item::as_value)
            .and_then(Value::span);
        let written = span.and_then(|span| self.text.content.get(span));
        let written = String::from_iter(written.unwrap_or("a table").chars().take(SHOWN));
        let message = format!("{key} is {written}, which the study cannot take");
        self.refuse(key, message, format!("make it {form}"))
    }

    pub fn get<T>(&self, key: &str, (form, read): Form<T>) -> Result<Option<T>> {
        let value = |item: &Item| {
            item.as_value()
                .and_then(read)
                .ok_or_else(|| self.misshapen(key, form))
        };
        self.table.get(key).map(value).transpose()
    }

    pub fn need<T>(&self, key: &str, form: Form<T>) -> Result<T> {
        self.get(key, form)?
            .ok_or_else(|| self.missing(key, form.0))
    }

    pub fn missing(&self, key: &str, form: &str) -> Error {
        let message = format!("{} has no {key}", self.title);
        self.refuse(key, message, format!("add {key}, as {form}"))
    }

    /// A whole number within `range`, or else the `usual` one.
    pub fn count(&self, key: &str, range: RangeInclusive<usize>, usual: usize) -> Result<usize> {
        let Some(item) = self.table.get(key) else {
            return Ok(usual);
        };
        let form = format!("a whole number from {} to {}", range.start(), range.end());
        let count = item.as_integer().and_then(|count| count.try_into().ok());
        (count.filter(|count| range.contains(count))).ok_or_else(|| self.misshapen(key, &form))
    }

    /// The table under `key`, of which `form` is an example.
    pub fn section(&self, key: &str, form: &str) -> Result<Self> {
        let table = self.table.get(key).and_then(Item::as_table_like);
        let table = table.ok_or_else(|| self.misshapen(key, &format!("a table, like {form}")))?;
        Ok(self.inner(
            table,
            key,
            self.table.key(key).and_then(toml_edit::Key::span),
        ))
    }

    /// The tables `[[key]]`, of which there must be from one to `most`.
    pub fn sections(&self, key: &str, most: usize) -> Result<Vec<Self>> {
        let title = format!("[[{key}]]");
        let form = format!("from 1 to {most} tables, each under the heading {title}");
        let inline = |v: &'a Value| Some(self.inner(v.as_inline_table()?, &title, v.span()));
        let sections: Option<Vec<Self>> = match self.table.get(key) {
            None => return Err(self.missing(key, &form)),
            Some(Item::ArrayOfTables(tables)) => Some(
                tables
                    .iter()
                    .map(|t| self.inner(t, &title, t.span()))
                    .collect(),
            ),
            Some(item) => item
                .as_array()
                .and_then(|list| list.iter().map(inline).collect()),
        };
        match sections {
            Some(sections) if sections.len() > most => {
                let message = format!("{key} has {} entries", sections.len());
                Err(self.refuse(key, message, format!("give at most {most}")))
            }
            Some(sections) if !sections.is_empty() => Ok(sections),
            _ => Err(self.misshapen(key, &form)),
        }
    }
}
