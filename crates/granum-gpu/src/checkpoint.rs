//! The device's part of a checkpoint: what either backend can take over, and a copy of its buffers.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use granum_base::{NONE, Result, Stored, get_bytes, put_bytes, stored};
use granum_engine as engine;
use granum_engine::params::NOT_LANDED;
use granum_engine::{
    BackendCheckpoint, BoundaryConditions, ContactMemory, JointMemory, Layout, Resumption,
    SolverHistory, StepHistory,
};
use granum_model::{MAX_GRAINS, MAX_MATERIALS};
use granum_shaders::SOURCES;

use crate::arrays::{Array, Features, Room, decode};
use crate::download::words_of;
use crate::layout::{
    Control, Grain, Joint, JointImpulse, Pair, Params, Plan, Supplied, Turning, Twist, words,
};
use crate::machine::{FIXED_BYTES, Machine, Status};
use crate::program::Fixed;
use crate::protocol::{Pass, Phase, Tally};
use crate::rows::Rows;
use crate::upload::WallShape;

/// The small buffers that kernels write.
const WRITTEN: [Fixed; 5] = [
    Fixed::Frames,
    Fixed::Plan,
    Fixed::Control,
    Fixed::Tally,
    Fixed::Launches,
];

stored! {
    Features {
        grains, adhesion, turning, drift, pistons, sums, periodic, fixed_grains, jacobi,
        extra_passes, clumps, bodies, parts, ranks, impacts, laws
    }
    Room {
        features, grains, ids, pairs, ghosts, walls, nodes, zones, sums, supplied, templates,
        bodies, parts, joints, body_contacts, body_copies, link_tiles, seats, fixed_groups
    }
}

/// That of the exact sections which this backend writes.
pub fn layout() -> Layout {
    let host = [
        include_str!("arrays.rs"),
        include_str!("checkpoint.rs"),
        include_str!("protocol.rs"),
    ];
    Layout::new("GPU", SOURCES.iter().map(|source| source.1).chain(host))
}

/// All but those that come from the scene, hold something only within a step, or lodge in another.
fn kept_arrays() -> impl Iterator<Item = Array> {
    use Array::{Choice, Flight, Incident, Memory, MemoryTorque, Node, Origin};
    let all = Array::ALL.iter().copied();
    all.filter(|array| {
        !matches!(
            array,
            Node | Memory | MemoryTorque | Flight | Choice | Incident | Origin
        ) && array.landlord().is_none()
    })
}

/// Without the zeros at its end, of which a roomy buffer has many.
fn trimmed(bytes: &[u8]) -> &[u8] {
    let used = bytes.iter().rposition(|&byte| byte != 0);
    &bytes[..used.map_or(0, |last| (last + 1).next_multiple_of(4))]
}

/// A copy of the device, as read from an exact section.
struct Image<'a> {
    room: Room,
    uniforms: Params,
    fixed: Vec<&'a [u8]>,
    arrays: Vec<&'a [u8]>,
}

impl<'a> Image<'a> {
    fn read(mut input: &'a [u8]) -> Option<Self> {
        let room = Room::get(&mut input)?;
        let uniforms = encase::UniformBuffer::new(get_bytes(&mut input)?)
            .create()
            .ok()?;
        let mut runs = |count| {
            (0..count)
                .map(|_| get_bytes(&mut input))
                .collect::<Option<_>>()
        };
        let (fixed, arrays) = (runs(WRITTEN.len())?, runs(kept_arrays().count())?);
        let image = Self {
            room,
            uniforms,
            fixed,
            arrays,
        };
        input.is_empty().then_some(image)
    }

