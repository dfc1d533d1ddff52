//! The state machine on the device, as the host sees it: give it work, ask where it stands, and
//! make room when it waits.

use std::collections::HashMap;
use std::sync::Arc;

use granum_base::{Error, ErrorKind, Result};
use granum_engine::{StepRecord, crowded, diverged};
use wgpu::BufferUsages;

use crate::adapter::Gpu;
use crate::arrays::{Array, Arrays, Room, STORAGE, decode};
use crate::layout::{Incident, Params, Record, WallLoad};
use crate::program::{Fixed, Program, Resource, Variant};
use crate::protocol::{DISPATCH_WIDTH, Domain, Fault, LOG_LENGTH, Phase, Tally};
use crate::schedule::{Block, Launch, block_for};
use crate::world::{Tuning, with_count};

/// Room for any of the small buffers, and the most that a uniform binding may have.
pub const FIXED_BYTES: u64 = 64 << 10;
/// A launch is three counts of workgroups, padded to a `vec4u`.
const LAUNCH_BYTES: u64 = 16;

/// The words of `tally`.
#[derive(Clone, Default)]
pub struct Status(pub Vec<u32>);

impl Status {
    pub fn get(&self, word: Tally) -> u32 {
        self.0.get(word as usize).copied().unwrap_or(0)
    }

    pub fn set(&mut self, word: Tally, value: u32) {
        self.0.resize(Tally::ALL.len(), 0);
        self.0[word as usize] = value;
    }

    pub fn phase(&self) -> Phase {
        Phase::ALL
            .get(self.get(Tally::Phase) as usize)
            .copied()
            .unwrap_or(Phase::Failed)
    }

    pub fn fault(&self) -> Fault {
        Fault::ALL
            .get(self.get(Tally::Fault) as usize)
            .copied()
            .unwrap_or(Fault::None)
    }
}

pub struct Machine {
    pub gpu: Gpu,
    /// Reaches the device with the next `send_params`.
    pub uniforms: Params,
    pub room: Room,
    pub arrays: Arrays,
    /// As last read.
    pub status: Status,
    /// Recorded so far.
    pub dispatches: u64,
    pub tuning: Tuning,
    /// Read from the device, but of a step that is not yet whole.
    pub incidents: Vec<Incident>,
    pub fixed: [wgpu::Buffer; 8],
    kernels: HashMap<String, (wgpu::ComputePipeline, wgpu::BindGroup)>,
    /// Held so that growing the arrays does not compile it again.
    program: Option<Arc<Program>>,
}

impl Machine {
    /// A machine whose arrays are all zeros.
    pub fn empty(gpu: &Gpu, uniforms: Params, room: Room, mut tuning: Tuning) -> Result<Self> {
        tuning.binding_bytes = tuning.binding_bytes.min(gpu.adapter().max_binding_bytes());
        tuning.subgroups &= gpu.device().features().contains(wgpu::Features::SUBGROUP);
        // Its lavapipe may compile a kernel anew at every dispatch, for the values of the uniforms on
        // which it branches, and never frees the result.
        tuning.uniforms &= !gpu.adapter().driver().starts_with("llvmpipe Mesa 22");
        let fixed =
            |name: Fixed, usage| gpu.buffer(&format!("{name:?}"), FIXED_BYTES, STORAGE | usage);
        let mut machine = Self {
            gpu: gpu.clone(),
            uniforms,
            room,
            arrays: Arrays::new(gpu, tuning.binding_bytes),
            status: Status::default(),
            dispatches: 0,
            tuning,
            incidents: Vec::new(),
            fixed: [
                fixed(Fixed::Params, BufferUsages::UNIFORM)?,
                fixed(Fixed::Surfaces, BufferUsages::UNIFORM)?,
                fixed(Fixed::Adhesions, BufferUsages::UNIFORM)?,
                fixed(Fixed::Frames, BufferUsages::UNIFORM)?,
                fixed(Fixed::Plan, BufferUsages::UNIFORM)?,
                fixed(Fixed::Control, STORAGE)?,
                fixed(Fixed::Tally, STORAGE)?,
                fixed(Fixed::Launches, BufferUsages::INDIRECT)?,
            ],
            kernels: HashMap::new(),
            program: None,
        };
        machine.bind(room)?;
        Ok(machine)
    }

    pub fn write(&self, fixed: Fixed, bytes: &[u8]) {
        self.gpu
            .queue()
            .write_buffer(&self.fixed[fixed as usize], 0, bytes);
    }

