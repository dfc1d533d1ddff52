//! The little XML that VTK files need.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use granum_model::{Error, Result};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

pub(super) const BYTE_ORDER: &str = match cfg!(target_endian = "little") {
    true => "LittleEndian",
    false => "BigEndian",
};

/// What is wrong with a file, in words that follow its name.
pub(crate) type FormatError = String;

/// A user's text as it stays text in XML and HTML, in an attribute too.
pub fn escaped(text: &str) -> String {
    // XML has no way to hold these.
    let is_barred = |letter: char| {
        (letter.is_control() && !"\t\n\r".contains(letter)) || "\u{fffe}\u{ffff}".contains(letter)
    };
    quick_xml::escape::escape(text.replace(is_barred, "\u{fffd}")).into_owned()
}

/// Writes a VTK file of this type around `content`.
pub(super) fn write_document<W: Write + ?Sized>(
    out: &mut W,
    kind: &str,
    content: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    write_document_with(out, kind, "", content)
}

/// The same with `attributes` on the element of its kind, each after a space.
pub(super) fn write_document_with<W: Write + ?Sized>(
    out: &mut W,
    kind: &str,
    attributes: &str,
    content: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="{kind}" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">"#
    )?;
    writeln!(out, "<{kind}{attributes}>")?;
    content(out)?;
    writeln!(out, "</{kind}>\n</VTKFile>")
}

/// The start of an element.
pub(crate) struct Tag<'a>(pub BytesStart<'a>);

impl Tag<'_> {
    pub fn name(&self) -> &str {
        self.0.name().0
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let attribute = self.0.try_get_attribute(key).ok()??;
        Some(quick_xml::escape::unescape(&attribute.value).ok()?.into())
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.get(key).as_deref() == Some(value)
    }

    pub fn need<T: std::str::FromStr>(&self, key: &str) -> Result<T, FormatError> {
        let text = self.get(key).unwrap_or_default();
        (text.parse()).map_err(|_| format!("{key} of a <{}> is {text:?}", self.name()))
    }
}

/// Shows `visit` each element of a VTK file of this type, with the content of a `DataArray`.
pub(super) fn read_document(
    path: &Path,
    kind: &str,
    visit: impl FnMut(&Tag, &str) -> Result<(), FormatError>,
) -> Result<()> {
    let text = fs::read_to_string(path).map_err(|cause| damaged(path, &cause.to_string()))?;
    walk(&text, kind, visit).map_err(|flaw| damaged(path, &flaw))
}

fn walk(
    text: &str,
    kind: &str,
    mut visit: impl FnMut(&Tag, &str) -> Result<(), FormatError>,
) -> Result<(), FormatError> {
    let broken = |cause: quick_xml::Error| format!("it is cut short or is not XML ({cause})");
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().map_err(broken)? {
            Event::Start(start) if start.name().0 == "VTKFile" => {
                let tag = Tag(start);
                if !tag.is("type", kind) || !tag.is("byte_order", BYTE_ORDER) {
                    return Err(format!("it is not a {BYTE_ORDER} VTK file of type {kind}"));
                }
            }
            Event::Start(start) if start.name().0 == "DataArray" => {
                let content = reader.read_text(start.name()).map_err(broken)?;
                visit(&Tag(start), &content)?;
            }
            Event::Start(start) | Event::Empty(start) => visit(&Tag(start), "")?,
            Event::End(end) if end.name().0 == "VTKFile" => return Ok(()),
            Event::Eof => return Err("it is cut short or is not a VTK file".into()),
            _ => {}
        }
    }
}

pub(super) fn damaged(path: &Path, flaw: &str) -> Error {
    Error::input(
        format!("cannot read {}: {flaw}", path.display()),
        "restore the file as granum wrote it, or run the scene again",
    )
}
