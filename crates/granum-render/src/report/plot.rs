//! Curves over time, as SVG within a page.

use granum_io::frames::escaped;

use crate::colors;
use crate::scale::{labels, rounded, ticks};

/// The width and height of the drawing, and the sides of the axes' box within it.
const SIZE: [f64; 2] = [380.0, 220.0];
const LEFT_AND_RIGHT: [f64; 2] = [52.0, 366.0];
const BOTTOM_AND_TOP: [f64; 2] = [184.0, 10.0];
/// A longer curve is thinned to the extremes of this many stretches, which keeps its peaks.
const STRETCHES: usize = 400;

pub(super) struct Curve<'a> {
    /// Empty for one that is alone.
    pub label: &'a str,
    /// The time in s, and the value.
    pub points: Vec<[f64; 2]>,
}

/// A figure. `limit` is marked with a dashed line.
pub(super) fn plot(title: &str, unit: &str, curves: &[Curve], limit: Option<f64>) -> String {
    let lines = Vec::from_iter(curves.iter().map(|curve| thinned(&curve.points)));
    let span = |axis: usize, also: Option<f64>| {
        let values = lines.iter().flatten().map(|point| point[axis]).chain(also);
        values.fold([0.0_f64; 2], |[low, high], v| [low.min(v), high.max(v)])
    };
    let times = span(0, None);
    let times = if times[1] > 0.0 { times } else { [0.0, 1.0] };
    let values = rounded(span(1, limit), 5);
    let x = mapping(times, LEFT_AND_RIGHT);
    let y = mapping(values, BOTTOM_AND_TOP);
    let ([left, right], [bottom, top], [width, height]) = (LEFT_AND_RIGHT, BOTTOM_AND_TOP, SIZE);

    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#)
    };
    let level =
        |class: &str, y: f64| format!(r#"<path class="{class}" d="M{left} {y:.1}H{right}"/>"#);
    let mut marks = text(left.midpoint(right), height - 4.0, "middle", "time (s)");
    let labelled = |range| {
        let ticks = ticks(range, 7);
        labels(&ticks).into_iter().zip(ticks)
    };
    for (label, tick) in labelled(times) {
        marks += &format!(r#"<path class="grid" d="M{:.1} {top}V{bottom}"/>"#, x(tick));
        marks += &text(x(tick), bottom + 15.0, "middle", &label);
    }
    for (label, tick) in labelled(values) {
        marks += &level("grid", y(tick));
        marks += &text(left - 6.0, y(tick) + 4.0, "end", &label);
    }
    if let Some(limit) = limit {
        marks += &level("limit", y(limit));
        marks += &text(right - 2.0, y(limit) + 13.0, "end", "asked");
    }
    let mut keys = String::new();
    for (rank, (curve, line)) in curves.iter().zip(&lines).enumerate() {
        let [r, g, b] = colors::kind(rank).to_array();
        let step = |&[time, value]: &[f64; 2]| format!("{:.1} {:.1}", x(time), y(value));
        let steps = Vec::from_iter(line.iter().map(step)).join("L");
        if !steps.is_empty() {
            // The empty stroke at its end shows a curve of one point.
            marks += &format!("\n<path stroke=\"rgb({r},{g},{b})\" d=\"M{steps}h0\"/>");
        }
        if !curve.label.is_empty() {
            let (swatch, label) = (format!("background:rgb({r},{g},{b})"), escaped(curve.label));
            keys += &format!(r#"<span class="key"><i style="{swatch}"></i>{label}</span>"#);
        }
    }
    let title = match unit {
        "" => escaped(title),
        _ => escaped(&format!("{title} ({unit})")),
    };
    format!(
        "<figure><figcaption>{title}</figcaption>\n<svg role=\"img\" aria-label=\"{title}\" \
         viewBox=\"0 0 {width} {height}\">{marks}</svg>\n{keys}</figure>\n"
    )
}

fn mapping([low, high]: [f64; 2], [from, to]: [f64; 2]) -> impl Fn(f64) -> f64 {
    move |value| from + (to - from) * (value - low) / (high - low)
}

fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut finite = points.to_vec();
    finite.retain(|point| point.iter().all(|v| v.is_finite()));
    let mut kept: Vec<[f64; 2]> = Vec::new();
    for stretch in finite.chunks(finite.len().div_ceil(STRETCHES).max(1)) {
        let by_value = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
        kept.extend(stretch.iter().min_by(by_value));
        kept.extend(stretch.iter().max_by(by_value));
    }
    kept.sort_by(|a, b| a[0].total_cmp(&b[0]));
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_curve_is_thinned_but_keeps_its_peak() {
        let mut points = Vec::from_iter((0..50_000).map(|n| [f64::from(n), 1.0]));
        points[12_345][1] = 9.0;
        points[7][1] = f64::NAN;
        let kept = thinned(&points);
        assert!(kept.len() <= 2 * STRETCHES && kept.contains(&[12_345.0, 9.0]));
        assert!(kept.iter().all(|point| point[1].is_finite()));
    }
}