    /// Whether it can replace what `machine` holds of the same scene.
    fn fits(&self, machine: &Machine, sinks: usize) -> bool {
        let (room, uniforms) = (&self.room, &self.uniforms);
        let of_scene = |r: &Room| {
            [
                r.walls,
                r.fixed_groups,
                r.nodes,
                r.sums,
                r.templates,
                r.bodies,
                r.parts,
                r.joints,
            ]
        };
        let counts = |p: &Params| [p.walls, p.gates, p.bodies, p.parts, p.joints, p.stride];
        let kinds = |f: Features| {
            [
                f.jacobi,
                f.extra_passes,
                f.clumps,
                f.bodies,
                f.parts,
                f.ranks,
                f.impacts,
            ]
        };
        let is_within =
            |bytes: &[u8], most: u64| bytes.len() as u64 <= most && bytes.len().is_multiple_of(4);
        of_scene(room) == of_scene(&machine.room)
            && counts(uniforms) == counts(&machine.uniforms)
            && uniforms.fixed_groups == room.fixed_groups
            && kinds(room.features) == kinds(machine.room.features)
            && room.grains as usize <= 2 * MAX_GRAINS
            && room.link_tiles <= 1 << 24
            && uniforms.body_contacts <= room.body_contacts
            && uniforms.sinks as usize == sinks
            && self.fixed.iter().all(|bytes| is_within(bytes, FIXED_BYTES))
            && (kept_arrays().zip(&self.arrays)).all(|(a, bytes)| is_within(bytes, a.bytes(room)))
    }
}

impl Machine {
    /// On ranks there is none, since they may resume in another number.
    fn exact_section(&self) -> Result<Vec<u8>> {
        if self.room.features.ranks {
            return Ok(Vec::new());
        }
        let mut exact = granum_base::encoded(&self.room);
        put_bytes(&self.params_bytes()?, &mut exact);
        for fixed in WRITTEN {
            put_bytes(trimmed(&self.read_fixed(fixed)?), &mut exact);
        }
        for array in kept_arrays() {
            let mut bytes = Vec::new();
            for page in self.arrays.pages(array) {
                bytes.append(&mut self.gpu.download(&[(page, 0..page.size())])?);
            }
            bytes.truncate(array.bytes(&self.room) as usize);
            put_bytes(trimmed(&bytes), &mut exact);
        }
        Ok(exact)
    }

    pub fn backend_checkpoint(&self) -> Result<BackendCheckpoint> {
        let exact = self.exact_section()?;
        let supplied = 0..self.uniforms.supplied.into();
        let supplied: Vec<Supplied> = self.arrays.download(Array::Supplied, supplied)?;
        Ok(BackendCheckpoint {
            history: SolverHistory {
                contacts: self.contact_memories()?,
                joints: self.joint_memories()?,
                step: self.pacing()?,
                supplied: supplied.iter().map(engine::SuppliedContact::from).collect(),
            },
            layout: layout(),
            exact,
        })
    }

    fn read_fixed(&self, fixed: Fixed) -> Result<Vec<u8>> {
        (self.gpu).download(&[(&self.fixed[fixed as usize], 0..FIXED_BYTES)])
    }

    /// The struct that a small buffer holds.
    pub fn read_as<T: Pod>(&self, fixed: Fixed) -> Result<T> {
        let bytes = self.read_fixed(fixed)?;
        Ok(decode(&bytes).next().unwrap_or(T::zeroed()))
    }

    pub fn contact_memories(&self) -> Result<Vec<ContactMemory>> {
        let grains: Vec<Grain> = self
            .arrays
            .download(Array::Grain, 0..self.stored().into())?;
        let rows = 0..self.status.get(Tally::Pairs).into();
        let turnings: Vec<Turning> = self.arrays.download(Array::Turning, rows)?;
        let mut memories = Vec::new();
        self.visit_rows(|owner, pair, row, _| {
            let is_kept =
                row.impulse.length_squared() != 0.0 || f64::from(row.rebound) != NOT_LANDED;
            if let Some(grain) = grains
                .get(owner)
                .filter(|grain| is_kept && !grain.is_gone())
            {
                let turning = turnings.get(pair.row as usize);
                memories.push(ContactMemory {
                    owner: grain.id,
                    key: pair.key,
                    normal: row.normal.as_vec3().into(),
                    impulse: row.impulse.as_vec3().into(),
                    torque: turning.map_or([0.0; 3], |turning| turning.torque.into()),
                    rebound: row.rebound,
                });
            }
        })?;
        Ok(memories)
    }