    /// Sets a word of `tally` to 0, between steps.
    pub fn reset(&mut self, word: Tally) {
        self.gpu
            .queue()
            .write_buffer(&self.fixed[Fixed::Tally as usize], 4 * word as u64, &[0; 4]);
        self.status.set(word, 0);
    }

    /// The grains in the arrays, with those that have left and those just added.
    pub fn stored(&self) -> u32 {
        self.status.get(Tally::Grains)
            + self
                .uniforms
                .added
                .wrapping_sub(self.status.get(Tally::Added))
    }

    /// Grows the arrays to `room`, if that is new.
    pub fn resize(&mut self, room: Room) -> Result<()> {
        if room == self.room {
            Ok(())
        } else {
            self.bind(room)
        }
    }

    pub fn bind(&mut self, room: Room) -> Result<()> {
        let program = self.gpu.program(&Variant::new(&room, &self.tuning))?;
        self.arrays.grow(&room)?;
        self.room = room;
        (self.uniforms.pair_room, self.uniforms.ghost_room) = (room.pairs, room.ghosts);
        self.uniforms.incident_room = room.incidents();
        (self.uniforms.first_bucket, self.uniforms.first_block_sum) =
            (room.first_bucket(), room.first_block_sum());
        for (name, kernel) in &program.0 {
            let entries = kernel.bindings.iter().map(|&(binding, resource)| {
                let buffer = match resource {
                    Resource::Fixed(fixed) => &self.fixed[fixed as usize],
                    Resource::Page(array, page) => &self.arrays.pages(array)[page],
                };
                wgpu::BindGroupEntry {
                    binding,
                    resource: buffer.as_entire_binding(),
                }
            });
            let group = self
                .gpu
                .device()
                .create_bind_group(&wgpu::BindGroupDescriptor {
                    label: Some(name),
                    layout: &kernel.pipeline.get_bind_group_layout(0),
                    entries: &entries.collect::<Vec<_>>(),
                });
            self.kernels
                .insert(name.clone(), (kernel.pipeline.clone(), group));
        }
        self.program = Some(program);
        self.gpu.check()
    }

    /// Lets the device go on from the status last read, or says why it cannot.
    pub fn go_on(&mut self) -> Result<()> {
        match (self.status.phase(), self.status.fault()) {
            (Phase::Failed, Fault::Diverged) => Err(diverged()),
            (Phase::Failed, Fault::Crowded) => Err(crowded()),
            (Phase::Failed, _) => Err(Error::new(
                ErrorKind::Device,
                format!(
                    "the driver of {} cut a kernel's loop short, as Mesa 22 does after 65535 rounds",
                    self.gpu.adapter().name()
                ),
                "use a newer driver or the CPU backend; the world stands at its last whole step",
            )),
            _ => self
                .make_room()
                .map_err(|error| with_count(error, self.stored() as usize)),
        }
    }

    /// Grows what the device waits for, if anything.
    fn make_room(&mut self) -> Result<()> {
        let mut room = self.room;
        let (count, word) = match self.status.phase() {
            Phase::AwaitPairs => (&mut room.pairs, Tally::Pairs),
            Phase::AwaitGhosts => (&mut room.ghosts, Tally::Ghosts),
            _ => return Ok(()),
        };
        let needed = self.status.get(word);
        if needed > 1 << 29 {
            return Err(self
                .gpu
                .too_large(&format!("it has {needed} or more pairs of grains")));
        }
        *count = needed + (f64::from(needed) * self.tuning.headroom) as u32;
        self.resize(room)
    }

    pub fn send_params(&self) -> Result<()> {
        self.write(Fixed::Params, &self.params_bytes()?);
        Ok(())
    }

