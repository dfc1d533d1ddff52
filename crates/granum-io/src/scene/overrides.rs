//! `--set KEY=VALUE`: changes to the tree before it is read, and so checked like the file.

use granum_model::Result;

use super::tree::{Node, Place, Value, find, find_or_add};
use crate::message::{excerpt, listed, quoted, suggest};

/// The tables that exist even where the file leaves them out.
const IMPLIED: [&str; 2] = ["solver", "output"];

pub(super) fn apply(root: &mut Node, assignment: &str) -> Result<()> {
    let place = Place::whole(format!("--set {}", excerpt(assignment)), String::new());
    let Some((path, value)) = assignment.split_once('=') else {
        let help = "write it like solver.max_overlap=0.002";
        return Err(place.refuse("an override needs the form KEY=VALUE", help));
    };
    // A shell strips quotes, so what is not TOML is taken as bare names and text.
    let keys: Vec<String> = match toml_edit::Key::parse(path) {
        Ok(keys) => keys.iter().map(|key| key.get().to_owned()).collect(),
        Err(_) => path.split('.').map(|key| key.trim().to_owned()).collect(),
    };

    let mut node = root;
    for (depth, key) in keys.iter().enumerate() {
        let may_add = depth + 1 == keys.len() || (depth == 0 && IMPLIED.contains(&key.as_str()));
        node = descend(node, key, may_add).map_err(|help| {
            let path = quoted(&keys[..=depth].join("."));
            place.refuse(format!("{path} matches nothing in the scene"), help)
        })?;
        if matches!(&node.value, Value::Table(entries) if entries.is_empty()) {
            node.place = place.clone();
        }
    }
    *node = Node::from_literal(value.trim(), &place);
    Ok(())
}

/// The part of `node` that `key` names, or else the help for the error.
fn descend<'a>(node: &'a mut Node, key: &str, may_add: bool) -> Result<&'a mut Node, String> {
    match &mut node.value {
        Value::Table(entries) => {
            if may_add || find(entries, key).is_some() {
                return Ok(find_or_add(entries, key, &node.place));
            }
            let mut known: Vec<&str> = entries.iter().map(|(key, _)| key.as_str()).collect();
            if known.contains(&"format") {
                known.extend(IMPLIED.iter().filter(|key| find(entries, key).is_none()));
            }
            Err(suggest(key, &known, "keys there"))
        }
        Value::List(items) => {
            let named = items.iter().position(|item| item.name() == Some(key));
            match named.or(key.parse().ok()) {
                Some(index) if index < items.len() => Ok(&mut items[index]),
                _ => Err(list_help(items)),
            }
        }
        single => Err(format!("the part before it is {single}, which has no keys")),
    }
}

fn list_help(items: &[Node]) -> String {
    let names: Vec<&str> = items.iter().filter_map(Node::name).collect();
    match (items.len().checked_sub(1), names.is_empty()) {
        (None, _) => "the list is empty; add the entry in the scene file".into(),
        (Some(last), true) => format!("use an index from 0 to {last}"),
        (Some(last), false) => format!(
            "use an index from 0 to {last}, or one of the names: {}",
            listed(&names)
        ),
    }
}
