//! `[[joints]]`.

use glam::DVec3;
use granum_model::{Body, BodyId, Joint, Result, Scene, Spring};

use super::keys::*;
use super::motion::DEGREE;
use super::motors::{self, Coordinate};
use super::setting::Limits;
use super::table::Table;
use crate::message::{quoted, suggest};

pub(super) const JOINT: Rule =
    typed(TYPES).described("A joint between two bodies, or between one and the world.");
const TYPES: &[Keys] = types! {
    tag("ball") => "Allows any rotation about a point." { SHARED; POINT; }
    tag("revolute") => "Allows rotation about an axis. The angle is 0 at the start." {
        SHARED; POINT; AXIS; DEGREES; ANGLE;
    }
    tag("prismatic") => "Allows travel along an axis. The travel is 0 at the start." {
        SHARED; POINT; AXIS; TRAVEL;
    }
    tag("fixed") => "Allows no motion." { SHARED; POINT; }
    tag("distance") =>
        "Keeps two points at their distance. With limits it is a rope, and with a motor a ram." {
        SHARED; POINTS; DISTANCE;
    }
    tag("spring") => "A spring or a damper between two points. It needs stiffness or damping." {
        SHARED; POINTS; DISTANCE;
    }
};
const SHARED: Keys = keys! {
    name: NAME.required() => "Names the joint's columns in series.csv. It has no dots.";
    bodies: BODIES.required();
};
const POINT: Keys = keys! {
    point: VECTOR.required() =>
        "Where the joint is as the scene starts, in m and world coordinates.";
};
const POINTS: Keys = keys! {
    points: list(&VECTOR).of_length(2, 2).required() =>
        "A point on each body as the scene starts, in m and world coordinates.";
};
const AXIS: Keys = keys! {
    axis: VECTOR.required() => "The direction of the axis as the scene starts, in world axes.";
};
const DEGREES: Keys = keys! {
    limits_deg: LIMITS => "In place of limits: the same in degrees.";
    rest_deg: NUMBER.or("0") => "In place of rest: the same in degrees.";
};
const ANGLE: Keys = keys! {
    limits: LIMITS => "The lowest and highest angle, in rad; -inf or inf for none.";
    stiffness: NON_NEGATIVE.or("0") => "Of a spring on the angle, in N m/rad.";
    damping: NON_NEGATIVE.or("0") => "Of a damper on the angle, in N m s/rad.";
    rest: NUMBER.or("0") => "The angle at which the spring is slack, in rad.";
    motor: table(motors::ROTARY_KEYS);
};
const TRAVEL: Keys = keys! {
    limits: LIMITS => "The lowest and highest travel, in m; -inf or inf for none.";
    stiffness: NON_NEGATIVE.or("0") => "Of a spring on the travel, in N/m.";
    damping: NON_NEGATIVE.or("0") => "Of a damper on the travel, in N s/m.";
    rest: NUMBER => "The travel at which the spring is slack, in m. By default that at the start.";
    motor: motors::LINEAR;
};
const DISTANCE: Keys = keys! {
    limits: LIMITS => "The lowest and highest distance, in m; -inf or inf for none.";
    stiffness: NON_NEGATIVE.or("0") => "Of a spring on the distance, in N/m.";
    damping: NON_NEGATIVE.or("0") => "Of a damper on the distance, in N s/m.";
    rest: NUMBER =>
        "The distance at which the spring is slack, in m. By default that at the start.";
    motor: motors::LINEAR;
};
/// The keys that only some types have. `TRAVEL` and `DISTANCE` have the names of `ANGLE`.
const UNSHARED: Keys = keys! { ANGLE; POINT; POINTS; AXIS; DEGREES; };
const BODIES: Rule = list(&TEXT)
    .of_length(1, 2)
    .described("The names of two bodies, or of one to join it to the world.")
    .named("joined_bodies");