    fn joint_memories(&self) -> Result<Vec<JointMemory>> {
        let all = 0..self.uniforms.joints.into();
        let joints: Vec<Joint> = self.arrays.download(Array::Joint, all.clone())?;
        let impulses: Vec<JointImpulse> = self.arrays.download(Array::JointImpulse, all)?;
        let memories = joints.iter().zip(impulses).map(|(joint, impulse)| {
            let [x, y, z] = joint.axes.map(|axis| Vec3::from_slice(&axis));
            let in_axes = |v: [f32; 4]| Mat3::from_cols(x, y, z).transpose() * Vec3::from_slice(&v);
            JointMemory {
                impulse: [impulse.current.linear, impulse.current.angular]
                    .map(|vector| in_axes(vector).as_dvec3()),
                actuation: Vec3::from_slice(&impulse.actuation).as_dvec3(),
                coordinate: joint.coordinate.into(),
            }
        });
        Ok(memories.collect())
    }

    fn pacing(&self) -> Result<StepHistory> {
        let control: Control = self.read_as(Fixed::Control)?;
        Ok(StepHistory {
            wanted: control.wanted.into(),
            previous_step: control.previous_step.into(),
            impulse_span: control.impulse_span.into(),
            load_depth: control.load_depth.into(),
            flow_speed: control.flow_speed.into(),
            pace_speed: control.pace_speed.into(),
            turn_rate: control.turn_rate.into(),
            jammed: control.jammed != 0,
        })
    }

    /// Replaces all that kernels can change by an exact section.
    pub fn restore(&mut self, exact: &[u8], resumption: &Resumption<'_>) -> Result<()> {
        let image = Image::read(exact).filter(|image| image.fits(self, resumption.sinks));
        let image = image.ok_or_else(|| resumption.unusable())?;
        self.uniforms = image.uniforms;
        self.bind(image.room)?;
        for (fixed, bytes) in WRITTEN.into_iter().zip(image.fixed) {
            self.overwrite(&self.fixed[fixed as usize..][..1], bytes)?;
        }
        for (array, bytes) in kept_arrays().zip(image.arrays) {
            self.overwrite(self.arrays.pages(array), bytes)?;
        }
        let tally = self.read_fixed(Fixed::Tally)?;
        self.status = Status(decode(&tally).take(Tally::ALL.len()).collect());
        let added = self
            .uniforms
            .added
            .wrapping_sub(self.status.get(Tally::Added));
        let is_sound = matches!(self.status.phase(), Phase::New | Phase::Ready)
            && self.status.get(Tally::Departures) == 0
            && self.status.get(Tally::Grains).saturating_add(added) <= self.room.grains
            && resumption.agrees(self.spheres()?);
        is_sound.then_some(()).ok_or_else(|| resumption.unusable())
    }

