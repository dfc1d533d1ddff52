//! The combinations of a sweep's values and seeds.

use std::collections::BTreeSet;

use granum_model::{Error, Result};

use crate::studies::runs::folder_name;

const MOST_RUNS: usize = 10_000;

/// One `--vary`.
pub(super) struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

pub(super) struct Grid {
    pub axes: Vec<Axis>,
    pub seeds: u32,
}

/// One run.
pub(super) struct Point<'a> {
    /// One for each axis.
    pub values: Vec<&'a str>,
    /// From 1.
    pub seed: u32,
    pub folder: String,
}

impl Axis {
    fn parse(argument: &str) -> Result<Self> {
        let refuse =
            |what: &str, help: &str| Error::input(format!("--vary {argument:?} {what}"), help);
        let form = "write it like materials.ore.friction=0.3,0.5 or gravity=[0,0,-1.6],[0,0,-9.8]";
        let (key, list) = (argument.split_once('=')).ok_or_else(|| refuse("has no =", form))?;
        let values = split(list).ok_or_else(|| refuse("has a bracket or quote left open", form))?;
        if key.trim().is_empty() || values.contains(&"") {
            return Err(refuse("has an empty key or value", form));
        }
        let mut seen = BTreeSet::new();
        if let Some(value) = values.iter().find(|&&value| !seen.insert(value)) {
            let help = "give each value once, with a point for decimals; --seeds repeats a run";
            return Err(refuse(&format!("has {value} twice"), help));
        }
        Ok(Self {
            key: key.trim().into(),
            values: values.into_iter().map(Into::into).collect(),
        })
    }
}

/// Splits at the commas that are outside brackets and quotes, if those are all closed.
fn split(list: &str) -> Option<Vec<&str>> {
    let (mut depth, mut quote, mut is_escaped) = (0_i32, None, false);
    let is_separator = |letter| {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, _) => return letter == ',' && depth == 0,
        }
        false
    };
    let values = list.split(is_separator).map(str::trim).collect();
    (depth == 0 && quote.is_none()).then_some(values)
}

impl Grid {
    /// `fixed` are the arguments of `--set`.
    pub fn parse(varied: &[String], fixed: &[String], seeds: u32) -> Result<Self> {
        let axes: Vec<Axis> = varied
            .iter()
            .map(|a| Axis::parse(a))
            .collect::<Result<_>>()?;
        let fixed = fixed.iter().filter_map(|set| set.split_once('='));
        let mut keys = BTreeSet::from_iter(fixed.map(|(key, _)| key.trim()));
        if let Some(axis) = axes.iter().find(|axis| !keys.insert(&axis.key)) {
            let help = "give all of its values in one --vary, and no --set for it";
            return Err(Error::input(format!("{} is given twice", axis.key), help));
        }
        let counts = axes.iter().map(|axis| axis.values.len() as f64);
        let runs = counts.product::<f64>() * f64::from(seeds);
        if !(1.0..=MOST_RUNS as f64).contains(&runs) {
            return Err(Error::input(
                format!("the sweep has {runs} runs, but it must have from 1 to {MOST_RUNS}"),
                "their number is --seeds times the number of values of each --vary",
            ));
        }
        Ok(Self { axes, seeds })
    }

    /// The seed changes fastest, and the first key slowest.
    pub fn points(&self) -> Vec<Point<'_>> {
        let mut combinations = vec![Vec::new()];
        for axis in &self.axes {
            let longer = combinations.iter().flat_map(|head: &Vec<&str>| {
                (axis.values.iter()).map(move |value| [&head[..], &[value.as_str()]].concat())
            });
            combinations = longer.collect();
        }
        let (mut points, mut taken) = (Vec::new(), BTreeSet::new());
        for (index, values) in combinations.iter().enumerate() {
            for seed in 1..=self.seeds {
                let mut folder = folder_name(self.keys().zip(values.iter().copied()), seed);
                // A name leaves out some characters, and some disks do not tell cases apart.
                if !taken.insert(folder.to_lowercase()) {
                    folder += &format!("_{index}");
                }
                let values = values.clone();
                points.push(Point {
                    values,
                    seed,
                    folder,
                });
            }
        }
        points
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.axes.iter().map(|axis| axis.key.as_str())
    }
}
