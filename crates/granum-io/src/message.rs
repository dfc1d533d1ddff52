//! Pieces of error messages that all readers share.

use granum_model::Error;

/// A message shows this many characters of a user's text.
const SHOWN: usize = 80;

/// `text` cut to a readable length, with control characters and unusual spaces spelled out.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown = String::new();
    for (count, letter) in text.chars().enumerate() {
        if count == SHOWN {
            return shown + "...";
        } else if letter.is_control() || (letter.is_whitespace() && letter != ' ') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// An [`excerpt`] in quotes.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", excerpt(text))
}

/// The help for an unknown `word`: the nearest of `known`, and what `plural` there are.
pub fn suggest(word: &str, known: &[&str], plural: &str) -> String {
    let word = excerpt(word).to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&word, &name.to_lowercase());
    let nearest = (known.iter().rev()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        None => format!("there are no {plural}"),
        Some(nearest) => format!(
            "did you mean {}? The {plural} are: {}",
            quoted(nearest),
            listed(known)
        ),
    }
}

/// The error for a `name` that is none of the `known` of its `kind`, which a scene defines under
/// `heading`. It has no place yet.
pub(crate) fn undefined(kind: &str, name: &str, known: &[&str], heading: &str) -> Error {
    let suggestion = suggest(name, known, &format!("{kind}s"));
    let help = format!("{suggestion}; {heading} defines one");
    Error::input(format!("unknown {kind} {}", quoted(name)), help)
}

/// The first few of `names`, with commas between them.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 24;
    let shown = names.iter().take(MOST).map(|name| excerpt(name.as_ref()));
    let more = (names.len() > MOST).then(|| "...".to_owned());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}
