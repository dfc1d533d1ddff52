//! The shape of a grain that is no sphere: several spheres, or a convex solid.

use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};
use granum_base::checks::{require, require_sphere};
use granum_base::{Error, Ranks, Result, random};
use granum_geometry::convex::{ConvexSolid, PlacedSolid};
use granum_geometry::{Mesh, Moments, Shape, Tessellation, principal_axes, sphere_volume};

use super::convex::ConvexShape;
use super::grain::Grain;
use super::mass_shares::largest_shares;
use super::sphere_fit::fit_spheres;
use super::sphere_union::union_moments;
use crate::limits::{MAX_IDS, most_spheres};

/// The most spheres in one clump.
pub const MAX_MEMBERS: u32 = 64;
/// The most shapes of clump in one scene.
pub const MAX_TEMPLATES: u32 = 255;
// A grain holds its clump's id in a byte.
const _: () = assert!(MAX_TEMPLATES <= 1 << u8::BITS);
/// A clump is at most this many of its smallest radii wide, so that an f32 places its members.
const WIDEST: f64 = 1e4;

/// A rigid shape for grains: the union of up to 64 spheres, which may overlap, or a [convex](Self::convex) solid.
/// Cheap to clone.
///
/// A union's volume, centre of mass and inertia are its own, to about 1 part in 10⁴, unless it is
/// made [from a mesh](Self::from_mesh). Each
/// [`Grain::clump`] scales it to a size of its own.
///
/// ```
/// use granum_model::{Clump, Grain, Material, Scene};
///
/// let mut scene = Scene::new();
/// let wheat = scene.add_material(Material::new("wheat", 0.4).with_density(1300.0))?;
/// let kernel = Clump::new("kernel", [([-0.001, 0.0, 0.0], 0.002), ([0.001, 0.0, 0.0], 0.002)])?;
/// let own_size = kernel.radius();
/// let kernel = scene.add_clump(kernel)?;
/// scene.add_grain(Grain::clump([0.0, 0.0, 0.1], own_size, kernel, wheat))?;
/// # Ok::<(), granum_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Clump(Arc<Details>);

#[derive(Debug, PartialEq)]
struct Details {
    name: String,
    spheres: Vec<(DVec3, f64)>,
    radius: f64,
    center: DVec3,
    /// From the principal axes to those of `spheres`.
    axes: DQuat,
    /// Its unit of size is `radius`.
    template: Template,
    /// From the centre of mass to the farthest point, over `radius`.
    reach: f64,
    /// Empty unless it is convex.
    surface: Tessellation,
}

/// The shape of a clump, in its principal axes and for a unit of size.
///
/// Each member is a sphere in the search and the sweeps, with a part of the
/// clump's mass. After each sweep the members' impulses go to the clump, which sets their motion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    /// At most [`MAX_MEMBERS`]. The first is the lead member.
    pub members: Vec<Member>,
    /// The principal moments for a unit of mass.
    pub inertia: DVec3,
    /// The surface of a convex grain. Its one member is then the sphere around it.
    pub solid: Option<Arc<ConvexSolid>>,
}

impl Template {
    /// The sweeps take a convex grain to turn as easily as about its easiest axis: this many times as
    /// easily as a solid sphere of its mass and its member's radius. For a union of spheres it is 1.
    pub fn spin_factor(&self) -> f64 {
        (self.solid.as_ref()).map_or(1.0, |solid| {
            0.4 * solid.reach.powi(2) / self.inertia.min_element()
        })
    }
}

/// One sphere of a clump.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Member {
    /// From the centre of mass.
    pub center: DVec3,
    /// Its radius.
    pub radius: f64,
    /// Its mass in a sweep, over the clump's. As solid spheres of these masses, the members must
    /// have no more kinetic energy than the clump in any rigid motion, or the sweeps overshoot.
    pub mass_share: f64,
}

impl Clump {
    /// The union of spheres, each given by its centre and radius in m. The origin may be anywhere.
    pub fn new<C: Into<DVec3>>(
        name: impl Into<String>,
        spheres: impl IntoIterator<Item = (C, f64)>,
    ) -> Result<Self> {
        let spheres: Vec<_> = (spheres.into_iter())
            .map(|(center, radius)| (center.into(), radius))
            .collect();
        validate(&spheres).map_err(|error| error.for_key("spheres"))?;
        Ok(Self::of(name.into(), spheres, None))
    }

