//! The animation of the report, with as many frames as a small share of the run's time allows.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use granum_io::frames::INDEX;
use granum_model::Result;
use serde_json::Value;

use crate::Style;
use crate::files::{frame_bytes, frames_of};
use crate::scene_info::SceneInfo;
use crate::sequence::{FrameSequence, evenly};

const SIZE: [usize; 2] = [720, 540];
/// The time for drawing: this share of the stepping time, or else these seconds.
const BUDGET: (f64, f64) = (0.06, 0.5);
/// What one core needs for a picture, in s, and for each byte of its frame. An estimate in place
/// of a clock lets the frames be spread evenly.
const COST: (f64, f64) = (0.05, 1.5e-8);
/// More would make the page too large to mail.
const MOST_PICTURES: usize = 60;
/// How long the animation should last, in s, and the fewest and most pictures a second.
const PACE: (f64, f64, f64) = (4.0, 2.0, 15.0);

/// A run that ranks share draws no frame of more bytes, since one rank would have to hold it.
const LARGEST_SHARED: u64 = 4_000_000;

/// The animation of the run in `folder`. Errors in writing it name `page`, the report's path.
pub(super) fn figure(
    folder: &Path,
    page: &Path,
    info: &SceneInfo,
    summary: &Value,
) -> Result<String> {
    let seconds = summary["stepping_seconds"].as_f64().unwrap_or(0.0);
    let is_shared = summary["ranks"].as_u64().is_some_and(|ranks| ranks > 1);
    if !folder.join(INDEX).exists() {
        return Ok("<p class=\"note\">The run wrote no frames, so there is no picture.</p>".into());
    }
    let all = frames_of(folder)?;
    let mut bytes = 0;
    for place in evenly(all.len(), if is_shared { all.len() } else { 3 }) {
        bytes = bytes.max(frame_bytes(&all[place])?);
    }
    if is_shared && bytes > LARGEST_SHARED {
        return Ok(format!(
            "<p class=\"note\">There is no picture, since one of the ranks would have had to hold \
             a whole frame of {:.1} MB. <code>granum render</code> draws the frames.</p>",
            bytes as f64 / 1e6
        ));
    }
    let affordable = (BUDGET.0 * seconds).max(BUDGET.1) / (COST.0 + COST.1 * bytes as f64);
    let count = (affordable as usize).clamp(2, MOST_PICTURES).min(all.len());
    let entries = Vec::from_iter(evenly(all.len(), count).map(|place| &all[place]));
    let style = Style {
        size: SIZE,
        ..Style::default()
    };
    let mut gif = Vec::new();
    let fps = (count as f64 / PACE.0).clamp(PACE.1, PACE.2);
    let mut sequence = FrameSequence::new(&entries, (count / 2).max(4), &style, info)?;
    sequence.animate((&mut gif, page), fps, |_, _| Ok(()))?;
    let ([width, height], total) = (SIZE, all.len());
    Ok(format!(
        "<figure><img alt=\"The scene as it moves\" width=\"{width}\" height=\"{height}\" \
         src=\"data:image/gif;base64,{}\">\n<figcaption class=\"note\">Frames shown: {count} of \
         {total}. <code>granum render</code> draws them all, from any side.</figcaption></figure>",
        BASE64_STANDARD.encode(gif)
    ))
}
