//! The tree as TOML again, after reading has put the defaults in.

use toml_edit::{ArrayOfTables, DocumentMut, Item};

use super::tree::{Entries, Node, Value};

pub(super) fn to_toml(root: &Node) -> String {
    let mut document = DocumentMut::new();
    if let Value::Table(entries) = &root.value {
        *document.as_table_mut() = section(entries, true);
    }
    let version = env!("CARGO_PKG_VERSION");
    format!("# The scene as granum {version} ran it, with overrides and defaults.\n{document}")
}

/// With `headings`, the tables in it get headings of their own; otherwise they are inline.
fn section(entries: &Entries, headings: bool) -> toml_edit::Table {
    let item = |node: &Node| match &node.value {
        Value::Table(inner) if headings => {
            let only_tables = inner.iter().all(|(_, node)| node.entries().is_some());
            let mut table = section(inner, only_tables);
            table.set_implicit(only_tables);
            Item::Table(table)
        }
        Value::List(items) if headings && items.iter().any(|item| item.entries().is_some()) => {
            let tables = items.iter().filter_map(Node::entries);
            let tables: ArrayOfTables = tables.map(|inner| section(inner, false)).collect();
            Item::ArrayOfTables(tables)
        }
        _ => Item::Value(inline(node)),
    };
    let items = entries.iter().map(|(key, node)| (key, item(node)));
    items.collect()
}

fn inline(node: &Node) -> toml_edit::Value {
    match &node.value {
        Value::Number(number) => (*number).into(),
        Value::Integer(number) => (*number).into(),
        Value::Text(text) => text.into(),
        Value::Flag(flag) => (*flag).into(),
        Value::List(items) => items.iter().map(inline).collect(),
        Value::Table(entries) => (entries.iter())
            .map(|(key, node)| (key, inline(node)))
            .collect(),
    }
}
