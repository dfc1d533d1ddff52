//! A world that several ranks share, against the same world alone. The ranks are threads here.

mod machines;

use std::collections::BTreeSet;

use granum::{
    CpuWorld, DVec3, FrictionLaw, Grain, Inserter, Material, Method, Motion, Periodic, Probe,
    Region, Scene, Scheme, Shape, Sink, Sizes, Solver, Stabilisation, Wall,
};
use granum_base::ranks::on_threads;
use granum_engine::{ProfileLevel, WALL_KEY};
use granum_gpu::{Tuning, tuned};

use crate::common::*;
use crate::pairs::{cloud, first_search};
use crate::{bounces, fixed_loads, input, nips};

/// What `work` gives on each of `count` ranks.
fn on_ranks<R: Send>(
    (scene, start): (&Scene, Start),
    count: usize,
    work: impl Fn(&mut dyn Watched) -> R + Sync,
) -> Vec<R> {
    on_threads(count, |ranks| work(&mut *start(&scene.share_of(ranks))))
}

/// By id. One that two ranks own comes twice.
fn all_grains(shares: impl IntoIterator<Item = Vec<Grain>>) -> Vec<Grain> {
    let mut grains: Vec<_> = shares.into_iter().flatten().collect();
    grains.sort_by_key(Grain::id);
    grains
}

/// Those of the first search, sorted.
fn pairs(scene: (&Scene, Start), count: usize) -> Vec<(u32, u32)> {
    let listed = on_ranks(scene, count, first_search);
    let contacts = listed.iter().flat_map(|snapshot| &snapshot.contacts);
    let mut pairs: Vec<_> = (contacts.map(|c| (c.owner.min(c.key), c.owner.max(c.key)))).collect();
    pairs.sort_unstable();
    pairs
}

#[test]
fn each_pair_of_the_serial_world_is_listed_on_one_rank() {
    let (mut cell, _) = scene_of(0.4, 0.0);
    set_cell(&mut cell, [true; 3], DVec3::splat(8.0 * 2.04 * R));
    for &grain in agitated_bed(8, 3).grains() {
        cell.add(grain);
    }
    let mixed = cloud(1, 2500, 20.0, DVec3::new(30.0, 12.0, 20.0), 3.0);
    for (scene, start) in [agitated_bed(11, 1), cell, mixed].iter().flat_map(|s| {
        Backends::GpuInLongRuns("kernels of its own")
            .starts()
            .map(move |b| (s, b))
    }) {
        let serial = pairs((scene, start), 1);
        assert!(serial.iter().filter(|pair| pair.1 < WALL_KEY).count() > 100);
        for count in 2..=4 {
            assert!(pairs((scene, start), count) == serial, "{count} ranks");
        }
    }
}

/// Sticky grains, two of them fixed, that a piston is about to press.
fn pressed_bed() -> Scene {
    let bed = agitated_bed(5, 2);
    let (mut scene, sticky) = scene_with(Material::new("sticky", 0.4).with_adhesion_energy(2.0));
    scene.add(bed.walls()[0].clone());
    let lid = Shape::plane(5.0 * 2.04 * R * DVec3::Z, DVec3::NEG_Z);
    let pressing = Motion::new().with_piston([0.0, 0.0, -40.0], 0.1);
    scene.add(Wall::new("lid", lid, sticky).with_motion(pressing));
    for (number, &grain) in bed.grains().iter().enumerate() {
        let fixed = Grain::sphere(grain.position(), grain.radius(), sticky).with_fixed(true);
        scene.add(if number % 60 == 2 { fixed } else { grain });
    }
    scene
}