    /// Up to `count` spheres fitted to a closed `mesh`, in m. Their union has the mesh's volume, and the
    /// clump has the mesh's own centre of mass and inertia.
    pub fn from_mesh(name: impl Into<String>, mesh: &Mesh, count: usize) -> Result<Self> {
        let (is_allowed, rule) = (
            (1..=MAX_MEMBERS as usize).contains(&count),
            format!("from 1 to {MAX_MEMBERS}"),
        );
        require(
            "sphere_count",
            count as f64,
            is_allowed,
            &rule,
            "20 suit most grains",
        )?;
        let refuse = |message: &str, help: &str| Error::input(message, help).for_key("mesh");
        let solid = Shape::mesh(mesh.clone());
        let moments = Moments::of(&solid).ok_or_else(|| {
            refuse(
                "the mesh encloses no volume",
                "close its holes, or give the clump's spheres",
            )
        })?;
        let spheres = fit_spheres(&solid, mesh.points(), &moments, count);
        validate(&spheres).map_err(|_| {
            refuse(
                "the mesh is too thin for spheres to fit it",
                "give the clump's spheres, or make it a body",
            )
        })?;
        Ok(Self::of(name.into(), spheres, Some(moments)))
    }

    /// A convex grain with a true surface: a cuboid, a cylinder, a capsule, a sphere, or a hull of up to 64
    /// vertices. A mesh stands for its convex hull, and [`Shape::simplified_hull`] gives one fewer vertices.
    ///
    /// ```
    /// use granum_model::{Clump, Shape};
    ///
    /// let pellet = Clump::convex("pellet", Shape::cylinder([0.0; 3], [0.0, 0.0, 1.0], 0.003, 0.012))?;
    /// assert!((pellet.volume() / (std::f64::consts::PI * 0.003 * 0.003 * 0.012) - 1.0).abs() < 1e-12);
    /// # Ok::<(), granum_model::Error>(())
    /// ```
    pub fn convex(name: impl Into<String>, shape: Shape) -> Result<Self> {
        let ConvexShape {
            solid,
            radius,
            center,
            axes,
            inertia,
            surface,
        } = ConvexShape::new(shape)?;
        let reach = solid.reach;
        let members = vec![Member {
            center: DVec3::ZERO,
            radius: reach,
            mass_share: 1.0,
        }];
        Ok(Self(Arc::new(Details {
            name: name.into(),
            spheres: vec![(center, reach * radius)],
            radius,
            center,
            axes,
            template: Template {
                members,
                inertia,
                solid: Some(Arc::new(solid)),
            },
            reach,
            surface,
        })))
    }

    /// Its mass is spread as in the `solid` that the spheres stand for, or else as in their union.
    fn of(name: String, spheres: Vec<(DVec3, f64)>, solid: Option<Moments>) -> Self {
        // Moments hold fifth powers of lengths, so they are taken in units of the first sphere.
        let (origin, unit) = spheres[0];
        let scaled: Vec<_> = (spheres.iter())
            .map(|&(center, radius)| ((center - origin) / unit, radius / unit))
            .collect();
        let moments = solid.map_or_else(
            || union_moments(&scaled),
            |solid| Moments {
                amount: solid.amount / unit.powi(3),
                center: (solid.center - origin) / unit,
                spread: solid.spread / unit.powi(2),
            },
        );
        let size = (moments.amount / sphere_volume(1.0)).cbrt();
        let (inertia, axes) = principal_axes(moments.gyration() / size.powi(2));
        let principal: Vec<_> = (scaled.iter())
            .map(|&(center, radius)| {
                let arm = axes.inverse() * (center - moments.center);
                (arm / size, radius / size)
            })
            .collect();
        let members = (principal.iter().zip(largest_shares(&principal, inertia))).map(
            |(&(center, radius), mass_share)| Member {
                center,
                radius,
                mass_share,
            },
        );
        Self(Arc::new(Details {
            name,
            spheres,
            radius: size * unit,
            center: origin + moments.center * unit,
            axes,
            template: Template {
                members: members.collect(),
                inertia,
                solid: None,
            },
            reach: reach(&principal),
            surface: Tessellation::default(),
        }))
    }

    /// The name, by which scene files and `final.csv` refer to it. It has no dots.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether it was made by [`convex`](Self::convex).
    pub fn is_convex(&self) -> bool {
        self.0.template.solid.is_some()
    }

    /// The centres and radii in m, as given. A convex solid has the one sphere around its centre of mass that holds it.
    pub fn spheres(&self) -> &[(DVec3, f64)] {
        &self.0.spheres
    }

    /// The radius in m of the sphere of equal volume. A grain of this radius has the size given.
    pub fn radius(&self) -> f64 {
        self.0.radius
    }

    /// The volume in m³.
    pub fn volume(&self) -> f64 {
        sphere_volume(self.0.radius)
    }

    /// The centre of mass in m, in the coordinates of [`spheres`](Self::spheres).
    pub fn center_of_mass(&self) -> DVec3 {
        self.0.center
    }

    /// The inertia in kg m² about the centre of mass and in the axes of
    /// [`spheres`](Self::spheres), at the size given and for a mass in kg.
    pub fn inertia(&self, mass: f64) -> DMat3 {
        let moments = self.0.template.inertia * mass * self.0.radius.powi(2);
        let axes = DMat3::from_quat(self.0.axes);
        axes * DMat3::from_diagonal(moments) * axes.transpose()
    }