    pub fn params_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = encase::UniformBuffer::new(Vec::new());
        bytes
            .write(&self.uniforms)
            .map_err(|cause| self.gpu.failed(cause))?;
        Ok(bytes.into_inner())
    }

    /// The dispatches of one sweep.
    pub fn sweep_dispatches(&self) -> u64 {
        let kernels = block_for(Phase::Sweep).kernels.iter();
        (kernels.map(|launch| launch.0).chain(["pack_changes"]))
            .filter(|&name| self.kernels.contains_key(name))
            .count() as u64
    }

    /// Submits what `record` puts in one compute pass, without waiting.
    pub fn submit(&mut self, record: impl FnOnce(&mut Recorder<'_>)) {
        let mut encoder = self
            .gpu
            .device()
            .create_command_encoder(&Default::default());
        self.record(&mut encoder, None, record);
        self.gpu.queue().submit([encoder.finish()]);
    }

    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
        record: impl FnOnce(&mut Recorder<'_>),
    ) {
        let pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes,
        });
        let mut recorder = Recorder {
            machine: self,
            pass,
            dispatches: 0,
        };
        record(&mut recorder);
        let dispatches = recorder.dispatches;
        drop(recorder);
        self.dispatches += dispatches;
    }

    /// Waits for the work submitted, reads the status, and appends the steps committed since the
    /// last call.
    pub fn read(&mut self, records: &mut Vec<StepRecord>) -> Result<()> {
        let pages = [Array::Log, Array::WallLog].map(|array| self.arrays.pages(array));
        let tally = (
            &self.fixed[Fixed::Tally as usize],
            0..4 * Tally::ALL.len() as u64,
        );
        let logs = pages
            .into_iter()
            .flatten()
            .map(|page| (page, 0..page.size()));
        let bytes = self
            .gpu
            .download(&[tally].into_iter().chain(logs).collect::<Vec<_>>())?;
        let (words, logs) = bytes.split_at(4 * Tally::ALL.len());
        let (log, loads) = logs.split_at(Array::Log.bytes(&self.room) as usize);
        let log: Vec<Record> = decode(log).collect();
        let loads: Vec<WallLoad> = decode(loads).collect();

        let known = self.status.get(Tally::Steps);
        self.status = Status(decode(words).collect());
        let (walls, first) = (self.uniforms.walls as usize, records.len());
        let (loads, on_groups) = loads.split_at(LOG_LENGTH as usize * walls);
        let groups = self.uniforms.fixed_groups as usize;
        for step in 0..self.status.get(Tally::Steps).wrapping_sub(known) {
            let entry = (known.wrapping_add(step) % LOG_LENGTH) as usize;
            let mut record = log[entry].with_loads(&loads[entry * walls..][..walls]);
            let on_groups = on_groups[entry * groups..][..groups].iter();
            record
                .wall_impulses
                .extend(on_groups.map(WallLoad::impulses));
            records.push(record);
        }
        self.read_incidents(known, &mut records[first..])?;
        self.read_machinery(known, &mut records[first..])
    }
}

pub struct Recorder<'a> {
    machine: &'a Machine,
    pass: wgpu::ComputePass<'a>,
    dispatches: u64,
}

impl Recorder<'_> {
    /// A whole block, with its kernels repeated.
    pub fn block(&mut self, block: &Block, repeats: u32) {
        for _ in 0..repeats {
            self.kernels(block.phase, block.kernels);
        }
        self.direct(block.control, 1);
    }

    /// Kernels that have workgroups only while the device is in `phase`.
    pub fn kernels(&mut self, phase: Phase, kernels: &[Launch]) {
        let uniforms = &self.machine.uniforms;
        for &(name, domain, _) in kernels {
            let idle = match name {
                "weigh_warm_start" => uniforms.rescales == 0,
                "mark_wedge" | "weigh_growth" | "weigh_body_kicks" => uniforms.driven == 0,
                "log_escapes" => uniforms.has_escape == 0,
                "note_origins" | "count_passages" => uniforms.gates == 0,
                "sum_fixed_loads" | "log_fixed_loads" => uniforms.fixed_groups == 0,
                "mark_walls" => uniforms.first_grip_sum == uniforms.gates + 2 * uniforms.walls,
                _ => domain == Domain::Supplied && uniforms.supplied == 0,
            };
            if idle || !self.machine.kernels.contains_key(name) {
                continue;
            }
            let launch = phase as usize * Domain::ALL.len() + domain as usize;
            self.select(name);
            let launches = &self.machine.fixed[Fixed::Launches as usize];
            self.pass
                .dispatch_workgroups_indirect(launches, launch as u64 * LAUNCH_BYTES);
        }
    }

    /// A kernel that runs in any phase.
    pub fn direct(&mut self, name: &str, groups: u32) {
        self.select(name);
        self.pass.dispatch_workgroups(
            groups.min(DISPATCH_WIDTH),
            groups.div_ceil(DISPATCH_WIDTH),
            1,
        );
    }

    fn select(&mut self, name: &str) {
        let (pipeline, group) = &self.machine.kernels[name];
        self.pass.set_pipeline(pipeline);
        self.pass.set_bind_group(0, group, &[]);
        self.dispatches += 1;
    }
}