/// JSON has no inf, so the editor plug-in Taplo passes null for it.
const LIMITS: Rule = list(&scalar(&["number", "null"]))
    .of_length(2, 2)
    .named("limits");

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow_only(&[vec!["name", "type", "bodies"], UNSHARED.names()].concat())?;
    let (kind, keys) = table.type_among(TYPES)?;
    require_keys_of(kind, keys, &table)?;
    table.allow(keys)?;
    let spring = spring(&mut table)?;
    let mut joint = bare(kind, &table, spring, scene)?;
    if let Some(spring) = spring {
        joint = joint.with_spring(spring);
    }
    if let Some(Limits([min, max])) = table.in_either_unit("limits", ("limits_deg", DEGREE))? {
        joint = joint.with_limits(min, max);
    }
    let coordinate = match kind {
        "revolute" => Coordinate::Angle,
        _ => Coordinate::Length,
    };
    if let Some(motor) = table.optional("motor", |table| motors::read(table, coordinate))? {
        joint = joint.with_motor(motor);
    }
    let added = scene.add_joint(joint).map_err(|error| match error.key() {
        Some("limits") if table.has("limits_deg") => error.for_key("limits_deg"),
        _ => error,
    });
    added.map(drop).map_err(|e| table.locate(e))
}

/// Refuses a key that only other types of joint have.
fn require_keys_of(kind: &str, keys: Keys, table: &Table) -> Result<()> {
    let (unshared, mut own) = (UNSHARED.names(), keys.names());
    own.retain(|key| unshared.contains(key));
    let is_stray = |key: &&str| table.has(key) && !own.contains(key);
    match unshared.into_iter().find(is_stray) {
        Some(stray) => Err(table.place_of(stray).refuse(
            format!("a {kind} joint has no {stray}"),
            format!("change the type, or use only: {}", own.join(", ")),
        )),
        None => Ok(()),
    }
}

/// The joint without limits and motor.
fn bare(kind: &str, table: &Table, spring: Option<Spring>, scene: &Scene) -> Result<Joint> {
    let name: String = table.need("name")?;
    let (body, other) = bodies(table, scene)?;
    let vector = |key| table.need::<DVec3>(key);
    Ok(match kind {
        "ball" => Joint::ball(name, body, other, vector("point")?),
        "fixed" => Joint::fixed(name, body, other, vector("point")?),
        "revolute" => Joint::revolute(name, body, other, vector("point")?, vector("axis")?),
        "prismatic" => Joint::prismatic(name, body, other, vector("point")?, vector("axis")?),
        "distance" => {
            let [point, other_point] = points(table)?;
            Joint::distance(name, body, other, point, other_point)
        }
        _ => {
            let [point, other_point] = points(table)?;
            let spring = spring.ok_or_else(|| table.missing("stiffness", "a number of N/m"))?;
            Joint::spring(name, body, other, point, other_point, spring)
        }
    })
}

fn bodies(table: &Table, scene: &Scene) -> Result<(BodyId, Option<BodyId>)> {
    let place = table.place_of("bodies");
    let find = |name: &String| {
        scene.body_id(name).ok_or_else(|| {
            let known = Vec::from_iter(scene.bodies().iter().map(Body::name));
            let suggestion = suggest(name, &known, "bodies");
            place.refuse(
                format!("unknown body {}", quoted(name)),
                format!("{suggestion}; to join a body to the world, name only that body"),
            )
        })
    };
    match &table.values::<String>("bodies", "a body")?[..] {
        [body] => Ok((find(body)?, None)),
        [body, other] => Ok((find(body)?, Some(find(other)?))),
        names => Err(place.refuse(
            format!("bodies has {} names, but a joint has 1 or 2", names.len()),
            "write it like [\"wheel\", \"chassis\"], or [\"arm\"] for a joint to the world",
        )),
    }
}

fn points(table: &Table) -> Result<[DVec3; 2]> {
    let points = table.values::<DVec3>("points", "a point")?;
    points.as_array().copied().ok_or_else(|| {
        table.place_of("points").refuse(
            format!("points lists {}, but it must list 2", points.len()),
            "give a point on each body, like [[0, 0, 1], [0, 0, 2]]",
        )
    })
}

fn spring(table: &mut Table) -> Result<Option<Spring>> {
    let rest: Option<f64> = table.in_either_unit("rest", ("rest_deg", DEGREE))?;
    if !table.has("stiffness") && !table.has("damping") {
        return match rest {
            Some(_) => Err(table.missing("stiffness", "a number, or leave out the rest")),
            None => Ok(None),
        };
    }
    let spring = Spring::new(table.or_default("stiffness")?, table.or_default("damping")?);
    Ok(Some(rest.map_or(spring, |rest| spring.with_rest(rest))))
}
