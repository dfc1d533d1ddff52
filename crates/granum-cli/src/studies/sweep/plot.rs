//! Means with error bars against a key's values, as SVG.

use granum_io::frames::escaped;

use crate::console::brief;
use crate::studies::figures::with_error;
use crate::studies::runs::Estimate;

/// The sides of the axes' box, in a drawing of 380 by 230.
const LEFT: f64 = 62.0;
const RIGHT: f64 = 370.0;
const BOTTOM: f64 = 190.0;
const TOP: f64 = 10.0;
/// The first and last value stand this far inside the box.
const MARGIN: f64 = 26.0;
/// The width of a character of a label.
const CHARACTER: f64 = 6.5;

/// The values of the key along the horizontal axis.
pub(super) struct Abscissa<'a> {
    pub key: &'a str,
    pub values: Vec<String>,
}

/// A mean for each value of the abscissa.
pub(super) type Curve = Vec<Option<Estimate>>;

impl Abscissa<'_> {
    /// Numbers are placed to scale, and anything else evenly.
    fn places(&self) -> Vec<f64> {
        let number = |value: &String| value.parse().ok().filter(|n: &f64| n.is_finite());
        let numbers: Option<Vec<f64>> = self.values.iter().map(number).collect();
        let numbers = numbers.unwrap_or((0..self.values.len()).map(|n| n as f64).collect());
        let [low, high] = extremes(numbers.iter().copied());
        let share = |n: f64| {
            if high > low {
                (n - low) / (high - low)
            } else {
                0.5
            }
        };
        let width = RIGHT - LEFT - 2.0 * MARGIN;
        Vec::from_iter(numbers.iter().map(|&n| LEFT + MARGIN + width * share(n)))
    }
}

pub(super) fn color(curve: usize) -> String {
    // Steps of the golden angle keep any number of hues apart.
    format!("hsl({} 65% 42%)", (215 + 137 * curve) % 360)
}

pub(super) fn plot(title: &str, abscissa: &Abscissa, curves: &[Curve]) -> String {
    let bar = |e: &Estimate| [-1.0, 1.0].map(|side| e.mean + side * e.standard_error.max(0.0));
    let levels = levels(extremes(curves.iter().flatten().flatten().flat_map(bar)));
    let [low, high] = extremes(levels.iter().copied());
    let y = |value: f64| BOTTOM + (TOP - BOTTOM) * (value - low) / (high - low);
    let places = abscissa.places();
    let mut order = Vec::from_iter(0..places.len());
    order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));

    let mut svg = label(LEFT.midpoint(RIGHT), 224.0, "middle", abscissa.key);
    for level in levels {
        svg += &format!(
            r#"<path class="grid" d="M{LEFT} {:.1}H{RIGHT}"/>"#,
            y(level)
        );
        svg += &label(LEFT - 6.0, y(level) + 4.0, "end", &brief(level));
    }
    let mut free_from = f64::NEG_INFINITY;
    for &index in &order {
        let (x, value) = (places[index], &abscissa.values[index]);
        let half_width = CHARACTER * (value.chars().count() + 1) as f64 / 2.0;
        if x - half_width >= free_from {
            svg += &label(x, BOTTOM + 16.0, "middle", value);
            free_from = x + half_width;
        }
    }
    for (rank, curve) in curves.iter().enumerate() {
        let (mut line, mut marks) = (Vec::new(), String::new());
        for (x, estimate) in order.iter().filter_map(|&i| Some((places[i], curve[i]?))) {
            let ([bottom, top], middle) = (bar(&estimate).map(y), y(estimate.mean));
            let class = if estimate.steady {
                "steady"
            } else {
                "unsteady"
            };
            let tip = with_error(estimate.mean, estimate.standard_error);
            line.push(format!("{x:.1} {middle:.1}"));
            marks += &format!(
                "<path class=\"bar\" d=\"M{x:.1} {bottom:.1}h4h-8h4V{top:.1}h4h-8\"/>\
                 <circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{middle:.1}\" r=\"3\">\
                 <title>{tip}</title></circle>"
            );
        }
        if !line.is_empty() {
            let (color, line) = (color(rank), line.join("L"));
            svg += &format!("\n<g style=\"color:{color}\"><path d=\"M{line}\"/>{marks}</g>");
        }
    }
    let title = escaped(title);
    format!(
        "<figure><figcaption>{title}</figcaption><svg viewBox=\"0 0 380 230\" role=\"img\" \
         aria-label=\"{title}\">{svg}</svg></figure>\n"
    )
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    let text = escaped(text);
    format!("<text text-anchor=\"{anchor}\" x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>")
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let none = [f64::INFINITY, f64::NEG_INFINITY];
    values.fold(none, |[low, high], value| [low.min(value), high.max(value)])
}

/// Round values that enclose a range. They span at least a hundredth of its size, so that
/// rounding errors do not look like a trend.
fn levels([low, high]: [f64; 2]) -> Vec<f64> {
    let span = (high - low).max(0.01 * low.abs().max(high.abs()));
    if !span.is_normal() {
        return vec![-1.0, 0.0, 1.0];
    }
    let decade = 10_f64.powf(span.log10().floor());
    let step = match span / decade {
        ..2.0 => decade / 2.0,
        ..5.0 => decade,
        _ => decade * 2.0,
    };
    let [first, last] = [-0.5, 0.5].map(|side| (low.midpoint(high) + side * span) / step);
    Vec::from_iter((first.floor() as i32..=last.ceil() as i32).map(|n| f64::from(n) * step))
}
