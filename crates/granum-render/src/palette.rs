//! The 255 colours of an animation, by median cut. All its frames share them, so nothing flickers.

use crate::picture::Picture;

/// One index is left for pixels that stay as they were.
pub(crate) const COLORS: usize = 255;
/// Colours that agree in this many leading bits of each channel are taken as one.
const BITS: usize = 6;
const WHITE: [u8; 3] = [255; 3];

pub(crate) struct Palette {
    pub colors: Vec<[u8; 3]>,
    /// The nearest colour by [`key`], once it has been asked for.
    nearest: Vec<Option<u8>>,
}

/// A colour, and how much it counts.
type WeightedColor = ([u8; 3], f32);

impl Palette {
    pub fn of<'a>(pictures: impl Iterator<Item = &'a Picture>) -> Self {
        let mut counts = vec![([0; 3], 0_u32); 1 << (3 * BITS)];
        for run in pictures.flat_map(|picture| picture.pixels.chunk_by(PartialEq::eq)) {
            let (color, count) = &mut counts[key(run[0])];
            (*color, *count) = (run[0], *count + run.len() as u32);
        }
        counts.retain(|&(color, n)| n > 0 && key(color) != key(WHITE));
        // The square root keeps a wide floor from taking the colours of a few fast grains.
        let weighted = counts.iter().map(|&(color, n)| (color, (n as f32).sqrt()));
        let mut shades: Vec<WeightedColor> = weighted.collect();
        let mut groups = vec![(spread(&shades), &mut shades[..])];
        while groups.len() < COLORS - 1 {
            groups.sort_by(|((a, _), _), ((b, _), _)| a.total_cmp(b));
            let Some(((_, channel), group)) = groups.pop_if(|(_, group)| group.len() > 1) else {
                break;
            };
            let middle = mean(group)[channel];
            group.sort_unstable_by_key(|(color, _)| color[channel]);
            let below = group.partition_point(|(color, _)| f32::from(color[channel]) <= middle);
            let halves: [_; 2] = group.split_at_mut(below.clamp(1, group.len() - 1)).into();
            groups.extend(halves.map(|half| (spread(half), half)));
        }
        let means = (groups.iter()).map(|(_, group)| mean(group).map(|c| c.round() as u8));
        let mut nearest = vec![None; 1 << (3 * BITS)];
        nearest[key(WHITE)] = Some(0);
        Self {
            colors: [WHITE].into_iter().chain(means).collect(),
            nearest,
        }
    }

    pub fn index(&mut self, pixel: [u8; 3]) -> u8 {
        *self.nearest[key(pixel)].get_or_insert_with(|| {
            let distance = |color: &[u8; 3]| -> u32 {
                let square = |c: usize| u32::from(color[c].abs_diff(pixel[c])).pow(2);
                (0..3).map(square).sum()
            };
            let indexed = (0..=u8::MAX).zip(&self.colors);
            let best = indexed.min_by_key(|(_, color)| distance(color));
            best.map_or(0, |(index, _)| index)
        })
    }
}

fn key([r, g, b]: [u8; 3]) -> usize {
    let lead = |channel: u8| usize::from(channel) >> (8 - BITS);
    (lead(r) << BITS | lead(g)) << BITS | lead(b)
}

fn mean(group: &[WeightedColor]) -> [f32; 3] {
    let total: f32 = group.iter().map(|(_, weight)| weight).sum();
    [0, 1, 2].map(|channel| weighted_sum(group, channel, |value| value) / total)
}

fn weighted_sum(group: &[WeightedColor], channel: usize, of: impl Fn(f32) -> f32) -> f32 {
    let term = |(color, weight): &WeightedColor| of(color[channel].into()) * weight;
    group.iter().map(term).sum()
}

/// The largest sum of squared deviations of a channel, and that channel.
fn spread(group: &[WeightedColor]) -> (f32, usize) {
    if group.len() < 2 {
        return (0.0, 0);
    }
    let mean = mean(group);
    let of = |channel: usize| weighted_sum(group, channel, |value| (value - mean[channel]).powi(2));
    let larger = |best: (f32, usize), next: (f32, usize)| if next.0 > best.0 { next } else { best };
    (0..3).map(|c| (of(c), c)).fold((0.0, 0), larger)
}
