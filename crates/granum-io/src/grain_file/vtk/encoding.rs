//! How VTK's XML holds an array: as text or bytes, in place or appended, and packed or not.

use std::borrow::Cow;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::bufread::ZlibDecoder;

use super::scalar::Scalar;
use crate::frames::{FormatError, Tag};
use crate::message::quoted;
use crate::number::{number, unsigned};
use crate::text::find;

/// The bytes after a file's elements.
pub(super) struct Appended<'a> {
    bytes: &'a [u8],
    is_raw: bool,
}

impl<'a> Appended<'a> {
    /// From `<AppendedData` on, or nothing. Its content begins after an underscore.
    pub fn new(element: &'a [u8]) -> Self {
        let (tag, bytes) = element.split_at(find(element, "_").map_or(0, |index| index + 1));
        let is_raw = find(tag, "raw").is_some();
        Self { bytes, is_raw }
    }
}

/// Bytes that are read in turn.
enum Stream<'a> {
    Raw(&'a [u8]),
    /// The text, and the bytes that its last group had to spare.
    Base64(&'a [u8], Vec<u8>),
}

impl<'a> Stream<'a> {
    fn take(&mut self, count: usize) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Raw(bytes) => bytes.split_off(..count).map(Cow::Borrowed),
            Self::Base64(text, bytes) => {
                // A header may be encoded apart from what follows, so padding can stand within.
                let groups = count.saturating_sub(bytes.len()).div_ceil(3);
                let encoded = text.split_off(..groups.checked_mul(4)?)?;
                BASE64_STANDARD.decode_vec(encoded, bytes).ok()?;
                let spare = (count <= bytes.len()).then(|| bytes.split_off(count))?;
                Some(Cow::Owned(std::mem::replace(bytes, spare)))
            }
        }
    }
}

/// What a file's root says of all its arrays.
#[derive(Default)]
pub(super) struct Encoding {
    is_big_endian: bool,
    has_long_headers: bool,
    is_packed: bool,
}

impl Encoding {
    pub fn new(root: &Tag) -> Result<Self, FormatError> {
        let is_packed = match root.get("compressor").as_deref() {
            None | Some("") => false,
            Some("vtkZLibDataCompressor") => true,
            Some(other) => return Err(format!("it is packed by {}, not by zlib", quoted(other))),
        };
        Ok(Self {
            is_big_endian: root.is("byte_order", "BigEndian"),
            has_long_headers: root.is("header_type", "UInt64"),
            is_packed,
        })
    }

    /// The `count` numbers of the array with this `tag`, from its `content` or the `appended` bytes.
    pub fn values(
        &self,
        tag: &Tag,
        (content, appended): (&str, &Appended),
        count: usize,
    ) -> Result<Vec<f64>, FormatError> {
        // Elements about the array may follow its numbers.
        let numbers = content.split('<').next().unwrap_or_default();
        let words = numbers.split_whitespace();
        let values = match tag.need::<String>("format")?.as_str() {
            "ascii" => words.map(number).collect(),
            "binary" => {
                let text = String::from_iter(words);
                self.numbers(tag, Stream::Base64(text.as_bytes(), Vec::new()), count)
            }
            _ => {
                let offset: usize = tag.need("offset")?;
                let bytes = appended.bytes.get(offset..).unwrap_or_default();
                let stream = match appended.is_raw {
                    true => Stream::Raw(bytes),
                    false => Stream::Base64(bytes, Vec::new()),
                };
                self.numbers(tag, stream, count)
            }
        };
        let values = values.filter(|values: &Vec<f64>| values.len() == count);
        values.ok_or_else(|| format!("does not hold {count} numbers"))
    }

    fn numbers(&self, tag: &Tag, stream: Stream, count: usize) -> Option<Vec<f64>> {
        let scalar = Scalar::named(&tag.get("type")?)?;
        let bytes = self.bytes(stream, count.checked_mul(scalar.bytes)?)?;
        Some(scalar.values(&bytes, self.is_big_endian))
    }

    /// An array's bytes, unpacked, of which there should be `length`.
    fn bytes<'a>(&self, mut stream: Stream<'a>, length: usize) -> Option<Cow<'a, [u8]>> {
        let width = if self.has_long_headers { 8 } else { 4 };
        let mut size = || usize::try_from(unsigned(&stream.take(width)?, self.is_big_endian)).ok();
        if !self.is_packed {
            let stated = size()?;
            return stream.take(stated);
        }
        let (blocks, _usual_length, _last_length) = (size()?, size()?, size()?);
        let lengths: Vec<usize> = (0..blocks).map(|_| size()).collect::<Option<_>>()?;
        let mut bytes = Vec::new();
        for packed in lengths {
            // One byte more shows an array that is too long.
            let most = length.checked_sub(bytes.len())? as u64 + 1;
            let block = stream.take(packed)?;
            let mut unpacked = ZlibDecoder::new(&block[..]).take(most);
            unpacked.read_to_end(&mut bytes).ok()?;
        }
        Some(bytes.into())
    }
}
