//! The sections that hold a large bed, of which each rank has only its share.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crc32fast::Hasher;
use granum_base::{Error, ErrorKind, Ranks, Result, Stored, decoded};

use super::file::Checkpoint;
use super::format::{
    CHECKSUM_BYTES, HEADER_BYTES, continued, header, overrun, section_head, share_filter,
    wrong_checksum,
};
use super::sections::TIME;

/// The longest name of a section, in bytes. It keeps a corrupt length from being allocated.
const LONGEST_NAME: u64 = 1 << 16;

impl Checkpoint {
    /// This rank's pieces of `section`, in no useful order.
    #[doc(hidden)]
    pub fn pieces<T: Stored>(&self, section: &str) -> impl Iterator<Item = Result<T>> {
        let names = self.sections.keys();
        (names.filter(move |name| continued(name) == Some(section))).map(|name| self.value(name))
    }

    /// The share of this checkpoint that one of `ranks` keeps.
    pub(crate) fn share_for(&self, ranks: &Ranks) -> Result<Self> {
        let mut share = self.clone();
        if self.ranks == *ranks {
            return Ok(share);
        } else if self.ranks.are_several() {
            return Err(Error::input(
                format!("the checkpoint holds only the share of {:?}", self.ranks),
                "write it to a file, and read that",
            ));
        }
        let mut keeps = share_filter(ranks);
        share.sections.retain(|name, _| keeps(name));
        share.ranks = ranks.clone();
        Ok(share)
    }

    /// Writes the bytes of a checkpoint file.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        (self.stretch().iter()).try_for_each(|part| out.write_all(part))
    }

    /// Collective: this rank's stretch of the file, in parts. The first has the header and the
    /// sections that all share, and the last has the checksum.
    #[doc(hidden)]
    pub fn stretch(&self) -> Vec<Cow<'_, [u8]>> {
        let (ranks, own) = (&self.ranks, self.sections.iter());
        let own = own.filter(|(name, _)| ranks.is_first() || continued(name).is_some());
        let parts = own.flat_map(|(name, (bytes, range))| {
            let head = section_head(name, range.len());
            [Cow::from(head), Cow::from(&bytes[range.clone()])]
        });
        let mut parts: Vec<_> = parts.collect();
        let length_of = |parts: &[Cow<[u8]>]| parts.iter().map(|part| part.len()).sum();
        let length = HEADER_BYTES + ranks.total(length_of(&parts)) + CHECKSUM_BYTES;
        if ranks.is_first() {
            parts.insert(0, header(length).into());
        }
        let mut hasher = Hasher::new();
        parts.iter().for_each(|part| hasher.update(part));
        let checksum = joined_checksum(ranks, hasher.finalize(), length_of(&parts) as u64);
        if ranks.rank() + 1 == ranks.count() {
            parts.push(checksum.to_le_bytes().to_vec().into());
        }
        parts
    }

    /// Collective: this rank's share of a file whose header has given its `length`. For granum's
    /// own crates.
    #[doc(hidden)]
    pub fn read_share(
        (file, length): (&mut (impl Read + Seek), u64),
        ranks: &Ranks,
        unreadable: impl Fn(io::Error) -> Error,
    ) -> Result<Self> {
        let end = length - CHECKSUM_BYTES as u64;
        // Each rank checks a stretch of the file.
        let stretch = ranks.stretch_of(end);
        let checked = checksums(file, stretch.clone(), end).map_err(&unreadable);
        let (own, stated) = ranks.agree(checked)?;
        if ranks.any(joined_checksum(ranks, own, stretch.end - stretch.start) != stated) {
            return Err(wrong_checksum());
        }
        let mut checkpoint = Self::empty(0.0, ranks);
        let mut sections = SectionReader {
            file,
            at: HEADER_BYTES as u64,
            end,
            unreadable: &unreadable,
        };
        ranks.agree(sections.load(&mut checkpoint))?;
        checkpoint.time = checkpoint.value(TIME)?;
        Ok(checkpoint)
    }
}

/// Collective: the checksum of a file, from that of this rank's stretch of this `length`.
fn joined_checksum(ranks: &Ranks, own: u32, length: u64) -> u32 {
    let join = |(first, before): (u32, u64), (second, after): (u32, u64)| {
        let mut both = Hasher::new_with_initial_len(first, before);
        both.combine(&Hasher::new_with_initial_len(second, after));
        (both.finalize(), before + after)
    };
    ranks.fold((own, length), join).0
}

/// The checksum of a `stretch` of the file, and the one that the file states at its `end`.
fn checksums(
    file: &mut (impl Read + Seek),
    stretch: std::ops::Range<u64>,
    end: u64,
) -> io::Result<(u32, u32)> {
    let (mut hasher, mut buffer, mut stated) = (Hasher::new(), vec![0; 1 << 16], [0; 4]);
    file.seek(SeekFrom::Start(stretch.start))?;
    for at in stretch.clone().step_by(buffer.len()) {
        buffer.truncate((stretch.end - at).min(1 << 16) as usize);
        file.read_exact(&mut buffer)?;
        hasher.update(&buffer);
    }
    file.seek(SeekFrom::Start(end))?;
    file.read_exact(&mut stated)?;
    Ok((hasher.finalize(), u32::from_le_bytes(stated)))
}

/// A walk over the sections of a file.
struct SectionReader<'a, F> {
    file: &'a mut F,
    at: u64,
    end: u64,
    unreadable: &'a dyn Fn(io::Error) -> Error,
}

impl<F: Read + Seek> SectionReader<'_, F> {
    fn load(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let ranks = checkpoint.ranks.clone();
        let mut keeps = share_filter(&ranks);
        while self.at < self.end {
            let length = self.length(LONGEST_NAME)?;
            let name = String::from_utf8(self.take(length)?).map_err(|_| overrun())?;
            let length = self.length(u64::MAX)?;
            match keeps(&name) {
                true => checkpoint.insert(&name, self.take(length)?),
                false => self.at += length,
            }
        }
        Ok(())
    }

    /// Reads the length of the name or body that follows.
    fn length(&mut self, most: u64) -> Result<u64> {
        let length = decoded(&self.take(8.min(self.end - self.at))?);
        (length.filter(|&length| length <= most.min(self.end - self.at))).ok_or_else(overrun)
    }

    fn take(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize).map_err(|_| {
            let message = format!("the checkpoint's {} bytes do not fit in memory", self.end);
            Error::new(ErrorKind::TooLarge, message, "use a machine with more")
        })?;
        bytes.resize(length as usize, 0);
        (self.file.seek(SeekFrom::Start(self.at)))
            .and_then(|_| self.file.read_exact(&mut bytes))
            .map_err(self.unreadable)?;
        self.at += length;
        Ok(bytes)
    }
}
