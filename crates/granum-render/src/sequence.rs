//! The pictures of some frames, all with one camera and one colour scale.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use granum_io::frames::Entry;
use granum_io::results::unwritable;
use granum_model::{Error, Result};

use crate::Style;
use crate::animation::Animation;
use crate::extent::Survey;
use crate::frame::Frame;
use crate::layout::Layout;
use crate::palette::Palette;
use crate::picture::Picture;
use crate::scene_info::SceneInfo;
use crate::wall_maps::WallMaps;

/// The pictures from which an animation's colours are chosen.
const PALETTE_PICTURES: usize = 4;
/// For how long an animation rests on its last picture, in s.
const REST: f64 = 1.0;

pub(crate) struct FrameSequence<'a> {
    entries: &'a [&'a Entry],
    style: &'a Style,
    maps: WallMaps,
    layout: Layout<'a>,
    /// The pictures that were drawn ahead, by their place in `entries`.
    ready: BTreeMap<usize, Picture>,
}

impl<'a> FrameSequence<'a> {
    /// Frames the scene from at most `sampled` of `entries`, which are frames of the folder `run`
    /// and not empty.
    pub fn new(
        entries: &'a [&'a Entry],
        sampled: usize,
        style: &'a Style,
        run: &Path,
    ) -> Result<Self> {
        let maps = style.map.map(|_| WallMaps::read(run)).transpose()?;
        let (maps, mut survey, mut last) = (maps.unwrap_or_default(), Survey::default(), None);
        for place in evenly(entries.len(), sampled) {
            survey.add(
                last.insert(Frame::read(entries[place], style, &maps)?),
                style,
            );
        }
        let extent = survey.extent(style);
        if style.map.is_some() && !extent.has_maps {
            return Err(Error::input(
                "--map is given, but no wall that is shown has a map",
                "run the scene with map = true on a wall",
            ));
        }
        let mut sequence = Self {
            entries,
            style,
            maps,
            layout: Layout::new(&extent, style, &SceneInfo::read(run)),
            ready: BTreeMap::new(),
        };
        if let Some(last) = last {
            let picture = sequence.draw(&last);
            sequence.ready.insert(entries.len() - 1, picture);
        }
        Ok(sequence)
    }

    /// The picture of the frame at this place.
    pub fn picture(&mut self, place: usize) -> Result<Picture> {
        match self.ready.remove(&place) {
            Some(picture) => Ok(picture),
            None => Ok(self.draw(&Frame::read(self.entries[place], self.style, &self.maps)?)),
        }
    }

    /// Writes all pictures as a GIF to `out`, which errors call `path`, and shows each to `visit`.
    pub fn animate(
        &mut self,
        (out, path): (impl Write, &Path),
        pictures_a_second: f64,
        mut visit: impl FnMut(usize, &Picture) -> Result<()>,
    ) -> Result<()> {
        let (count, failed) = (self.entries.len(), |cause| unwritable(path, &cause));
        for place in evenly(count, PALETTE_PICTURES) {
            let picture = self.picture(place)?;
            self.ready.insert(place, picture);
        }
        let palette = Palette::of(self.ready.values());
        let mut animation = Animation::new(out, self.style.size, palette).map_err(failed)?;
        for place in 0..count {
            let picture = self.picture(place)?;
            let rest = if place + 1 == count { REST } else { 0.0 };
            let seconds = rest + 1.0 / pictures_a_second;
            animation.add(&picture, seconds).map_err(failed)?;
            visit(place, &picture)?;
        }
        animation.finish().map_err(failed)
    }

    fn draw(&self, frame: &Frame) -> Picture {
        let end = self.entries.last().map_or(0.0, |entry| entry.time);
        self.layout.draw(frame, end)
    }
}

/// At most `most` places among `count`, evenly spread and ending with the last.
pub(crate) fn evenly(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = most.min(count);
    (0..taken).map(move |n| match taken {
        1 => count - 1,
        _ => (n * (count - 1) + (taken - 1) / 2) / (taken - 1),
    })
}
