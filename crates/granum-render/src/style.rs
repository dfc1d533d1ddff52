//! How a run is to be shown.

use std::str::FromStr;

use glam::DVec3;
use granum_model::{Error, Result};

/// The least and most pixels on a side. The legend needs the first.
const SIDES: (usize, usize) = (240, 4096);

/// What is drawn, and from where.
#[derive(Clone, Debug)]
pub struct Style {
    /// The width and height in pixels.
    pub size: [usize; 2],
    /// What the grains' colour shows.
    pub color: ColorBy,
    /// The values at the ends of the colour scale, in SI units; by default those of the run.
    pub range: Option<[f64; 2]>,
    /// By default oblique, from the scene's longer side.
    pub view: Option<View>,
    /// At 1 the scene fills the picture.
    pub zoom: f64,
    /// The point in the middle of the picture, in m; by default that of the scene.
    pub look_at: Option<DVec3>,
    /// Hides what lies between a plane and the viewer.
    pub cut: Option<Cut>,
    /// Shows the contacts that carry more than the mean force, in place of the grains.
    pub chains: bool,
    /// The names of walls to leave out.
    pub hidden: Vec<String>,
    /// How the walls are drawn.
    pub walls: WallLook,
    /// Colours the walls that have a map. The grains turn grey.
    pub map: Option<WallMap>,
    /// Whether the grains are drawn.
    pub grains: bool,
}

/// How a wall is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WallLook {
    /// See-through, with its edges. Where a map has a value to show, it is opaque.
    Glass,
    /// Opaque. Endless planes stay glass, since they would hide everything.
    Solid,
}

/// What the colour of a wall shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WallMap {
    /// The mean pressure, in Pa.
    Pressure,
    /// The energy of impacts, in J/m².
    Impact,
    /// The normal force times the sliding distance, in N m/m².
    Wear,
}

impl WallMap {
    pub(crate) const ALL: [Self; 3] = [Self::Pressure, Self::Impact, Self::Wear];

    /// Its name and unit.
    pub(crate) fn quantity(self) -> (&'static str, &'static str) {
        match self {
            Self::Pressure => ("pressure", "Pa"),
            Self::Impact => ("impact", "J/m²"),
            Self::Wear => ("wear", "N m/m²"),
        }
    }
}

/// What the colour of a grain shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorBy {
    /// In m/s.
    Speed,
    /// The diameter, in m.
    Size,
    /// One colour for each.
    Material,
    /// The sum of the grain's normal forces, in N.
    Force,
}

/// Where the viewer stands. Up is against gravity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Anticlockwise from the front, which is −y if z is up.
    pub azimuth_deg: f64,
    /// Above the level.
    pub elevation_deg: f64,
}

/// A plane across an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub(crate) axis: usize,
    /// In m; by default the middle of the grains.
    pub(crate) position: Option<f64>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            size: [960, 720],
            color: ColorBy::Speed,
            range: None,
            view: None,
            zoom: 1.0,
            look_at: None,
            cut: None,
            chains: false,
            hidden: Vec::new(),
            walls: WallLook::Glass,
            map: None,
            grains: true,
        }
    }
}

impl Style {
    pub(crate) fn validate(&self) -> Result<()> {
        let refuse = |message: String, help: &str| Err(Error::input(message, help));
        let ([width, height], (least, most)) = (self.size, SIDES);
        if self.size.iter().any(|side| !(least..=most).contains(side)) {
            return refuse(
                format!("--size is {width}x{height}, but a side has {least} to {most} pixels"),
                "give a size such as 1280x720",
            );
        }
        let zoom = self.zoom;
        if !(0.01..=1000.0).contains(&zoom) {
            return refuse(
                format!("--zoom is {zoom:?}, but it must be from 0.01 to 1000"),
                "give 2 to make things twice as large",
            );
        }
        if let Some(point) = self.look_at.filter(|point| !point.is_finite()) {
            return refuse(format!("--look-at is {point}"), "give a point in metres");
        }
        if self.map.is_some() && (self.chains || self.color != ColorBy::Speed) {
            return refuse(
                "--map is given with a colouring of the grains, but a picture has one scale".into(),
                "remove one of them",
            );
        }
        match self.range {
            Some([low, high]) if !(low < high && (high - low).is_finite()) => refuse(
                format!("--range is {low:?},{high:?}, but it must rise and be finite"),
                "give the lowest value first, in SI units",
            ),
            Some(_) if self.color == ColorBy::Material => refuse(
                "--range is given, but materials have no scale".into(),
                "remove it, or colour by speed, size or force",
            ),
            _ => Ok(()),
        }
    }
}

impl FromStr for ColorBy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "speed" => Ok(Self::Speed),
            "size" => Ok(Self::Size),
            "material" => Ok(Self::Material),
            "force" => Ok(Self::Force),
            _ => Err("give speed, size, material or force"),
        }
    }
}

impl FromStr for WallLook {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "glass" => Ok(Self::Glass),
            "solid" => Ok(Self::Solid),
            _ => Err("give glass or solid"),
        }
    }
}

impl FromStr for WallMap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|map| map.quantity().0 == text);
        found.ok_or("give pressure, impact or wear")
    }
}

impl FromStr for View {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let angles = match text {
            "front" => Some((0.0, 0.0)),
            "right" => Some((90.0, 0.0)),
            "back" => Some((180.0, 0.0)),
            "left" => Some((-90.0, 0.0)),
            "top" => Some((0.0, 90.0)),
            "bottom" => Some((0.0, -90.0)),
            _ => (text.split_once(',')).and_then(|(around, up)| finite(around).zip(finite(up))),
        };
        let (azimuth_deg, elevation_deg) = angles.filter(|(_, up)| up.abs() <= 90.0).ok_or(
            "give front, back, left, right, top, bottom, or degrees around and up (-90 to 90) as \
             in 30,20",
        )?;
        Ok(Self {
            azimuth_deg,
            elevation_deg,
        })
    }
}

impl FromStr for Cut {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "give x, y or z, and for a plane off the middle its metres, as in y=0.1";
        let (axis, position) = match text.split_once('=') {
            Some((axis, position)) => (axis, Some(finite(position).ok_or(HELP)?)),
            None => (text, None),
        };
        let axis = ["x", "y", "z"].iter().position(|&name| name == axis);
        axis.map(|axis| Self { axis, position }).ok_or(HELP)
    }
}

fn finite(text: &str) -> Option<f64> {
    (text.trim().parse().ok()).filter(|number: &f64| number.is_finite())
}
