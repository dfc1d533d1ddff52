//! One frame, read from its files.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec3, Quat, Vec3};
use granum_io::frames::{Blocks, Cells, Entry, FrameFile, HalfSpace, PolyData};
use granum_io::suggest;
use granum_model::{Error, Result};

use crate::solids::{Solids, Surface};
use crate::wall_maps::{Intensities, WallMaps};
use crate::{ColorBy, Style};

pub(crate) struct Frame {
    /// In s.
    pub time: f64,
    /// Of the spheres, in m.
    pub centers: Vec<DVec3>,
    pub radii: Vec<f32>,
    /// What the colour of each sphere shows, in SI units; a material by its index.
    pub values: Vec<f32>,
    /// The other arrays of the spheres.
    pub arrays: PolyData,
    pub solids: Solids,
    pub walls: Vec<Wall>,
    pub planes: Vec<HalfSpace>,
    pub bodies: PolyData,
    /// If asked for, the contacts with more than the mean normal force: their ends, and that in N.
    pub chains: Vec<([DVec3; 2], f32)>,
}

pub(crate) struct Wall {
    /// Its place in the scene's list.
    pub index: usize,
    pub surface: PolyData,
    /// For each triangle; empty without a map.
    pub map: Vec<Intensities>,
}

impl Frame {
    /// Reads what `style` shows. Walls whose maps are not in the frame take them from `maps`.
    pub fn read(entry: &Entry, style: &Style, maps: &WallMaps) -> Result<Self> {
        let blocks = Blocks::read(&entry.path)?;
        let read = |name: &String| PolyData::read(&entry.path.with_file_name(name));
        let read_pieces = |pieces: &[Option<String>]| {
            let names = pieces.iter().flatten();
            PolyData::read_pieces(names.map(|name| entry.path.with_file_name(name)))
        };
        let lacking = |what| lacks(&entry.path, what);
        let names = Vec::from_iter(blocks.walls.iter().map(|wall| wall.name.as_str()));
        if let Some(name) = style.hidden.iter().find(|n| !names.contains(&n.as_str())) {
            let message = format!("--hide names the unknown wall {name:?}");
            return Err(Error::input(message, suggest(name, &names, "walls")));
        }
        let mut grains = read_pieces(&blocks.grains)?.ok_or_else(|| lacking("grains"))?;
        let needs_forces = style.chains || style.color == ColorBy::Force;
        if needs_forces && grains.scalars("contact_force").is_none() {
            return Err(Error::input(
                format!("{} holds no contact forces", entry.path.display()),
                "run the scene with --set output.frame_contacts=true",
            ));
        }

        let fits = |values: &Vec<f32>| values.len() == grains.points.len();
        let radii = grains.scalars("radius").map(<[f32]>::to_vec).filter(fits);
        let radii = radii.filter(|radii| radii.iter().all(|r| *r > 0.0 && r.is_finite()));
        let radii = radii.ok_or_else(|| lacking("valid radii"))?;
        let values = values(&grains, style.color).filter(fits);
        let values = values.ok_or_else(|| lacking("values to colour by"))?;
        let (mut walls, mut planes) = (Vec::new(), Vec::new());
        let all = blocks.walls.iter().enumerate();
        for (index, wall) in all.filter(|(_, wall)| !style.hidden.contains(&wall.name)) {
            match wall.file.as_ref().map(read).transpose()? {
                Some(patch) if wall.is_plane => planes.extend(plane_of(&patch)),
                surface => walls.extend(surface.map(|surface| Wall {
                    index,
                    map: maps.of(&wall.name, &surface),
                    surface,
                })),
            }
        }
        let bodies = blocks.bodies.as_ref().map(read).transpose()?;
        let contacts = read_pieces(if style.chains { &blocks.contacts } else { &[] })?;
        Ok(Self {
            time: entry.time,
            solids: read_solids(&grains, &entry.path)?,
            centers: std::mem::take(&mut grains.points),
            radii,
            values,
            arrays: grains,
            walls,
            planes,
            bodies: bodies.unwrap_or_default(),
            chains: contacts.as_ref().map_or_else(Vec::new, strong),
        })
    }
}

pub(crate) fn triangles(surface: &PolyData) -> &[[u32; 3]] {
    match &surface.cells {
        Cells::Triangles(triangles) => triangles,
        _ => &[],
    }
}

/// What `color` shows of each sphere, if the frame holds it.
pub(crate) fn values(grains: &PolyData, color: ColorBy) -> Option<Vec<f32>> {
    let speed = |&velocity| Vec3::from_array(velocity).length();
    Some(match color {
        ColorBy::Speed => grains.vectors("velocity")?.iter().map(speed).collect(),
        ColorBy::Size => grains.scalars("radius")?.iter().map(|r| 2.0 * r).collect(),
        ColorBy::Material => Vec::from_iter(grains.whole("material")?.iter().map(|&m| m as f32)),
        ColorBy::Force => grains.scalars("contact_force")?.to_vec(),
    })
}

fn plane_of(patch: &PolyData) -> Option<HalfSpace> {
    triangles(patch).iter().find_map(|triangle| {
        let [point, b, c] = triangle.map(|corner| patch.points[corner as usize]);
        let normal = (b - point).cross(c - point).try_normalize()?;
        Some(HalfSpace { point, normal })
    })
}

fn strong(contacts: &PolyData) -> Vec<([DVec3; 2], f32)> {
    let (Cells::Lines(lines), Some(forces)) = (&contacts.cells, contacts.scalars("normal_force"))
    else {
        return Vec::new();
    };
    let mean = forces.iter().map(|&f| f64::from(f)).sum::<f64>() / forces.len() as f64;
    // The slack keeps contacts that all bear the same.
    let strong = (lines.iter().zip(forces)).filter(|&(_, &f)| f64::from(f) >= 0.999 * mean);
    let placed = strong.map(|(line, &f)| (line.map(|end| contacts.points[end as usize]), f));
    placed.collect()
}

fn lacks(path: &Path, what: &str) -> Error {
    Error::input(
        format!("the frame {} has no {what}", path.display()),
        "restore its files as granum wrote them, or run the scene again",
    )
}

/// The convex ones among the `grains` of the frame that is listed at `path`.
fn read_solids(grains: &PolyData, path: &Path) -> Result<Solids> {
    let Some(shapes) = grains.whole("shape") else {
        return Ok(Solids::default());
    };
    let rotations = grains
        .vectors("rotation")
        .filter(|all| [all.len(), shapes.len()] == [grains.points.len(); 2]);
    let (rotations, file) = (rotations.zip(FrameFile::Shapes.beside(path)))
        .ok_or_else(|| lacks(path, "rotations of its convex grains"))?;
    let (all, mut surfaces) = (PolyData::read(&file)?, BTreeMap::<_, Surface>::new());
    for (triangle, &shape) in triangles(&all)
        .iter()
        .zip(all.whole("shape").unwrap_or_default())
    {
        surfaces
            .entry(shape)
            .or_default()
            .push(triangle.map(|corner| all.points[corner as usize].as_vec3()));
    }
    let rotations = rotations
        .iter()
        .map(|&rotation| Quat::from_scaled_axis(rotation.into()));
    Ok(Solids {
        surfaces,
        poses: shapes.iter().copied().zip(rotations).collect(),
    })
}