#[test]
fn a_tight_solve_gives_the_serial_velocities_and_loads() {
    let methods = [Method::Auto, Method::Pgj, Method::Apgd, Method::Ipm];
    let on_gpu = [Method::Auto, Method::Apgd, Method::Pgj].map(|method| (method, GPU));
    let on_gpu = on_gpu.into_iter().filter(|&(method, _)| {
        method == Method::Auto || Backends::GpuInLongRuns("tight solves by slow methods").has_gpu()
    });
    for (method, start) in methods
        .map(|method| (method, CPU))
        .into_iter()
        .chain(on_gpu)
    {
        // Only the convex problem has one answer.
        let solver = Solver::new().with_friction_law(FrictionLaw::Relaxed);
        let solver = solver.with_method(method).with_tolerance(1e-6);
        let solver = solver.with_time_step(2e-3).with_max_iterations(50_000);
        let scene = with_solver(pressed_bed(), solver);
        let lid = scene.wall_id("lid").unwrap();
        let solve = |count| {
            let ends = on_ranks((&scene, start), count, |world| {
                (world.advance(4e-3).unwrap(), world.grains().unwrap())
            });
            let (reports, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
            assert!(reports.iter().all(|report| *report == reports[0]));
            assert!(reports[0].residual() <= 1e-6, "{method:?}");
            (reports[0].clone(), all_grains(shares))
        };
        let ((alone, serial), (together, shared)) = (solve(1), solve(3));
        assert_eq!(shared.len(), serial.len());
        for (a, b) in serial.iter().zip(&shared) {
            assert_same_motion(a, b);
        }
        assert!(alone.wall_load(lid).force.z > 1.0);
        assert_near(
            together.wall_load(lid).force.z,
            alone.wall_load(lid).force.z,
            1e-3,
        );
        assert_near(together.kinetic_energy(), alone.kinetic_energy(), 1e-4);
    }
}

#[test]
fn the_passes_of_a_scheme_give_the_serial_motion_in_a_shrinking_cell() {
    let rough = Material::new("rough", 0.4).with_rolling_friction(0.05);
    let (mut scene, _) = scene_with(rough.with_twisting_friction(0.05));
    let cell = Periodic::new([true; 3], DVec3::ZERO, DVec3::splat(6.0 * 2.04 * R));
    (scene.set_periodic(cell.with_strain_rate([-1.0, 0.0, -0.5]))).unwrap();
    for &grain in agitated_bed(6, 5).grains() {
        scene.add(grain);
    }
    let solver = Solver::new().with_friction_law(FrictionLaw::Relaxed);
    let solver = solver.with_tolerance(1e-6).with_time_step(2e-3);
    let solver = solver.with_scheme(Scheme::Rattle);
    let scene = with_solver(scene, solver.with_stabilisation(Stabilisation::Post));
    for start in Backends::GpuInLongRuns("tight solves on three ranks").starts() {
        let [serial, shared] = [1, 3].map(|count| {
            all_grains(on_ranks((&scene, start), count, |world| {
                assert!(world.advance(6e-3).unwrap().contacts() > 50);
                world.grains().unwrap()
            }))
        });
        assert_eq!(shared.len(), serial.len());
        for (a, b) in serial.iter().zip(&shared) {
            assert_close(a.position(), b.position(), 1e-4 * R);
            assert_same_motion(a, b);
        }
    }
}

/// Gauss-Jacobi does not depend on who holds a contact. So even a solve that is cut short must be the
/// serial one, and shows any warm start that a search, a deal or a checkpoint has lost.
#[test]
#[ignore = "a long run"]
fn the_gpus_of_ranks_follow_a_fed_and_drained_bed_sweep_by_sweep() {
    let solver = Solver::new().with_method(Method::Pgj).with_time_step(2e-3);
    let mut scene = with_solver(agitated_bed(6, 6), solver.with_max_iterations(4));
    let glass = scene.grains()[0].material();
    let drain = Region::cuboid([-1.0, -1.0, 0.08], [1.0, 1.0, 0.13]);
    let drain = scene.add(Sink::new("drain", drain));
    let spout = Region::cuboid([0.0, 0.0, 0.14], [0.12, 0.12, 0.18]);
    let spout = Inserter::new("spout", spout, Sizes::uniform_radius(0.8 * R, R), glass);
    let spout = spout.with_total_count(20).with_velocity([0.0, 0.0, -2.0]);
    scene.add(spout);
    let gate = Probe::flow("gate", 0.135 * DVec3::Z, DVec3::NEG_Z, None);
    let gate = scene.add(gate);
    let [(alone, serial), (together, shared)] = [1, 3].map(|count| {
        let ends = on_threads(count, |ranks| {
            let mut share = scene.share_of(ranks);
            let mut world = GPU(&share);
            let (report, rebalances) = (world.advance(0.1).unwrap(), world.profile().rebalances);
            share.resume_from(&world.checkpoint().unwrap()).unwrap();
            let mut world = GPU(&share);
            world.advance(6e-3).unwrap();
            let flows = (
                world.removed_by(drain).unwrap(),
                world.mass_through(gate).unwrap(),
            );
            ((report, flows, rebalances), world.grains().unwrap())
        });
        let (mut totals, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        (totals.remove(0), all_grains(shares))
    });
    let ((report, (removed, passed), _), (joint, flows, rebalances)) = (alone, together);
    assert!(rebalances > 1 && removed.grains > 72 && passed > 0.0 && report.contacts() > 50);
    assert_eq!(
        (flows.0.grains, joint.iterations()),
        (removed.grains, report.iterations())
    );
    assert_near(flows.1, passed, 1e-6);
    assert_eq!(shared.len(), serial.len());
    for (a, b) in serial.iter().zip(&shared) {
        assert_eq!(a.id(), b.id());
        assert_close(a.velocity(), b.velocity(), 1e-4);
    }
}

#[test]
fn room_and_watching_change_nothing_on_the_gpus_of_ranks() {
    let cramped: Start = |scene| {
        let tuning = Tuning {
            pairs_per_grain: 0.0,
            headroom: 0.0,
            // Each new page compiles the kernels again.
            binding_bytes: if is_long_run() { 48 << 10 } else { 1 << 27 },
            ..tuning()
        };
        let mut world = Box::new(tuned(gpu(), scene, tuning).unwrap());
        world.profile().level = ProfileLevel::Times;
        world
    };
    let scene = agitated_bed(9, 1);
    let [usual, other] = [GPU, cramped].map(|start| {
        on_ranks((&scene, start), 2, |world| {
            (world.advance(0.02).unwrap(), world.grains().unwrap())
        })
    });
    assert!(usual[0].0.steps() > 3 && usual[0].0.contacts() > 100);
    assert!(usual == other);
}

#[test]
fn contacts_and_probes_read_as_in_the_serial_world() {
    let solver = Solver::new().with_friction_law(FrictionLaw::Relaxed);
    let (bed, mut scene) = (agitated_bed(7, 4), scene_of(0.4, 0.0).0);
    scene.set_solver(solver.with_tolerance(1e-6)).unwrap();
    let light = Material::new("light", 0.4).with_density(1000.0);
    let light = scene.add(light);
    let bin = scene.add(bed.walls()[0].clone().with_map(true));
    for &grain in bed.grains() {
        let other = Grain::sphere(grain.position(), grain.radius(), light);
        let is_light = grain.position().x + grain.position().z < 0.1;
        scene.add(if is_light { other } else { grain });
    }
    let region = Region::sphere(DVec3::splat(0.07), 0.06);
    for start in Backends::Both.starts() {
        let read = |count| {
            let mut readings = on_ranks((&scene, start), count, |world| {
                world.step().unwrap();
                let maps = world.triangle_loads(bin).unwrap();
                let thrust: f64 = maps.iter().map(|load| load.pressure * load.area).sum();
                (
                    world.measure(&region).unwrap(),
                    thrust,
                    world.contacts().unwrap(),
                )
            });
            let mut contacts: Vec<_> = readings.iter_mut().flat_map(|r| r.2.drain(..)).collect();
            contacts.retain(|contact| contact.force.length() > 0.01 * MASS * G);
            let names: Vec<_> = contacts.iter().map(|c| (c.grain, c.partner)).collect();
            (
                readings[count - 1].0,
                readings[count - 1].1,
                names.len(),
                BTreeSet::from_iter(names),
            )
        };
        let (serial, shared) = (read(1), read(4));
        assert_near(shared.0.solid_fraction, serial.0.solid_fraction, 1e-6);
        assert_near(
            shared.0.coordination_number,
            serial.0.coordination_number,
            0.01,
        );
        assert_near(
            shared.0.mixing_index.unwrap(),
            serial.0.mixing_index.unwrap(),
            1e-6,
        );
        let scale = serial.0.stress.z_axis.z;
        assert!(shared.0.stress.abs_diff_eq(serial.0.stress, 1e-3 * scale));
        assert_near(shared.1, serial.1, 1e-3);
        assert!(serial.2 > 100 && (shared.2, &shared.3) == (serial.2, &serial.3));
    }
}

#[test]
fn a_stack_keeps_its_warm_start_when_it_is_dealt_to_other_ranks() {
    let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
    add_stack(&mut scene, glass, 0.0, 24);
    // These fall into the sink after 1 s, which leaves two ranks empty.
    for n in 0..48 {
        let center = [1.0 + 0.03 * f64::from(n), 0.0, 15.0];
        add_ball(&mut scene, glass, center, DVec3::ZERO);
    }
    let sink = Region::cuboid([0.5, -1.0, 1.0], [9.0, 1.0, 10.0]);
    scene.add(Sink::new("sink", sink));
    for start in Backends::GpuInLongRuns("over 1 s on three ranks").starts() {
        let held = on_ranks((&scene, start), 3, |world| {
            let cold = world.step().unwrap().wall_load(floor);
            assert!(
                -cold.force.z < 0.9 * 24.0 * MASS * G,
                "a cold start would not show"
            );
            world.advance(0.9).unwrap();
            let before = world
                .grains()
                .unwrap()
                .iter()
                .filter(|g| g.position().x == 0.0)
                .count();
            while world.time() < 1.2 {
                let load = world.step().unwrap().wall_load(floor);
                assert_near(-load.force.z, 24.0 * MASS * G, 0.01);
            }
            [before, world.grains().unwrap().len()]
        });
        assert_eq!(held, [[24, 8], [0, 8], [0, 8]]);
    }
}

#[test]
fn no_grain_is_lost_or_doubled_in_a_fed_periodic_flow_that_starts_empty() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    set_cell(&mut scene, [true, true, false], [0.3, 0.12, 1.0]);
    let belt = Wall::new("belt", Shape::plane(DVec3::ZERO, DVec3::Z), glass);
    let belt = belt.with_motion(Motion::new().with_velocity([0.0, 1.0, 0.0]));
    scene.add(belt);
    let spout = Region::cuboid([0.0, 0.0, 0.1], [0.12, 0.12, 0.2]);
    let spout = Inserter::new("spout", spout, Sizes::uniform_radius(0.8 * R, R), glass);
    let spout = spout.with_total_count(300).with_velocity([0.6, 0.0, -1.0]);
    let spout = scene.add(spout);
    let drain = Sink::new("drain", Region::cuboid([0.25, -1.0, 0.0], [0.3, 1.0, 0.05]));
    let drain = scene.add(drain.with_return_to(spout));
    let gate = Probe::flow("gate", 0.09 * DVec3::Z, DVec3::NEG_Z, None);
    let gate = scene.add(gate);
    let count = 4;
    for start in Backends::GpuInLongRuns("a fed flow on four ranks").starts() {
        let runs = on_ranks((&scene, start), count, |world| {
            let look = |_| {
                assert!(world.advance(0.1).unwrap().peak_overlap() <= 0.01);
                (world.grains().unwrap(), world.mass_balance())
            };
            let looks: Vec<_> = (0..8).map(look).collect();
            let flows = (
                world.mass_through(gate).unwrap(),
                world.removed_by(drain).unwrap(),
            );
            (looks, flows, world.profile().rebalances)
        });
        for look in 0..8 {
            let grains = all_grains(runs.iter().map(|run| run.0[look].0.clone()));
            let balance = runs[0].0[look].1;
            assert!(grains.is_sorted_by(|a, b| a.id() < b.id()));
            assert!(grains.iter().all(|grain| grain.id().unwrap().index() < 300));
            assert_eq!(
                (grains.len() as u64, balance.escaped.grains),
                (balance.present.grains, 0)
            );
            let mass = |height| mass_below(&scene, &grains, height);
            assert_near(mass(1.0), balance.present.mass, 1e-12);
            if look == 7 {
                let (_, (passed, removed), rebalances) = runs[0];
                assert!(
                    removed.grains > 50 && rebalances > 3,
                    "{removed:?} {rebalances}"
                );
                assert_near(passed, removed.mass + mass(0.09), 1e-5);
            }
        }
    }
}

#[test]
fn an_empty_rank_follows_a_piston_on_grains_that_start_overlapping() {
    let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
    add_ball(&mut scene, glass, R * DVec3::Z, DVec3::ZERO);
    add_ball(&mut scene, glass, 2.9 * R * DVec3::Z, DVec3::ZERO);
    let lid = Wall::new("lid", Shape::plane(4.1 * R * DVec3::Z, DVec3::NEG_Z), glass);
    let pressing = Motion::new().with_piston([0.0, 0.0, -1.0], 0.1);
    let lid = scene.add(lid.with_motion(pressing));
    for start in Backends::GpuInLongRuns("a piston on three ranks").starts() {
        let ends = on_ranks((&scene, start), 3, |world| {
            world.advance(0.1).unwrap();
            let report = world.step().unwrap();
            (
                report,
                world.wall_pose(lid).unwrap(),
                world.grains().unwrap().len(),
            )
        });
        assert!(ends.iter().any(|end| end.2 == 0));
        for (report, pose, _) in &ends {
            assert_eq!((report, pose), (&ends[0].0, &ends[0].1));
            assert_near(
                -report.wall_load(floor).force.z,
                1.0 + (0.1 + 2.0 * MASS) * G,
                0.01,
            );
            assert!(report.peak_overlap() <= 0.01);
        }
    }
}

#[test]
fn a_grain_that_diverges_on_one_rank_stops_all_at_the_same_step() {
    let scene = input::diverging();
    for start in Backends::Both.starts() {
        let ends = on_ranks((&scene, start), 2, |world| {
            (
                world.advance(1.0).unwrap_err(),
                world.step().unwrap_err(),
                world.time(),
            )
        });
        assert!(ends[0].0.help().contains("time_step"), "{}", ends[0].0);
        assert_eq!(ends[0], ends[1]);
    }
}

#[test]
fn what_ranks_cannot_share_is_refused_by_name() {
    for method in [Method::Pgs, Method::Ssor, Method::Lemke, Method::IpmDirect] {
        let scene = with_solver(agitated_bed(2, 1), Solver::new().with_method(method));
        for error in on_threads(2, |ranks| {
            CpuWorld::new(&scene.share_of(ranks)).unwrap_err()
        }) {
            let expected = format!("2 ranks cannot share the method \"{}\"", method.name());
            assert!(error.message().starts_with(&expected), "{error}");
        }
    }
}

#[test]
fn ranks_whose_walls_differ_are_refused() {
    let errors = on_threads(3, |ranks| {
        let (mut scene, glass) = scene_of(0.4, 0.0);
        let height = if ranks.rank() == 2 { 2.0 } else { 1.0 };
        add_bin(&mut scene, glass, [1.0, 1.0, height]);
        CpuWorld::new(&scene.share_of(ranks)).unwrap_err()
    });
    for error in errors {
        let expected = "the wall \"bin\" differs between rank 0 and rank 2";
        assert_eq!(error.message(), expected);
    }
}

#[test]
fn ranks_sum_the_load_on_fixed_grains() {
    let scene = fixed_loads::nests();
    for start in Backends::GpuInLongRuns("fixed grains on three ranks").starts() {
        on_ranks((&scene, start), 3, |world| {
            fixed_loads::assert_nests_carry_their_balls(&scene, world)
        });
    }
}

#[test]
fn an_elastic_gas_keeps_its_energy_across_ranks() {
    let scene = bounces::gas(6, 1.0);
    for start in Backends::GpuInLongRuns("a further set of kernels").starts() {
        let shares = on_ranks((&scene, start), 3, |world| {
            world.advance(0.03).unwrap();
            world.grains().unwrap()
        });
        let [before, after] = [scene.grains(), &all_grains(shares)].map(bounces::energy_of);
        assert_near(after, before, 0.002);
    }
}

#[test]
fn all_ranks_report_a_nip_that_they_share() {
    let (scene, [_, platen]) = nips::press(Some(1e6), 4, nips::lowering(0.05));
    for start in Backends::GpuInLongRuns("a further set of kernels").starts() {
        let reports = on_ranks((&scene, start), 2, |world| {
            world.advance(0.05).unwrap();
            world.advance(0.02).unwrap()
        });
        assert!(
            reports[0] == reports[1] && reports[0].nips().len() == 4,
            "{reports:?}"
        );
        assert_near(
            reports[0].wall_load(platen).force.z,
            1e6 * 4.0 * R * R / 0.9,
            0.025,
        );
    }
}

#[test]
fn grains_break_alike_on_one_rank_and_on_two() {
    let scene = crate::breakage::collision(granum::Breakage::new(R));
    for start in Backends::GpuInLongRuns("kernels of its own").starts() {
        let [alone, shared] = [1, 2].map(|count| {
            all_grains(on_ranks((&scene, start), count, |world| {
                while world.mass_balance().present.grains == 2 {
                    world.step().unwrap();
                }
                let fragments = world.grains().unwrap();
                world.advance_without_warnings(0.03);
                assert_near(world.mass_balance().present.mass, 2.0 * MASS, 1e-12);
                fragments
            }))
        });
        assert!(alone.len() > 4 && alone.len() == shared.len());
        alone
            .iter()
            .zip(&shared)
            .for_each(|(a, b)| assert_same_motion(a, b));
    }
}
