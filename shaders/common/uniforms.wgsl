// What the host tells the kernels. It is fixed for a batch of work.
// Host twin: `protocol/uniforms.rs`.

// The fields without a comment are those of `SolverParams`, or counts of what they name.
struct Uniforms {
    gravity: vec3f,
    radius: f32,             // the mean radius of the grains
    pause: vec2u,            // start no step at or after this tick; low word first
    end: vec2u,              // the tick on which a step must end
    cell_anchor: vec3i,      // with `cell_offset`, the centre of the periodic cell
    wall_speed: f32,         // `BoundaryConditions::top_speed`
    cell_offset: vec3f,
    step_rate: f32,
    cell_whole: vec3i,       // with `cell_rest`, its size when the boundary conditions were set
    stepwise: u32,           // whether the host looks in between one pass and the next
    cell_rest: vec3f,
    boundary_version: u32,   // counts the changes of the boundary conditions
    cell_growth: vec3f,      // the rate at which the cell's size grows
    sinks: u32,
    periodic: vec3u,
    gates: u32,
    box_center: vec3i,       // with `box_reach`, the box of `gather_within`
    stored: u32,             // the grains in the arrays, for the kernels between steps
    box_reach: vec3f,
    wall_tolerance: f32,
    rest_step: f32,
    rest_speed: f32,
    tick: f32,
    step_share: f32,
    overlap_limit: f32,
    slop: f32,
    omega: f32,
    lambda: f32,
    tolerance: f32,
    settled_change: f32,
    sweeps_per_depth: f32,
    sweeps_per_root_depth: f32,
    gives_relief: u32,
    bed_mass: f32,
    shortest_retry: f32,
    added_speed: f32,        // of the fastest grain added since the last step
    min_sweeps: u32,
    thorough_sweeps: u32,
    max_sweeps: u32,
    fixed_step: u32,
    accelerated: u32,        // whether the method is accelerated gradient descent
    euler: u32,              // these two say which scheme is used
    rattles: u32,
    projects: u32,           // whether a step ends with post-stabilisation
    newton: u32,             // whether contacts bounce by Newton's law within the solve
    poisson: u32,            // whether they bounce by Poisson's law, in two passes before it
    kappa: f32,              // 0 unless the stabilisation is by scaling or clamping
    recovery_speed: f32,
    relaxed: u32,
    rescales: u32,
    long_solve: u32,
    overlapping: u32,        // whether grains overlap at the start
    added: u32,              // the grains that the host has appended so far; it wraps
    walls: u32,
    supplied: u32,
    supplied_version: u32,   // counts the changes of the supplied contacts
    pair_capacity: u32,
    contact_capacity: u32,
    wall_contact_capacity: u32,
    foreign_capacity: u32,
    history_length: u32,
    stride: u32,             // how many ids of spheres each grain takes
    bodies: u32,
    parts: u32,
    joints: u32,
    body_contacts: u32,      // those that the host has found
    finds_body_contacts: u32, // whether the device finds them instead
    body_contact_capacity: u32,
    shapes: u32,
    shape_pairs: u32,
    link_tiles: u32,
    first_body_sum: u32,     // see `stripe_sum`
    steps_read: u32,         // the steps whose records the host has
    two: u32,                // 2, which the compiler must not know: see `check_loops`
    rank: u32,
    sent: u32,               // the grains that other ranks hold as ghosts, as of the last search
    ghosts: u32,             // the grains of other ranks that this one holds
    present: u32,            // the grains that have not left, with the ghosts
    all_grains: f32,         // these two of all ranks
    all_contacts: f32,
    max_overlap: f32,
    rest_overlap: f32,
    nip_release: f32,
    wedge_force: f32,
    driven: u32,             // these three are of the `BoundaryConditions`
    may_stall: u32,
    has_escape: u32,
    incident_capacity: u32,
    cell_slide: f32,         // these two are the `slide` and `slide_speed` of the cell
    slide_speed: f32,
    first_meter: u32,        // this and the next four: see `measure/meters.wgsl`
    has_virial: u32,
    spectra: u32,
    materials: u32,
    lowest_energy: f32,
    crossing_limit: u32,     // with more in the log, no step begins
    crossing_capacity: u32,
    origin: vec3f,           // these two are of the internal units, in m
    length_unit: f32,
    wind: vec3f,             // from here to `air_counts`, but for the margin: see `Airflow`
    air_density: f32,
    air_origin: vec3f,
    viscosity: f32,
    air_fineness: vec3f,
    envelope_margin: f32,
    air_counts: vec3u,
    fixed_groups: u32,
    fixed_ids: array<vec4u, MAX_FIXED_GROUPS>, // per group, where its ids start and end
}
