//! Looking up and checking the names of the parts of a scene.

use granum_base::{Error, Result};

pub(super) fn find<T>(list: &[T], name_of: fn(&T) -> &str, name: &str) -> Option<u32> {
    let index = list.iter().position(|item| name_of(item) == name)?;
    Some(index as u32)
}

/// `holder` is the kind of thing that has the name already.
pub(super) fn check_name(what: &str, name: &str, holder: Option<&str>) -> Result<()> {
    if name.is_empty() || name.contains('.') {
        return Err(Error::input(
            format!("the {what} name {name:?} is empty or has a dot"),
            "use a plain word; a dot separates the name from a column or key",
        )
        .for_key("name"));
    }
    holder.map_or(Ok(()), |holder| Err(name_taken(what, name, holder)))
}

pub(super) fn name_taken(what: &str, name: &str, holder: &str) -> Error {
    let article = if holder.starts_with(['e', 'i']) {
        "an"
    } else {
        "a"
    };
    Error::input(
        format!("{article} {holder} named {name:?} exists already"),
        format!("give each {what} a name of its own"),
    )
    .for_key("name")
}
