//! Which values of the keys the targets allow, and where to run next.

use granum_base::random::uniform;

use super::Point;
use super::minimum::minimum;
use super::surface::Surface;

const WALKERS: usize = 40;
/// The walkers start at the likelier of this many points for each key.
const CANDIDATES: usize = 250;
/// The generations that are discarded, and those that are kept for each key of a result.
const WARM_UP: usize = 40;
const GENERATIONS: usize = 100;
/// A round explores with every uncertainty doubled, so that its runs enclose the final ranges.
const EXPLORING: f64 = 4.0;
/// After half of the warm-up, a walker that is this much less likely than the best, in the
/// logarithm and beyond one for each key, is stuck.
const STUCK: f64 = 8.0;

/// A measured value, and what the runs gave for it.
pub struct Goal {
    pub surface: Surface,
    pub value: f64,
    /// One standard deviation.
    pub uncertainty: f64,
}

/// With a flat prior from 0 to 1 for each key.
pub struct Posterior {
    pub goals: Vec<Goal>,
    pub keys: usize,
}

/// The first points of Roberts's sequence, which covers a cube evenly whatever their number.
pub fn space_filling(keys: usize, count: usize) -> Vec<Point> {
    let ratio = (0..64).fold(2.0_f64, |x, _| (1.0 + x).powf(1.0 / (keys + 1) as f64));
    let coordinate = |n: usize, key: usize| (0.5 + n as f64 / ratio.powi(key as i32 + 1)).fract();
    Vec::from_iter((0..count).map(|n| (0..keys).map(|key| coordinate(n, key)).collect()))
}

impl Posterior {
    /// The negative logarithm of the density, but for a constant.
    fn cost(&self, point: &[f64]) -> f64 {
        let costs = self.goals.iter().map(|goal| {
            let (mean, variance) = goal.surface.at(point);
            let ratio = 1.0 + variance / goal.uncertainty.powi(2);
            (((mean - goal.value) / goal.uncertainty).powi(2) / ratio + ratio.ln()) / 2.0
        });
        costs.sum()
    }

    /// The points of the next round.
    pub fn explore(&self, count: usize, seed: u64) -> Vec<Point> {
        let draws = self.draw(EXPLORING, count.max(WALKERS), seed);
        let stride = draws.len() / count + 1;
        Vec::from_iter((0..count).map(|n| draws[n * stride % draws.len()].1.clone()))
    }

    /// The likeliest point, and many that are drawn by their likelihood.
    pub fn conclude(&self, seed: u64) -> (Point, Vec<Point>) {
        let draws = self.draw(1.0, GENERATIONS * self.keys, seed);
        let best = draws.iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let start = best.map_or(vec![0.5; self.keys], |(_, point)| point.clone());
        let bounds = vec![[0.0, 1.0]; self.keys];
        let best = minimum(|point| self.cost(point), start, &bounds, [0.05, 1e-4]);
        (best, draws.into_iter().map(|(_, point)| point).collect())
    }

    /// Points and their costs, by ter Braak's differential evolution Markov chain. Its steps are
    /// differences between walkers, so they follow a narrow ridge without tuning.
    fn draw(&self, temperature: f64, generations: usize, seed: u64) -> Vec<(f64, Point)> {
        let mut counter = 0;
        let mut random = || {
            counter += 1;
            uniform(seed, counter)
        };
        let rated = |point: Point| (self.cost(&point) / temperature, point);
        // Sorting with Gumbel's noise draws by likelihood, without taking a point twice.
        let candidates = space_filling(self.keys, CANDIDATES * self.keys)
            .into_iter()
            .map(rated);
        let mut candidates = Vec::from_iter(candidates.map(|c| (c.0 + (-random().ln()).ln(), c)));
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut walkers = Vec::from_iter(candidates.into_iter().take(WALKERS).map(|(_, c)| c));
        let (usual_gain, mut draws) = (2.38 / (2.0 * self.keys as f64).sqrt(), Vec::new());
        for generation in 0..WARM_UP + generations {
            if generation == WARM_UP / 2 {
                walkers.sort_by(|a, b| a.0.total_cmp(&b.0));
                let limit = walkers[0].0 + STUCK + self.keys as f64;
                walkers.truncate(walkers.partition_point(|walker| walker.0 <= limit).max(1));
                walkers = walkers.iter().cycle().take(WALKERS).cloned().collect();
            }
            for index in 0..WALKERS {
                let mut other =
                    || (index + 1 + (random() * (WALKERS - 1) as f64) as usize) % WALKERS;
                let (from, to) = (&walkers[other()].1, &walkers[other()].1);
                // A whole difference leads from one mode to another.
                let gain = if random() < 0.1 {
                    1.0
                } else {
                    usual_gain * random()
                };
                let step = |key: usize| gain * (to[key] - from[key]) + 1e-3 * (random() - 0.5);
                let steps = (0..self.keys).map(step);
                let trial =
                    Point::from_iter(steps.zip(&walkers[index].1).map(|(step, x)| x + step));
                if trial.iter().all(|x| (0.0..=1.0).contains(x)) {
                    let trial = rated(trial);
                    if random().ln() < walkers[index].0 - trial.0 {
                        walkers[index] = trial;
                    }
                }
            }
            if generation >= WARM_UP {
                draws.extend_from_slice(&walkers);
            }
        }
        draws
    }
}
