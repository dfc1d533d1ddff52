//! Curves between two axes, as SVG within a page.

use granum_io::frames::escaped;

use super::means::Mean;
use crate::colors;
use crate::scale::{labels, rounded, ticks};

/// More could not be told apart by their colours.
pub(super) const MOST_CURVES: usize = 8;
/// The width and height of the drawing.
const SIZE: [f64; 2] = [380.0, 240.0];
/// Where the axes run in it: from left to right, and from bottom to top.
const BOX: [[f64; 2]; 2] = [[60.0, 364.0], [202.0, 10.0]];
/// A longer curve is thinned to the extremes of this many stretches, which keeps its peaks.
const STRETCHES: usize = 400;

pub(super) struct Plot {
    title: String,
    /// Across and up.
    axes: [Axis; 2],
    curves: Vec<Curve>,
    /// A dashed line: the axis that it crosses, the value there, and its label.
    pub guide: Option<(usize, f64, String)>,
    /// The address of a picture that fills the axes' box. Both axes then have one scale.
    pub image: Option<String>,
    /// HTML below the drawing.
    pub key: String,
}

pub(super) struct Axis {
    label: String,
    scale: Scale,
}

#[derive(Clone, Copy)]
enum Scale {
    /// Round numbers about the values.
    Fitted,
    /// The same, with zero.
    FromZero,
    Logarithmic,
    Spanning([f64; 2]),
}

pub(super) struct Curve {
    /// Empty for one that is alone.
    label: String,
    /// One that is not finite leaves a gap.
    points: Vec<[f64; 2]>,
    has_dots: bool,
    /// Of a curve over time. It is marked over its window.
    pub mean: Option<Mean>,
}

/// An axis as it is drawn.
struct Ruler {
    is_logarithmic: bool,
    /// The values at its ends, or their logarithms.
    range: [f64; 2],
    /// Where those lie in the drawing.
    ends: [f64; 2],
}

impl Axis {
    fn new(label: impl Into<String>, scale: Scale) -> Self {
        let label = label.into();
        Self { label, scale }
    }

    pub fn fitted(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Fitted)
    }

    pub fn from_zero(label: impl Into<String>) -> Self {
        Self::new(label, Scale::FromZero)
    }

    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Logarithmic)
    }

    pub fn spanning(label: impl Into<String>, range: [f64; 2]) -> Self {
        Self::new(label, Scale::Spanning(range))
    }

    fn ruler(&self, values: impl Iterator<Item = f64>, ends: [f64; 2]) -> Ruler {
        let is_logarithmic = matches!(self.scale, Scale::Logarithmic);
        let values = values.map(|value| if is_logarithmic { value.log10() } else { value });
        let spans = values.filter(|value| value.is_finite()).map(|v| [v; 2]);
        let span = spans.reduce(|[low, high], [v, _]| [low.min(v), high.max(v)]);
        let [low, high] = span.unwrap_or_default();
        let range = match self.scale {
            Scale::Spanning(range) if range[0] < range[1] => range,
            Scale::Fitted => rounded([low, high], 6),
            Scale::Logarithmic => [low.floor(), high.floor() + 1.0],
            _ => rounded([low.min(0.0), high.max(0.0)], 5),
        };
        Ruler {
            is_logarithmic,
            range,
            ends,
        }
    }
}

impl Ruler {
    fn place(&self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.range, self.ends);
        let value = if self.is_logarithmic {
            value.log10()
        } else {
            value
        };
        from + (to - from) * (value - low) / (high - low)
    }

    /// The label and place of each.
    fn ticks(&self) -> Vec<(String, f64)> {
        let room = (self.ends[1] - self.ends[0]).abs();
        let mut ticks = ticks(self.range, ((room / 25.0) as usize).clamp(2, 7));
        let mut labels = labels(&ticks);
        if self.is_logarithmic {
            ticks.retain(|power| (power - power.round()).abs() < 1e-6);
            ticks = ticks
                .iter()
                .map(|power| 10_f64.powf(power.round()))
                .collect();
            labels = ticks.iter().map(|tick| format!("{tick:.0e}")).collect();
        }
        let places = ticks.iter().map(|&tick| self.place(tick));
        labels.into_iter().zip(places).collect()
    }
}

impl Curve {
    pub fn new(label: &str, points: Vec<[f64; 2]>) -> Self {
        Self {
            label: label.into(),
            points,
            has_dots: false,
            mean: None,
        }
    }

    /// With a dot on each point.
    pub fn dotted(label: &str, points: Vec<[f64; 2]>) -> Self {
        Self {
            has_dots: true,
            ..Self::new(label, points)
        }
    }

    fn paths(&self, color: &str, [x, y]: &[Ruler; 2]) -> String {
        let (mut line, mut dots, mut pen) = (String::new(), String::new(), 'M');
        for [across, up] in self.points.iter().map(|p| [x.place(p[0]), y.place(p[1])]) {
            if !(across + up).is_finite() {
                pen = 'M';
                continue;
            }
            // An empty stroke shows a point that is alone.
            let dot = format!("M{across:.1} {up:.1}h0");
            line += &match std::mem::replace(&mut pen, 'L') {
                'M' => dot.clone(),
                _ => format!("L{across:.1} {up:.1}"),
            };
            if self.has_dots {
                dots += &dot;
            }
        }
        let path = |class: &str, steps: &str| match steps {
            "" => String::new(),
            _ => format!("\n<path class=\"{class}\" stroke=\"{color}\" d=\"{steps}\"/>"),
        };
        let Some(mean) = self.mean else {
            return path("line", &line) + &path("dots", &dots);
        };
        let start = x.place(mean.from).max(x.ends[0]);
        let level = format!("M{start:.1} {:.1}H{}", y.place(mean.value), x.ends[1]);
        let class = if mean.is_steady {
            "mean"
        } else {
            "mean unsteady"
        };
        path("faint", &line) + &path(class, &level)
    }
}