    /// Fills `pages` with `bytes` and then zeros.
    fn overwrite(&self, pages: &[wgpu::Buffer], mut bytes: &[u8]) -> Result<()> {
        // The driver stages each write in memory of its own until it is submitted.
        const CHUNK: usize = 1 << 24;
        for page in pages {
            let mut encoder = self
                .gpu
                .device()
                .create_command_encoder(&Default::default());
            encoder.clear_buffer(page, 0, None);
            self.gpu.queue().submit([encoder.finish()]);
            let own;
            (own, bytes) = bytes.split_at(bytes.len().min(page.size() as usize));
            for (chunk, offset) in own.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
                self.gpu.queue().write_buffer(page, offset, chunk);
                self.gpu.queue().submit([]);
                self.gpu.wait()?;
            }
        }
        Ok(())
    }

    /// Takes over the portable state at the tick `now`. The machine has just been loaded with its
    /// spheres and bodies, and with `boundaries`.
    pub fn recall(
        &mut self,
        state: &engine::State,
        now: u64,
        boundaries: &BoundaryConditions,
        shapes: &[WallShape],
    ) -> Result<()> {
        let kept = &state.history;
        self.supply(kept.supplied.iter().map(Supplied::from).collect())?;
        if now == 0 {
            return Ok(());
        }
        self.set_sums(0, &state.passed)?;
        for (shape, map) in shapes.iter().zip(&state.maps) {
            self.set_sums(shape.sums.start, map.as_flattened())?;
        }
        self.recall_joints(&kept.joints)?;

        let pacing = kept.step;
        let pistons = boundaries
            .wall_motions
            .iter()
            .filter_map(|wall_motion| wall_motion.piston);
        let control = Control {
            now: words(now),
            kind: Pass::Main as u32,
            jammed: pacing.jammed.into(),
            wanted: pacing.wanted as f32,
            previous_step: pacing.previous_step as f32,
            impulse_span: pacing.impulse_span as f32,
            load_depth: pacing.load_depth as f32,
            flow_speed: pacing.flow_speed as f32,
            pace_speed: self.uniforms.added_speed.max(pacing.pace_speed as f32),
            piston_speed: pistons.fold(0.0, |most, piston| most.max(piston.speed.abs() as f32)),
            turn_rate: pacing.turn_rate as f32,
            ..Control::zeroed()
        };
        self.status.set(Tally::Phase, Phase::Ready as u32);
        self.recall_contacts(&state.spheres, &kept.contacts, control, Plan::zeroed())
    }

    /// The inverse of [`Machine::sums`].
    fn set_sums(&self, first: u32, sums: &[f64]) -> Result<()> {
        let wholes = sums.iter().map(|sum| (sum * 2f64.powi(32)) as i128);
        let words = wholes.flat_map(words_of);
        self.arrays.upload(Array::Sum, 3 * u64::from(first), words)
    }

    /// With the world's axes as a joint's last, its first step turns the impulse into its own.
    fn recall_joints(&self, memories: &[JointMemory]) -> Result<()> {
        let padded = |vector: glam::DVec3| vector.as_vec3().extend(0.0).to_array();
        let joints = memories.iter().map(|memory| Joint {
            axes: glam::DVec3::AXES.map(padded),
            coordinate: memory.coordinate as f32,
            ..Joint::zeroed()
        });
        let impulses = memories.iter().map(|memory| JointImpulse {
            current: Twist {
                linear: padded(memory.impulse[0]),
                angular: padded(memory.impulse[1]),
            },
            actuation: padded(memory.actuation),
            ..JointImpulse::zeroed()
        });
        self.arrays.upload(Array::Joint, 0, joints)?;
        self.arrays.upload(Array::JointImpulse, 0, impulses)
    }

    /// Lists pairs that hold only these memories, for the next search to find. They rise by owner,
    /// as do the spheres, which are all that the arrays hold. The device goes on from `control` and
    /// `plan`.
    pub fn recall_contacts(
        &mut self,
        spheres: &[engine::Sphere],
        memories: &[ContactMemory],
        mut control: Control,
        mut plan: Plan,
    ) -> Result<()> {
        let pairs = self.room.pairs.max(memories.len() as u32);
        self.resize(Room { pairs, ..self.room })?;
        let ids = spheres.iter().map(|sphere| sphere.id).chain([NONE]);
        let starts = ids.map(|id| memories.partition_point(|memory| memory.owner < id) as u32);
        let pairs = memories.iter().zip(0..).map(|(memory, row)| Pair {
            other: NONE,
            key: memory.key,
            row,
            ..Pair::zeroed()
        });
        let turnings = memories.iter().map(|memory| Turning {
            torque: memory.torque.into(),
            ..Turning::zeroed()
        });
        let Rows([rows, impulses]) = Rows::of(memories);
        self.fill(Array::Counter, starts)?;
        self.fill(Array::Pair, pairs)?;
        self.fill(Array::Turning, turnings)?;
        self.fill(Array::RowWords, rows)?;
        self.fill(Array::ImpulseWords, impulses)?;

        let (grains, added) = (spheres.len() as u32, self.uniforms.added);
        (control.added, control.present, control.stale) = (added, grains, 1);
        (plan.grains, plan.listed) = (grains, grains);
        self.status.set(Tally::Grains, grains);
        self.status.set(Tally::Added, added);
        self.status.set(Tally::Pairs, memories.len() as u32);
        self.write(Fixed::Control, bytemuck::bytes_of(&control));
        self.write(Fixed::Plan, bytemuck::bytes_of(&plan));
        self.write(Fixed::Tally, bytemuck::cast_slice(&self.status.0));
        Ok(())
    }

    fn fill<T: Pod>(&self, array: Array, elements: impl IntoIterator<Item = T>) -> Result<()> {
        self.arrays.upload(array, 0, elements)
    }
}

impl From<&Supplied> for engine::SuppliedContact {
    fn from(contact: &Supplied) -> Self {
        let materials = MAX_MATERIALS as u32;
        Self {
            grain: contact.grain,
            other: contact.other,
            wall: match contact.other {
                NONE => contact.partner / materials,
                _ => NONE,
            },
            material: contact.partner % materials,
            normal: contact.normal.as_dvec3(),
            gap: contact.gap.into(),
        }
    }
}
