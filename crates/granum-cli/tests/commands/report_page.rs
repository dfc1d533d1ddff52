//! `report.html` gives the answers that an output folder holds, and its replay works in a browser.

use std::fs;
use std::process::Command;

use granum_io::frames::{Array, PolyData};
use serde_json::{Value, json};

use crate::common::{CommandOutput, WorkFolder, checkout};
use crate::helpers::assert_contains;

const NAME: &str = "</script><b>&\"x\", =1";
const ESCAPED: &str = "&lt;/script&gt;&lt;b&gt;&amp;&quot;x&quot;, =1";

/// A bead lies on a slow belt at x = −0.1, and a fast one of another material flies at x = 0.1.
const SCENE: &str = "format = 1
duration = 0.02
materials.slow = { density = 1000, friction = 0.4 }
materials.'NAME' = { density = 1000, friction = 0.4 }
grains = [
  { material = 'slow', radius = 0.05, positions = [[-0.1, 0.05, 0.05]] },
  { material = 'NAME', radius = 0.03, positions = [[0.1, -0.1, 0.1]], velocity = [0, -2, 0] },
]
output = { frame_interval = 0.01, frame_contacts = true }
solver.time_step = 0.002
[[walls]]
name = 'NAME'
material = 'slow'
shape = { type = 'box', min = [-0.2, -0.1, -0.02], max = [0, 0.1, 0] }
surface_velocity = [0.2, 0, 0]
map = true
[[sinks]]
name = 'coarse'
region = { min = [1, 1, 1], max = [2, 2, 2] }
[[sinks]]
name = 'fine'
region = { min = [3, 3, 3], max = [4, 4, 4] }
";

/// Of the probes whose files [`measured`] writes.
const PROBES: &str = "
[[probes]]
name = 'side'
type = 'profile'
wall = 'NAME'
start = [0, 0, 0]
end = [0, 0, 1]
[[probes]]
name = 'a=&b'
type = 'field'
min = [0, 0, 0]
max = [2, 3, 1]
cells = [2, 3, 2]
[[probes]]
name = 'hits'
type = 'impacts'
";

fn ran() -> WorkFolder {
    let work = WorkFolder::new(&SCENE.replace("NAME", NAME));
    work.granum("run scene.toml --backend cpu --threads 1")
        .done();
    work
}

/// The page, made again after `keys` have replaced those of the summary.
fn report(work: &WorkFolder, keys: Value) -> String {
    let mut summary = work.summary();
    for (key, value) in keys.as_object().unwrap() {
        summary[key] = value.clone();
    }
    work.write("scene.out/summary.json", &summary.to_string());
    granum_render::write_report(&work.path("scene.out")).unwrap();
    work.read("scene.out/report.html")
}

/// A run whose measures are replaced by some with known answers, and its page.
fn measured() -> (WorkFolder, String) {
    let work = ran();
    let write = |name: &str, text: &str| work.write(&format!("scene.out/{name}"), text);
    let logged = SCENE.replace("[[sinks]]", "[[sinks]]\nlog = true");
    write(
        "scene.resolved.toml",
        &(logged + PROBES).replace("NAME", NAME),
    );
    let cell = format!("\"{}\"", NAME.replace('"', "\"\""));
    // Of four grains of each size, 0, 1, 3 and 4 go to the coarse product. One came too early.
    let header = "time,id,material,radius,mass,age,x,y,z,vx,vy,vz\n";
    let mut logs = [format!("{header}0.001,0,slow,0.002,9,9\n"), header.into()];
    for (radius, coarse) in [(0.002, 0), (0.004, 1), (0.006, 3), (0.008, 4)] {
        for n in 0..4 {
            let row = format!(
                "0.015,0,{cell},{radius},0.5,{},0,0,0,0,0,0\n",
                500.0 * radius
            );
            logs[usize::from(n >= coarse)] += &row;
        }
    }
    write("coarse.grains.csv", &logs[0]);
    write("fine.grains.csv", &logs[1]);
    let profile = "distance,x,y,z,area,pressure,shear,hoop_shear\n\
                   0,0,0,0,1,500,-100,NaN\n1,0,0,1,1,0,0,NaN\n";
    write("side.csv", profile);
    let cells = (0..12).map(|n| format!("0,{},0,0.5,{},0,0,30,60,90\n", n / 2 % 3, n / 2 % 3 * 4));
    let header = "x,y,z,solid_fraction,vx,vy,vz,stress_xx,stress_yy,stress_zz\n";
    write("a=&b.csv", &(header.to_owned() + &String::from_iter(cells)));
    let header = "material,other_material,energy_low,energy_high,count,rate,energy,power";
    let bins = format!("slow,{cell},0.1,0.2,1,30,1,4\nslow,{cell},1,2,1,2,1,3");
    write("hits.csv", &format!("{header}\n{bins}\n"));

    let mean = |mean: f64, error: f64, steady: bool| json!({ "mean": mean, "standard_error": error, "from": 0.01, "steady": steady });
    let of_wall = |measure: &str| format!("{NAME}.{measure}");
    let means = json!({
        "coarse.mass_rate": mean(10.0, 0.5, true),
        "fine.mass_rate": mean(5.0, 0.1, true),
        of_wall("power"): mean(12_345.0, 250.0, true),
        of_wall("wear_rate"): mean(0.5, 0.02, false),
        of_wall("fx"): mean(3.0, 0.5, true),
        of_wall("fy"): mean(0.0, 0.0, true),
        of_wall("fz"): mean(-4.0, 1.0, true),
    });
    let page = report(&work, json!({ "title": NAME, "means": means }));
    (work, page)
}