impl Plot {
    pub fn new(title: &str, axes: [Axis; 2], curves: impl IntoIterator<Item = Curve>) -> Self {
        Self {
            title: title.into(),
            axes,
            curves: curves.into_iter().collect(),
            guide: None,
            image: None,
            key: String::new(),
        }
    }

    pub fn figure(self) -> String {
        let rulers = self.rulers();
        let mut marks = self.grid(&rulers);
        let [[left, right], [bottom, top]] = rulers.each_ref().map(|ruler| ruler.ends);
        if let Some(image) = &self.image {
            marks += &format!(
                r#"<image x="{left:.1}" y="{top:.1}" width="{:.1}" height="{:.1}" preserveAspectRatio="none" href="{image}"/>"#,
                right - left,
                bottom - top
            );
        }
        if let Some((axis, value, label)) = &self.guide {
            let at = rulers[*axis].place(*value);
            marks += &crossing("guide", *axis, at, &rulers);
            marks += &match axis {
                0 => text([at + 5.0, bottom - 6.0], "start", label),
                _ => text([right - 2.0, at + 13.0], "end", label),
            };
        }
        let mut key = self.key;
        for (rank, curve) in self.curves.iter().enumerate() {
            let color = colors::css(colors::kind(rank));
            marks += &curve.paths(&color, &rulers);
            if !curve.label.is_empty() {
                let (swatch, label) = (format!("background:{color}"), escaped(&curve.label));
                key += &format!(r#"<span class="key"><i style="{swatch}"></i>{label}</span>"#);
            }
        }
        let (title, width, height) = (escaped(&self.title), SIZE[0], bottom + SIZE[1] - BOX[1][0]);
        format!(
            "<figure><figcaption>{title}</figcaption>\n<svg role=\"img\" aria-label=\"{title}\" \
             viewBox=\"0 0 {width} {height:.0}\">{marks}</svg>\n{key}</figure>\n"
        )
    }

    fn rulers(&self) -> [Ruler; 2] {
        let mut rulers = [0, 1].map(|axis| {
            let points = self.curves.iter().flat_map(|curve| &curve.points);
            let measured = points.filter(|point| (point[0] + point[1]).is_finite());
            let guide = self.guide.iter().filter(|guide| guide.0 == axis);
            let values = measured.map(|p| p[axis]).chain(guide.map(|guide| guide.1));
            self.axes[axis].ruler(values, BOX[axis])
        });
        if self.image.is_some() {
            let [wide, high] = rulers.each_ref().map(|r| r.range[1] - r.range[0]);
            let [[left, right], [bottom, top]] = BOX;
            let scale = ((right - left) / wide).min((bottom - top) / high);
            rulers[0].ends = [left, left + scale * wide];
            rulers[1].ends = [top + scale * high, top];
        }
        rulers
    }

    /// The lines at the ticks, their numbers and the axes' labels.
    fn grid(&self, rulers: &[Ruler; 2]) -> String {
        let [[left, right], [bottom, top]] = rulers.each_ref().map(|ruler| ruler.ends);
        let below = [left.midpoint(right), bottom + 33.0];
        let mut marks = text(below, "middle", &self.axes[0].label);
        let beside = text([-bottom.midpoint(top), 11.0], "middle", &self.axes[1].label);
        marks += &format!(r#"<g transform="rotate(-90)">{beside}</g>"#);
        for (label, x) in rulers[0].ticks() {
            marks += &crossing("grid", 0, x, rulers);
            marks += &text([x, bottom + 15.0], "middle", &label);
        }
        for (label, y) in rulers[1].ticks() {
            marks += &crossing("grid", 1, y, rulers);
            marks += &text([left - 6.0, y + 4.0], "end", &label);
        }
        marks
    }
}

/// A line through the box, across `axis` at this place.
fn crossing(class: &str, axis: usize, at: f64, rulers: &[Ruler; 2]) -> String {
    let [from, to] = rulers[1 - axis].ends;
    match axis {
        0 => format!(r#"<path class="{class}" d="M{at:.1} {from:.1}V{to:.1}"/>"#),
        _ => format!(r#"<path class="{class}" d="M{from:.1} {at:.1}H{to:.1}"/>"#),
    }
}

fn text([x, y]: [f64; 2], anchor: &str, text: &str) -> String {
    let text = escaped(text);
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#)
}

/// The finite ones of `points`, which run from left to right, or of many only those that show.
pub(super) fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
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

    #[test]
    fn decades_are_evenly_spaced_on_a_logarithmic_axis() {
        let ruler = Axis::logarithmic("").ruler([0.0, 2e-5, 0.005].into_iter(), [0.0, 300.0]);
        let (labels, places): (Vec<_>, Vec<_>) = ruler.ticks().into_iter().unzip();
        assert_eq!(labels, ["1e-5", "1e-4", "1e-3", "1e-2"]);
        assert!((0..4).all(|n| (places[n] - 100.0 * n as f64).abs() < 1e-9));
    }
}
