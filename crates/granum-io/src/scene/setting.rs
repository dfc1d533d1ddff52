//! The types that a key's value may have.

use std::ops::Mul;

use glam::{DMat3, DVec3, DVec4};
use granum_model::Result;

use super::tree::{Node, Place, Value};

/// A Rust type that the value of a key can be read as.
pub(super) trait Setting: Sized {
    /// Completes "it must be".
    const FORM: &'static str;
    const EXAMPLE: &'static str;

    fn from_value(value: &Value) -> Option<Self>;

    fn to_value(&self, place: &Place) -> Value;

    /// Reads `node`, which an error calls `key`.
    fn read(node: &Node, key: &str) -> Result<Self> {
        Self::from_value(&node.value).ok_or_else(|| {
            let help = match unquoted(node).filter(|bare| Self::from_value(bare).is_some()) {
                Some(bare) => format!("write it without quotes: {bare}"),
                None => format!("write it like {}", Self::EXAMPLE),
            };
            let message = format!("{key} is {}, but it must be {}", node.value, Self::FORM);
            node.place.refuse(message, help)
        })
    }
}

/// What a text would be without its quotes.
fn unquoted(node: &Node) -> Option<Value> {
    let bare = node.value.text()?.parse().ok()?;
    Some(Node::from_value(&bare, &node.place).value)
}

impl Setting for f64 {
    const FORM: &'static str = "a finite number";
    const EXAMPLE: &'static str = "0.5 or 5e-4, in SI units and without quotes";

    fn from_value(value: &Value) -> Option<Self> {
        value.number().filter(|number| number.is_finite())
    }

    fn to_value(&self, _: &Place) -> Value {
        Value::Number(*self)
    }
}

impl Setting for u32 {
    const FORM: &'static str = "a whole number from 0 to 4294967295";
    const EXAMPLE: &'static str = "100";

    fn from_value(value: &Value) -> Option<Self> {
        // Going through f64 lets a count be written as 1e6.
        let number = f64::from_value(value)?;
        (f64::from(number as u32) == number).then_some(number as u32)
    }

    fn to_value(&self, _: &Place) -> Value {
        Value::Integer((*self).into())
    }
}

impl Setting for String {
    const FORM: &'static str = "text";
    const EXAMPLE: &'static str = "\"name\", in quotes";

    fn from_value(value: &Value) -> Option<Self> {
        value.text().map(str::to_owned)
    }

    fn to_value(&self, _: &Place) -> Value {
        Value::Text(self.clone())
    }
}

impl Setting for DVec3 {
    const FORM: &'static str = "three finite numbers";
    const EXAMPLE: &'static str = "[0, 0, 1.5]";

    fn from_value(value: &Value) -> Option<Self> {
        array(value, f64::from_value).map(Self::from)
    }

    fn to_value(&self, place: &Place) -> Value {
        list(&self.to_array(), place)
    }
}

impl Setting for DVec4 {
    const FORM: &'static str = "four finite numbers";
    const EXAMPLE: &'static str = "[0, 0, 1.5, 0.5]";

    fn from_value(value: &Value) -> Option<Self> {
        array(value, f64::from_value).map(Self::from)
    }

    fn to_value(&self, place: &Place) -> Value {
        list(&self.to_array(), place)
    }
}

impl Setting for bool {
    const FORM: &'static str = "true or false";
    const EXAMPLE: &'static str = "true, without quotes";

    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Flag(flag) => Some(flag),
            _ => None,
        }
    }

    fn to_value(&self, _: &Place) -> Value {
        Value::Flag(*self)
    }
}

/// An inertia tensor.
impl Setting for DMat3 {
    const FORM: &'static str = "three moments, or three rows of three";
    const EXAMPLE: &'static str = "[2, 3, 4] or [[2, 0, -1], [0, 3, 0], [-1, 0, 4]], in kg m²";

    fn from_value(value: &Value) -> Option<Self> {
        let full = || {
            let [x, y, z] = array(value, DVec3::from_value)?;
            Some(Self::from_cols(x, y, z).transpose())
        };
        (DVec3::from_value(value).map(Self::from_diagonal)).or_else(full)
    }

    fn to_value(&self, place: &Place) -> Value {
        list(&[0, 1, 2].map(|index| self.row(index)), place)
    }
}

/// The lowest and highest value of a joint's coordinate.
pub(super) struct Limits(pub [f64; 2]);

impl Setting for Limits {
    const FORM: &'static str = "the lowest and the highest value";
    const EXAMPLE: &'static str = "[-0.5, 2], with -inf or inf for no limit";

    fn from_value(value: &Value) -> Option<Self> {
        let limit = |value: &Value| value.number().filter(|limit| !limit.is_nan());
        array(value, limit).map(Self)
    }

    fn to_value(&self, place: &Place) -> Value {
        list(&self.0, place)
    }
}

impl Mul<f64> for Limits {
    type Output = Self;

    fn mul(self, unit: f64) -> Self {
        Self(self.0.map(|limit| limit * unit))
    }
}

/// A keyframe of a motor.
pub(super) struct TimedValue {
    pub time: f64,
    pub value: f64,
}

impl Setting for TimedValue {
    const FORM: &'static str = "a time and a value";
    const EXAMPLE: &'static str = "[1.5, 30], in a list of such pairs";

    fn from_value(value: &Value) -> Option<Self> {
        array(value, f64::from_value).map(|[time, value]| Self { time, value })
    }

    fn to_value(&self, place: &Place) -> Value {
        list(&[self.time, self.value], place)
    }
}

/// The items of a list of exactly `N`, if `item` accepts them all.
fn array<T: Copy + Default, const N: usize>(
    value: &Value,
    item: fn(&Value) -> Option<T>,
) -> Option<[T; N]> {
    let Value::List(nodes) = value else {
        return None;
    };
    let mut items = [T::default(); N];
    for (slot, node) in items.iter_mut().zip(nodes.as_array::<N>()?) {
        *slot = item(&node.value)?;
    }
    Some(items)
}

fn list(items: &[impl Setting], place: &Place) -> Value {
    let nodes = items.iter().map(|item| Node {
        value: item.to_value(place),
        place: place.clone(),
    });
    Value::List(nodes.collect())
}