/// The page without its scripts.
fn text(page: &str) -> &str {
    page.split("<script").next().unwrap()
}

#[test]
fn the_page_opens_with_the_answers_and_ends_with_the_solver() {
    let (_work, page) = measured();
    let mut rest = text(&page);
    for expected in [
        &format!("<h1>{ESCAPED}</h1>"),
        "36.0 ± 1.8 t/h",
        "steady from 0.01 s",
        "18.00 ± 0.36 t/h",
        // Halfway from 25% at 8 mm to 75% at 12 mm; seven grains in eight are placed well.
        ">10 mm<",
        "from 16 grains",
        ">2 mm<",
        "76.6%",
        "12.35 ± 0.25 kW",
        &format!("Force on {ESCAPED}"),
        "5.0 ± 1.1 N",
        "0.500 ± 0.020 N m/s",
        "not steady; mean from 0.01 s",
        "1 of these means never became steady",
        "Accuracy met.",
        "src=\"data:image/png;base64,iVBOR",
        "holds 3 of the run's 3 frames",
        // One grain of 8 mm is 2 s old, three of 12 mm 3 s, and four of 16 mm 4 s.
        "<th>coarse</th><td>8</td><td>4 kg</td><td>8 mm</td><td>12 mm</td><td>16 mm</td>\
         <td>3.38 s</td><td>2 to 4 s</td>",
        "Partition curve",
        "Size distribution",
        "Residence times",
        "Wall pressure and shear along side",
        "height z (m)",
        // The pressure falls from the box's bottom right corner to zero at its top.
        "d=\"M326.0 202.0h0L136.0 10.0\"",
        "Speed in a=&amp;b, x = 0 m",
        "8 m/s</span>",
        "60 Pa</span>",
        &format!("slow on {ESCAPED}: 32/s"),
        &format!("slow on {ESCAPED}: 7 W"),
        "Where wear is highest",
        &format!("{ESCAPED}\u{a0}#"),
        "<td>3.00 ± 0.50</td><td>0 ± 0</td><td>-4.0 ± 1.0</td>",
        "Over time",
        "class=\"mean\"",
        "The solver",
        "Peak overlap",
        "duration = 0.02",
    ] {
        rest = &rest[rest
            .find(expected)
            .unwrap_or_else(|| panic!("no {expected:?} in its place"))..];
    }
    for barred in ["<b>", "://", "NaN ", "is missing"] {
        assert!(!text(&page).contains(barred), "{barred:?}");
    }
    assert_eq!(
        page.matches("<script").count(),
        page.matches("</script").count()
    );
}

#[test]
fn a_run_that_ended_early_or_lacks_files_says_so_before_the_answers() {
    let (work, _) = measured();
    let top = |keys| {
        let page = report(&work, keys);
        page.split("<h2>").next().unwrap().to_owned()
    };
    let stopped = top(json!({ "status": "interrupted", "time": 0.01 }));
    assert_contains(&stopped, &["interrupted after 0.01 of 0.02 s"]);
    fs::remove_file(work.path("scene.out/hits.csv")).unwrap();
    let failed = top(json!({ "status": "failed", "error": NAME, "title": null }));
    assert_contains(
        &failed,
        &[
            "<h1>scene</h1>",
            "failed after",
            ESCAPED,
            "the folder/hits.csv",
        ],
    );
    let old = report(&work, json!({ "means": null, "accuracy_met": false }));
    assert_contains(
        text(&old),
        &["holds no means", "Accuracy missed.", "from 17 grains"],
    );
}

#[test]
fn the_replay_of_a_large_bed_keeps_to_its_size() {
    const GRAINS: i32 = 190_000;
    let work = ran();
    let ids = 0..GRAINS;
    let place = |id: i32| glam::IVec3::new(id % 60, id / 60 % 60, id / 3600).as_dvec3() * 0.002;
    let bed = PolyData {
        points: ids.clone().map(place).collect(),
        point_data: vec![
            Array::whole("id", ids.clone()),
            Array::scalars("radius", ids.clone().map(|_| 0.001)),
            Array::vectors("velocity", ids.clone().map(place)),
            Array::vectors("spin", ids.clone().map(place)),
            Array::whole("material", ids.map(|_| 0)),
        ],
        ..PolyData::default()
    };
    let file = |frame| work.path(&format!("scene.out/frames/grains_00000{frame}.vtp"));
    bed.write(&file(0)).unwrap();
    for frame in [1, 2] {
        fs::copy(file(0), file(frame)).unwrap();
    }
    let mut page = String::new();
    let used = allocation_counter::measure(|| {
        page = report(&work, json!({ "stepping_seconds": 1000 }));
    });
    assert_contains(
        text(&page),
        &["3 of the run's 3 frames, in 3.4 MB", "one grain in 2"],
    );
    assert!(page.len() < 6_000_000, "{}", page.len());
    let bytes = used.bytes_max / GRAINS as u64;
    assert!(bytes < 220, "{bytes} bytes a grain");
}

#[test]
#[ignore = "needs Node.js, playwright-core and Chromium, which .ci/run installs"]
fn a_browser_turns_scrubs_cuts_and_colours_the_replay_offline() {
    let (work, _) = measured();
    let mut node = Command::new("node");
    node.arg(checkout().join("scripts/browser/check.mjs"));
    CommandOutput::of(node.arg(work.path("scene.out/report.html")).arg(NAME)).done();
}
