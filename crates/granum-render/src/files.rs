//! From the frames of an output folder to picture files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use granum_io::frames::{Blocks, Entry, INDEX, read_index};
use granum_io::results::{unwritable, write_file};
use granum_model::{Error, Result};

use crate::Style;
use crate::picture::{Picture, SIGNATURE};
use crate::sequence::FrameSequence;

const ANIMATION: &str = "animation.gif";
/// The fewest and most frames from which the camera and the colour scale are set.
const SURVEYED: (u64, u64) = (3, 48);
/// Between those limits, the bytes that are read for it.
const SURVEYED_BYTES: u64 = 300 << 20;
/// Browsers slow down a GIF that is faster.
const MOST_FPS: f64 = 50.0;

/// Which pictures are written, and where.
#[derive(Clone, Debug)]
pub struct Destination {
    /// It is made if need be.
    pub folder: PathBuf,
    /// Which frames are drawn.
    pub frames: Frames,
    /// The pictures a second of the animation.
    pub fps: f64,
    /// Whether a file that granum did not draw may be replaced.
    pub may_overwrite: bool,
}

/// A choice of frames, which are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frames {
    /// Every one.
    All,
    /// Only the last.
    Last,
    /// From the first number to the second, which is included.
    Span(usize, usize),
}

/// What [`render`] wrote.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// One for each frame.
    pub pictures: Vec<PathBuf>,
    /// None for a single frame.
    pub animation: Option<PathBuf>,
}

/// Draws frames of the output folder `run` as PNG files and an animated GIF. `progress` is told
/// how many pictures are done, and of how many.
pub fn render(
    run: &Path,
    style: &Style,
    to: &Destination,
    mut progress: impl FnMut(usize, usize),
) -> Result<Rendered> {
    style.validate()?;
    if !(0.1..=MOST_FPS).contains(&to.fps) {
        let fps = to.fps;
        let message = format!("--fps is {fps:?}, but it must be from 0.1 to {MOST_FPS}");
        let help = "give the pictures to show in a second";
        return Err(Error::input(message, help));
    }
    let all = frames_of(run)?;
    let numbers = to.frames.among(all.len(), run)?;
    let entries = Vec::from_iter(&all[numbers.clone()]);
    let rendered = Rendered {
        pictures: numbers.map(|n| to.folder.join(picture_name(n))).collect(),
        animation: (entries.len() > 1).then(|| to.folder.join(ANIMATION)),
    };
    to.check(&rendered)?;

    let [grains, surfaces] = frame_bytes(entries[entries.len() - 1])?;
    let sampled = SURVEYED_BYTES / (grains + surfaces).max(1);
    let sampled = sampled.clamp(SURVEYED.0, SURVEYED.1) as usize;
    let mut sequence = FrameSequence::new(&entries, sampled, style, run)?;
    fs::create_dir_all(&to.folder).map_err(|cause| unwritable(&to.folder, &cause))?;
    let mut save = |place: usize, picture: &Picture| {
        write_file(&rendered.pictures[place], |out| picture.write_png(out))?;
        progress(place + 1, entries.len());
        Ok(())
    };
    match &rendered.animation {
        None => save(0, &sequence.picture(0)?)?,
        Some(path) => {
            // A bad frame must reach the caller as itself, and leave no half of an animation.
            let mut drawn = Ok(());
            let written = write_file(path, |out| {
                drawn = sequence.animate((out, path), to.fps, &mut save);
                (drawn.as_ref().copied()).map_err(|_| io::ErrorKind::Other.into())
            });
            drawn.and(written)?;
        }
    }
    if to.frames == Frames::All {
        remove_pictures_from(all.len(), &to.folder)?;
    }
    Ok(rendered)
}

/// Never empty.
pub(crate) fn frames_of(run: &Path) -> Result<Vec<Entry>> {
    let shown = run.display();
    if !run.is_dir() {
        let help = "give the output folder of a run, such as hopper.out";
        return Err(Error::input(format!("{shown} is not a folder"), help));
    }
    let has_index = run.join(INDEX).exists();
    match has_index.then(|| read_index(run)).transpose()? {
        Some(entries) if !entries.is_empty() => Ok(entries),
        _ => Err(Error::input(
            format!("{shown} has no frames: {INDEX} is missing or empty"),
            "give the output folder of a run whose output.frame_interval is not 0",
        )),
    }
}

/// The size of this frame's files of grains, and of those of walls and bodies.
pub(crate) fn frame_bytes(entry: &Entry) -> Result<[u64; 2]> {
    let blocks = Blocks::read(&entry.path)?;
    let walls = blocks.walls.into_iter().map(|wall| wall.file);
    let surfaces = walls.chain([blocks.bodies]).collect();
    Ok([blocks.grains, surfaces].map(|names| {
        let paths = names.iter().flatten().map(|n| entry.path.with_file_name(n));
        paths.flat_map(fs::metadata).map(|file| file.len()).sum()
    }))
}

fn picture_name(frame: usize) -> String {
    format!("frame_{frame:06}.png")
}

/// Pictures left by an earlier, longer run would be mistaken for the end of this one.
fn remove_pictures_from(first: usize, folder: &Path) -> Result<()> {
    let paths = (first..).map(|frame| folder.join(picture_name(frame)));
    (paths.take_while(|path| is_own(path)))
        .try_for_each(|path| fs::remove_file(&path).map_err(|cause| unwritable(&path, &cause)))
}

fn is_own(path: &Path) -> bool {
    let (mut head, mark) = (Vec::new(), SIGNATURE.as_bytes());
    path.symlink_metadata().is_ok_and(|found| found.is_file())
        && (File::open(path).and_then(|file| file.take(1024).read_to_end(&mut head))).is_ok()
        && head.windows(mark.len()).any(|bytes| bytes == mark)
}

impl Destination {
    fn check(&self, rendered: &Rendered) -> Result<()> {
        if self.folder.exists() && !self.folder.is_dir() {
            let folder = self.folder.display();
            let message = format!("the folder for pictures, {folder}, is a file");
            return Err(Error::input(message, "choose another with --out"));
        }
        let mut paths = rendered.pictures.iter().chain(&rendered.animation);
        match paths.find(|path| path.symlink_metadata().is_ok() && !is_own(path)) {
            Some(path) if !self.may_overwrite => Err(Error::input(
                format!("{} is there, and granum did not draw it", path.display()),
                "pass --overwrite to replace it, or choose another folder with --out",
            )),
            _ => Ok(()),
        }
    }
}

impl Frames {
    fn among(self, count: usize, run: &Path) -> Result<std::ops::Range<usize>> {
        match self {
            Self::All => Ok(0..count),
            Self::Last => Ok(count - 1..count),
            Self::Span(first, last) if first <= last && last < count => Ok(first..last + 1),
            Self::Span(first, last) => {
                let asked = match first == last {
                    true => first.to_string(),
                    false => format!("{first}-{last}"),
                };
                let (run, most) = (run.display(), count - 1);
                Err(Error::input(
                    format!("--frames is {asked}, but {run} has frames 0 to {most}"),
                    "give one of those, a rising span such as 0-1, last, or all",
                ))
            }
        }
    }
}

impl FromStr for Frames {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (text, first.parse(), last.parse()) {
            ("all", ..) => Ok(Self::All),
            ("last", ..) => Ok(Self::Last),
            (_, Ok(first), Ok(last)) => Ok(Self::Span(first, last)),
            _ => Err("give all, last, a frame's number, or a span such as 10-20"),
        }
    }
}