    /// Its members and inertia, in units of the grain's radius.
    #[doc(hidden)]
    pub fn template(&self) -> &Template {
        &self.0.template
    }

    /// The triangles of a convex grain about its centre, in its axes and in units of its radius.
    #[doc(hidden)]
    pub fn surface(&self) -> &Tessellation {
        &self.0.surface
    }

    /// From the principal axes to the grain's.
    #[doc(hidden)]
    pub fn axes(&self) -> DQuat {
        self.0.axes
    }
}

fn validate(spheres: &[(DVec3, f64)]) -> Result<()> {
    let count = spheres.len();
    if !(1..=MAX_MEMBERS as usize).contains(&count) {
        return Err(Error::input(
            format!("the clump has {count} spheres, but it must have from 1 to {MAX_MEMBERS}"),
            "describe the shape with that many, or make it a body",
        ));
    }
    for (&(center, radius), number) in spheres.iter().zip(1..) {
        require_sphere(center, radius).map_err(|error| {
            let message = format!("in sphere {number} of the clump, {}", error.message());
            Error::input(message, error.help())
        })?;
    }
    let spans =
        (spheres.iter()).flat_map(|a| spheres.iter().map(|b| a.0.distance(b.0) + a.1 + b.1));
    let width = spans.fold(0.0, f64::max);
    let smallest = spheres.iter().map(|s| s.1).fold(f64::INFINITY, f64::min);
    require(
        "the smallest radius",
        smallest,
        width <= WIDEST * smallest,
        &format!("at least 1/{WIDEST} of the clump's width of {width:.3e} m"),
        "give centres and radii in the same unit, and leave the smallest spheres out",
    )
}

/// From the origin to the farthest point of some spheres.
pub(crate) fn reach(spheres: &[(DVec3, f64)]) -> f64 {
    let reaches = spheres.iter().map(|(arm, radius)| arm.length() + radius);
    reaches.fold(0.0, f64::max)
}

// For granum's own crates: a grain's spheres, given the `clumps` of its scene. A plain sphere is
// its own single member.
#[doc(hidden)]
impl Grain {
    pub fn shape<'a>(&self, clumps: &'a [Clump]) -> Option<&'a Clump> {
        clumps.get(self.clump_id()?.index())
    }

    /// Per member, the vector from the grain's centre to the member's in world axes, and its
    /// radius.
    pub fn members<'a>(
        &self,
        clumps: &'a [Clump],
    ) -> impl ExactSizeIterator<Item = (DVec3, f64)> + Clone + use<'a> {
        const WHOLE: &[Member] = &[Member {
            center: DVec3::ZERO,
            radius: 1.0,
            mass_share: 1.0,
        }];
        let (size, shape) = (self.radius(), self.shape(clumps));
        let turn = shape.map(|clump| self.orientation().normalize() * clump.axes());
        let members = shape.map_or(WHOLE, |clump| &clump.template().members);
        members.iter().map(move |member| {
            let arm = turn.map_or(DVec3::ZERO, |turn| turn * member.center * size);
            (arm, member.radius * size)
        })
    }

    /// A convex grain's surface, in m.
    pub fn solid<'a>(&self, clumps: &'a [Clump]) -> Option<PlacedSolid<'a>> {
        let clump = self.shape(clumps)?;
        Some(PlacedSolid {
            solid: clump.template().solid.as_deref()?,
            center: self.position(),
            axes: DMat3::from_quat(self.orientation().normalize() * clump.axes()),
            size: self.radius(),
        })
    }

    /// A clump gets the orientation that the random `stream` gives. A sphere stays as it is.
    pub fn turned_at_random(self, stream: u64) -> Self {
        match self.clump_id() {
            Some(_) => self.with_orientation(random::rotation(stream)),
            None => self,
        }
    }

    /// From its centre to its farthest point.
    pub fn reach(&self, clumps: &[Clump]) -> f64 {
        self.radius() * self.shape(clumps).map_or(1.0, |clump| clump.0.reach)
    }
}

/// The ids of spheres that each grain takes: a power of two, and 1 without clumps.
pub fn stride(clumps: &[Clump]) -> u32 {
    let most = clumps.iter().map(|clump| clump.spheres().len()).max();
    most.unwrap_or(1).next_power_of_two() as u32
}

/// The most grains that `ranks` hold at a time, in a scene with these clumps.
pub fn most_grains(clumps: &[Clump], ranks: &Ranks) -> usize {
    most_spheres(ranks) / stride(clumps) as usize
}

/// The most grains that a run with these clumps can number.
pub fn most_ids(clumps: &[Clump]) -> usize {
    MAX_IDS / stride(clumps) as usize
}
