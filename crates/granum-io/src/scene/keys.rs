//! Declaring the keys of a table: name, meaning and unit, type, range and default.
//!
//! The reader takes from a declaration which keys and words it allows, and their defaults. The JSON
//! Schema is made from the same declarations. Serde's derive is not used, since it has no place for
//! the lines, suggestions and ways out of the reader's errors, or for writing defaults back.

/// Declares keys as `name: rule => "what editors show";`. A first text describes the table, and a
/// bare `OTHER_KEYS;` includes those. Messages list the keys in this order.
macro_rules! keys {
    (@entry $name:ident: $rule:expr $(=> $about:literal)?) => {
        Declared::Key(Key { name: stringify!($name), about: concat!($($about)?), rule: $rule })
    };
    (@entry $group:path) => {
        Declared::Group($group)
    };
    ($($table:literal;)?
     $($name:ident $(::$inner:ident)? $(: $rule:expr $(=> $about:literal)?)?;)*) => {
        Keys {
            about: concat!($($table)?),
            entries: &[$(keys!(@entry $name $(::$inner)? $(: $rule $(=> $about)?)?)),*],
        }
    };
}

/// Declares the types of a table as `tag("word") => "what it is" { its other keys }`.
macro_rules! types {
    ($($tag:expr => $about:literal { $($keys:tt)* })*) => {
        &[$(keys! { type: $tag => $about; $($keys)* }),*]
    };
}
pub(super) use {keys, types};

/// The keys of a table, or a group of keys that tables share.
#[derive(Clone, Copy, Default)]
pub(super) struct Keys {
    pub about: &'static str,
    pub entries: &'static [Declared],
}

pub(super) enum Declared {
    Key(Key),
    Group(Keys),
}

pub(super) struct Key {
    pub name: &'static str,
    /// Empty if the rule describes it.
    pub about: &'static str,
    pub rule: Rule,
}

impl Keys {
    pub fn all(self) -> Vec<&'static Key> {
        let keys_of = |entry: &'static Declared| match entry {
            Declared::Key(key) => vec![key],
            Declared::Group(group) => group.all(),
        };
        self.entries.iter().flat_map(keys_of).collect()
    }

    pub fn names(self) -> Vec<&'static str> {
        self.all().iter().map(|key| key.name).collect()
    }

    pub fn rule_of(self, name: &str) -> Option<&'static Rule> {
        let key = self.all().into_iter().find(|key| key.name == name);
        key.map(|key| &key.rule)
    }
}

/// The values that a key takes. The schema states the ranges, and the model enforces them.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub kind: Kind,
    pub is_required: bool,
    /// As it is written in TOML and in JSON, but a word has no quotes.
    pub default: Option<&'static str>,
    pub minimum: Option<f64>,
    pub exclusive_minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub multiple_of: Option<f64>,
    /// The fewest and most items of a list.
    pub length: Option<[usize; 2]>,
    pub about: &'static str,
    /// Among the schema's definitions, for a rule that several keys share.
    pub name: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A value of one of these JSON types.
    Scalar(&'static [&'static str]),
    /// Text without dots, since it heads columns and is part of the paths of `--set`.
    Name,
    /// One value, written as a default is.
    Constant(&'static str),
    Word(fn() -> Vec<&'static str>),
    List(&'static Rule),
    /// A table whose keys the user chooses.
    Map(&'static Rule),
    Table(Keys),
    /// A table whose constant `type` chooses among these.
    Typed(&'static [Keys]),
    Either(&'static [Rule]),
}

pub(super) const NUMBER: Rule = scalar(&["number"]);
pub(super) const NON_NEGATIVE: Rule = NUMBER.at_least(0.0);
pub(super) const POSITIVE: Rule = Rule {
    exclusive_minimum: Some(0.0),
    ..NUMBER
};
pub(super) const COUNT: Rule = scalar(&["integer"]).at_least(0.0);
pub(super) const VECTOR: Rule = list(&NUMBER).of_length(3, 3);
pub(super) const FLAG: Rule = scalar(&["boolean"]);
pub(super) const TEXT: Rule = scalar(&["string"]);
pub(super) const NAME: Rule = rule(Kind::Name);
/// A time, or the name of an event.
pub(super) const MOMENT: Rule = scalar(&["number", "string"]);

/// The default of most vectors.
pub(super) const ZERO: &str = "[0, 0, 0]";

/// The word that chooses one type of a table.
pub(super) const fn tag(word: &'static str) -> Rule {
    constant(word).required()
}

const fn rule(kind: Kind) -> Rule {
    Rule {
        kind,
        is_required: false,
        default: None,
        minimum: None,
        exclusive_minimum: None,
        maximum: None,
        multiple_of: None,
        length: None,
        about: "",
        name: None,
    }
}

pub(super) const fn scalar(types: &'static [&'static str]) -> Rule {
    rule(Kind::Scalar(types))
}

pub(super) const fn constant(value: &'static str) -> Rule {
    rule(Kind::Constant(value))
}

pub(super) const fn word(words: fn() -> Vec<&'static str>) -> Rule {
    rule(Kind::Word(words))
}

pub(super) const fn list(item: &'static Rule) -> Rule {
    rule(Kind::List(item))
}

pub(super) const fn map(value: &'static Rule) -> Rule {
    rule(Kind::Map(value))
}

pub(super) const fn table(keys: Keys) -> Rule {
    rule(Kind::Table(keys))
}

pub(super) const fn typed(types: &'static [Keys]) -> Rule {
    rule(Kind::Typed(types))
}

pub(super) const fn either(forms: &'static [Rule]) -> Rule {
    rule(Kind::Either(forms))
}

impl Rule {
    pub const fn required(mut self) -> Self {
        self.is_required = true;
        self
    }

    pub const fn or(mut self, default: &'static str) -> Self {
        self.default = Some(default);
        self
    }

    pub const fn at_least(mut self, minimum: f64) -> Self {
        self.minimum = Some(minimum);
        self
    }

    pub const fn at_most(mut self, maximum: f64) -> Self {
        self.maximum = Some(maximum);
        self
    }

    pub const fn even(mut self) -> Self {
        self.multiple_of = Some(2.0);
        self
    }

    pub const fn of_length(mut self, fewest: usize, most: usize) -> Self {
        self.length = Some([fewest, most]);
        self
    }

    pub const fn described(mut self, about: &'static str) -> Self {
        self.about = about;
        self
    }

    pub const fn named(mut self, name: &'static str) -> Self {
        self.name = Some(name);
        self
    }

    /// The words that it takes, if it is a word or a constant.
    pub fn words(&self) -> Vec<&'static str> {
        match self.kind {
            Kind::Word(words) => words(),
            Kind::Constant(word) => vec![word],
            _ => Vec::new(),
        }
    }
}
