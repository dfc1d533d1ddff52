//! Which bodies may collide with which bodies and walls. Bodies are numbered first, then walls.

use std::collections::BTreeMap;

use granum_base::{Error, Result};
use granum_geometry::Shape;

use crate::equipment::body::{ALL_BODIES, ALL_WALLS};
use crate::{ALL_GRAINS, Body, JointKind, Scene};

#[derive(Clone, Debug)]
pub struct CollisionFilter {
    /// One for each body.
    rules: Vec<Rule>,
    /// Per body and wall, whether there is anything with which it may collide.
    collides: Vec<bool>,
}

#[derive(Clone, Debug)]
struct Rule {
    class: Class,
    meets_bodies: bool,
    meets_walls: bool,
    /// The bodies and walls that it passes through, rising.
    ignored: Vec<usize>,
}

/// A body's group, and the groups that it ignores.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    group: Option<usize>,
    ignored: Vec<usize>,
}

impl Class {
    fn meets(&self, other: &Self) -> bool {
        let ignores = |a: &Self, b: &Self| b.group.is_some_and(|group| a.ignored.contains(&group));
        !ignores(self, other) && !ignores(other, self)
    }
}

impl Rule {
    fn new(body: &Body, scene: &Scene, groups: &BTreeMap<&str, usize>) -> Result<Self> {
        let mut shapes = body.parts().iter().map(|part| part.shape());
        let has_geometry = shapes.any(|shape| !matches!(shape, Shape::External));
        let mut rule = Self {
            class: Class {
                group: body.group.as_deref().map(|name| groups[name]),
                ignored: Vec::new(),
            },
            meets_bodies: has_geometry && !body.ignores(ALL_BODIES),
            meets_walls: has_geometry && !body.ignores(ALL_WALLS),
            ignored: Vec::new(),
        };
        for name in body.ignored.iter().map(String::as_str) {
            let group = groups.get(name).copied();
            let wall = || Some(scene.bodies().len() + scene.wall_id(name)?.index());
            let named = scene.body_id(name).map(|id| id.index()).or_else(wall);
            if group.or(named).is_none() && ![ALL_GRAINS, ALL_WALLS, ALL_BODIES].contains(&name) {
                return Err(Error::input(
                    format!(
                        "the body {:?} ignores {name:?}, but no group, body or wall has that name",
                        body.name()
                    ),
                    "correct the name, or use \"grains\", \"walls\" or \"bodies\" for all of them",
                )
                .for_key("ignore"));
            }
            rule.class.ignored.extend(group);
            rule.ignored.extend(named);
        }
        Ok(rule)
    }

    fn names(&self, other: usize) -> bool {
        self.ignored.binary_search(&other).is_ok()
    }
}

impl CollisionFilter {
    /// Refuses an unknown name.
    pub fn new(scene: &Scene) -> Result<Self> {
        let bodies = scene.bodies();
        let names = bodies.iter().filter_map(|body| body.group.as_deref());
        let groups: BTreeMap<&str, usize> = names.zip(0..).collect();
        let rules = bodies.iter().map(|body| Rule::new(body, scene, &groups));
        let mut rules = rules.collect::<Result<Vec<_>>>()?;
        for joint in scene.joints() {
            if joint.kind != JointKind::Spring
                && let (body, Some(other)) = joint.bodies()
            {
                rules[body.index()].ignored.push(other.index());
            }
        }
        for rule in &mut rules {
            rule.ignored.sort_unstable();
        }
        let mut filter = Self {
            rules,
            collides: Vec::new(),
        };
        filter.collides = filter.bodies_that_meet();
        filter.add_walls(scene);
        Ok(filter)
    }

    /// Per body, whether it may touch another. Whole classes are skipped at once, or a group that
    /// ignores itself would take quadratic time.
    fn bodies_that_meet(&self) -> Vec<bool> {
        let mut classes: BTreeMap<&Class, Vec<usize>> = BTreeMap::new();
        for (body, rule) in self.rules.iter().enumerate() {
            if rule.meets_bodies {
                classes.entry(&rule.class).or_default().push(body);
            }
        }
        let meets = |(body, rule): (usize, &Rule)| {
            let met = classes.iter().filter(|(class, _)| class.meets(&rule.class));
            let mut others = met.flat_map(|(_, members)| members);
            rule.meets_bodies && others.any(|&other| self.may_touch(body, other))
        };
        self.rules.iter().enumerate().map(meets).collect()
    }

    fn add_walls(&mut self, scene: &Scene) {
        for wall in scene.walls() {
            let (number, mut is_met) = (self.collides.len(), false);
            for body in 0..self.rules.len() {
                if !matches!(wall.shape(), Shape::External) && self.may_touch(body, number) {
                    (self.collides[body], is_met) = (true, true);
                }
            }
            self.collides.push(is_met);
        }
    }

    pub fn may_touch(&self, a: usize, b: usize) -> bool {
        let (low, high) = (a.min(b), a.max(b));
        match (self.rules.get(low), self.rules.get(high)) {
            (Some(first), Some(second)) => {
                low != high
                    && first.meets_bodies
                    && second.meets_bodies
                    && first.class.meets(&second.class)
                    && !first.names(high)
                    && !second.names(low)
            }
            (Some(body), None) => body.meets_walls && !body.names(high),
            (None, _) => false,
        }
    }

    pub fn can_collide(&self, number: usize) -> bool {
        self.collides[number]
    }

    /// Whether a shape without an inside, such as a mesh, can meet another such or a drum. A GPU leaves
    /// the contacts of all bodies to the host then.
    pub fn has_sheet_pairs(&self, scene: &Scene) -> bool {
        let bodies = scene.bodies().iter().enumerate();
        let of_bodies =
            bodies.flat_map(|(n, body)| body.parts().iter().map(move |part| (n, part.shape())));
        let of_walls = (scene.bodies().len()..).zip(scene.walls().iter().map(|wall| wall.shape()));
        let is_drum = |shape: &Shape| matches!(shape, Shape::Drum { .. });
        let hollow = (of_bodies.chain(of_walls))
            .filter(|&(owner, shape)| self.collides[owner] && (is_sheet(shape) || is_drum(shape)));
        let hollow: Vec<_> = hollow.collect();
        let mut sheets = hollow.iter().filter(|(_, shape)| is_sheet(shape));
        sheets.any(|&(owner, _)| {
            hollow
                .iter()
                .any(|&(other, _)| self.may_touch(owner, other))
        })
    }

    pub fn has_pairs(&self) -> bool {
        self.collides.contains(&true)
    }
}

fn is_sheet(shape: &Shape) -> bool {
    use Shape::*;
    let is_round = matches!(
        shape,
        Sphere { .. } | Capsule { .. } | Cylinder { .. } | Drum { .. }
    );
    !is_round && !matches!(shape, Plane { .. } | Cuboid { .. } | Hull { .. } | External)
}
