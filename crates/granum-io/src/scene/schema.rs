//! The JSON Schema of scene files, made from the keys that the reader declares.

use serde_json::{Map, Value, json};

use super::keys::{Key, Keys, Kind, Rule};
use super::root;

/// The text of `scene.schema.json`. It follows draft 7, which editors know best.
pub fn scene_schema() -> String {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "granum scene",
        "description": "A scene for granum, in SI units. `granum check` also tests how the \
                        keys fit together.",
    });
    let mut definitions = Definitions::default();
    extend(&mut schema, definitions.table(root::KEYS));
    schema["definitions"] = definitions.0.into();
    format!("{schema:#}\n")
}

/// The named rules that have been met so far.
#[derive(Default)]
struct Definitions(Map<String, Value>);

impl Definitions {
    fn table(&mut self, keys: Keys) -> Value {
        let mut table = described(keys.about);
        table["type"] = "object".into();
        table["additionalProperties"] = false.into();
        let keys = keys.all();
        let required = keys.iter().filter(|key| key.rule.is_required);
        let required = Vec::from_iter(required.map(|key| key.name));
        if !required.is_empty() {
            table["required"] = required.into();
        }
        for key in keys {
            table["properties"][key.name] = self.key(key);
        }
        table
    }

    fn key(&mut self, key: &Key) -> Value {
        let (mut schema, rule) = (described(key.about), self.rule(&key.rule));
        // Draft 7 ignores a description beside a reference.
        match key.rule.name.is_some() && !key.about.is_empty() {
            true => schema["anyOf"] = json!([rule]),
            false => extend(&mut schema, rule),
        }
        if let Some(default) = key.rule.default {
            schema["default"] = literal(default);
        }
        schema
    }

    /// The rule itself, or a reference if it has a name.
    fn rule(&mut self, rule: &Rule) -> Value {
        let Some(name) = rule.name else {
            return self.expanded(rule);
        };
        if !self.0.contains_key(name) {
            let schema = self.expanded(rule);
            self.0.insert(name.into(), schema);
        }
        json!({ "$ref": format!("#/definitions/{name}") })
    }

    fn expanded(&mut self, rule: &Rule) -> Value {
        let mut schema = described(rule.about);
        let form = match rule.kind {
            Kind::Scalar([only]) => json!({ "type": only }),
            Kind::Scalar(types) => json!({ "type": types }),
            Kind::Name => json!({ "type": "string", "pattern": "^[^.]+$" }),
            Kind::Constant(value) => json!({ "const": literal(value) }),
            Kind::Word(words) => json!({ "type": "string", "enum": words() }),
            Kind::List(item) => json!({ "type": "array", "items": self.rule(item) }),
            Kind::Map(value) => {
                json!({ "type": "object", "additionalProperties": self.rule(value) })
            }
            Kind::Table(keys) => self.table(keys),
            Kind::Typed(_) | Kind::Either(_) => json!({ "oneOf": self.forms(rule) }),
        };
        extend(&mut schema, form);
        let [fewest, most] = [0, 1].map(|end| rule.length.map(|length| length[end] as f64));
        for (name, bound) in [
            ("minimum", rule.minimum),
            ("exclusiveMinimum", rule.exclusive_minimum),
            ("maximum", rule.maximum),
            ("multipleOf", rule.multiple_of),
            ("minItems", fewest),
            ("maxItems", most),
        ] {
            if let Some(bound) = bound {
                // By way of text, a whole number loses its fraction.
                schema[name] = literal(&bound.to_string());
            }
        }
        schema
    }

    /// The alternatives that a rule allows, in one flat list.
    fn forms(&mut self, rule: &Rule) -> Vec<Value> {
        match rule.kind {
            Kind::Typed(types) => types.iter().map(|&keys| self.table(keys)).collect(),
            Kind::Either(forms) => forms.iter().flat_map(|form| self.forms(form)).collect(),
            _ => vec![self.rule(rule)],
        }
    }
}

fn described(about: &str) -> Value {
    match about {
        "" => json!({}),
        about => json!({ "description": about }),
    }
}

/// Adds the members of the object `more`.
fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// What is not JSON is a word.
fn literal(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}
