//! `[output]`.

use granum_model::{Result, Scene};

use super::keys::*;
use super::references;
use super::table::Table;

pub(super) const KEYS: Keys = keys! {
    "What a run writes, and when. Output never changes the motion.";
    series_interval: POSITIVE =>
        "The time between rows of series.csv, in s. By default duration / 100.";
    contact_interval: NON_NEGATIVE.or("0") =>
        "The time between lists in contacts.csv, in s; 0 writes none.";
    problem_times: list(&NON_NEGATIVE) =>
        "Rising times in s, at which a step's contact problem is saved in the FCLIB format. It \
         needs the CPU.";
    frame_interval: NON_NEGATIVE =>
        "The time between frames, in s; 0 writes none. By default duration / 40, and longer in a \
         large scene.";
    frame_contacts: FLAG.or("false") => "Adds the loaded contacts to each frame.";
    frame_wall_maps: FLAG.or("false") => "Adds the wall maps to each frame.";
    frame_dump: FLAG.or("false") => "Also writes the frames as a LAMMPS text dump.";
    frame_solids: FLAG.or("true") => "Writes the triangles of every convex grain into the frames, for other viewers.";
    report: FLAG.or("true") => "Writes report.html.";
    checkpoint_interval: NON_NEGATIVE =>
        "The time between checkpoints, in s; 0 writes one only at the end and on a signal.";
    average_from: MOMENT =>
        "From when means, wall maps, profiles, fields and impacts count: a time in s, or the name of \
         an event. By default means find their own steady part, and the others count the whole run.";
    peak_window: POSITIVE =>
        "The time over which a mapped wall's traction is averaged before its peak is taken, in s. By \
         default 16 steps of a bed at rest.";
};

/// The rows after the first that a run gets by default, whatever its time scale.
const DEFAULT_ROWS: f64 = 100.0;
/// The fewest and most frames after the first that a run gets by default.
const DEFAULT_FRAMES: (f64, f64) = (2.0, 40.0);
/// Between those limits, the spheres in all those frames: about 700 MB.
const DEFAULT_FRAMED_SPHERES: f64 = 8e6;
/// The triangles of a body's part take about the room of this many spheres.
const SPHERES_PER_PART: usize = 50;

/// Which results are written, and when, in s.
#[derive(Clone, Debug)]
pub(super) struct Output {
    pub series_interval: f64,
    pub contact_interval: Option<f64>,
    /// Rising.
    pub problem_times: Vec<f64>,
    pub frame_interval: Option<f64>,
    pub frame_contacts: bool,
    pub frame_wall_maps: bool,
    pub frame_dump: bool,
    pub frame_solids: bool,
    pub report: bool,
    pub checkpoint_interval: Option<f64>,
    /// The keys that were left out, and whose defaults follow from the duration.
    pub usual: Vec<&'static str>,
}

pub(super) fn read(mut table: Table, duration: f64, scene: &mut Scene) -> Result<Output> {
    table.allow(KEYS)?;
    if let Some(moment) = references::moment(&table, "average_from", scene)? {
        scene
            .set_average_from(moment)
            .map_err(|e| table.locate(e))?;
    }
    if let Some(seconds) = table.get("peak_window")? {
        scene
            .set_peak_window(seconds)
            .map_err(|e| table.locate(e))?;
    }
    let mut left_out = vec!["series_interval", "frame_interval"];
    left_out.retain(|key| !table.has(key));
    let help = "give the seconds between rows; one shorter than a step gives a row each step";
    let usual = Some(duration / DEFAULT_ROWS).filter(|&interval| interval > 0.0);
    let series_interval = (table.positive("series_interval", help)?.or(usual)).unwrap_or(1.0);
    table.resolve("series_interval", &series_interval);
    let help = "give the seconds between lists, or 0 for none";
    let contact_interval = match table.or_default::<f64>("contact_interval")? {
        0.0 => None,
        _ => table.positive("contact_interval", help)?,
    };
    let help = "give the seconds between frames, or 0 for none";
    let frame_interval = (table.non_negative("frame_interval", help)?)
        .unwrap_or_else(|| usual_frame_interval(duration, scene));
    table.resolve("frame_interval", &frame_interval);
    let help = "give the simulated seconds between checkpoints, or 0 for one only at the end";
    Ok(Output {
        usual: left_out,
        series_interval,
        contact_interval,
        problem_times: problem_times(&table, duration)?,
        frame_interval: Some(frame_interval).filter(|&interval| interval > 0.0),
        frame_contacts: table.or_default("frame_contacts")?,
        frame_wall_maps: table.or_default("frame_wall_maps")?,
        frame_dump: table.or_default("frame_dump")?,
        frame_solids: table.or_default("frame_solids")?,
        report: table.or_default("report")?,
        checkpoint_interval: table.non_negative("checkpoint_interval", help)?,
    })
}

/// Collective. A large scene gets fewer frames, so that they stay a small share of time and disk.
pub(super) fn usual_frame_interval(duration: f64, scene: &Scene) -> f64 {
    let parts: usize = scene.bodies().iter().map(|body| body.parts().len()).sum();
    let spheres = (scene.ranks().total(scene.sphere_count()) + SPHERES_PER_PART * parts) as f64;
    let (fewest, most) = DEFAULT_FRAMES;
    let frames = (DEFAULT_FRAMED_SPHERES / spheres).floor();
    let interval = duration / frames.clamp(fewest, most);
    // A run of no time still has its first frame.
    if interval > 0.0 { interval } else { 1.0 }
}

fn problem_times(table: &Table, duration: f64) -> Result<Vec<f64>> {
    const KEY: &str = "problem_times";
    if !table.has(KEY) {
        return Ok(Vec::new());
    }
    let times: Vec<f64> = table.values(KEY, "a time in problem_times")?;
    let place = table.place_of(KEY);
    if let Some(time) = times.iter().find(|time| !(0.0..duration).contains(time)) {
        return Err(place.refuse(
            format!("{KEY} holds {time:?}, but no step starts then in a run of {duration:?} s"),
            "give times in seconds, from 0 to below duration",
        ));
    }
    let mut pairs = times.array_windows();
    if let Some([first, second]) = pairs.find(|[first, second]| first >= second) {
        return Err(place.refuse(
            format!("{KEY} holds {second:?} after {first:?}, but it must rise"),
            "sort the times, and give each once",
        ));
    }
    Ok(times)
}
