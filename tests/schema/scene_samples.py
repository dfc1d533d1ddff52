"""Small scenes that together use every key, and what makes a scene of a fragment."""

import tomllib

from scene_reader import CHECKPOINT

TOP = {"format": "1", "duration": "1"}
MATERIALS = ["glass", "ore", "steel", "wood"]


def completed(fragment: str) -> str:
    """Return a fragment with the top-level keys and the materials that it lacks."""
    given = tomllib.loads(fragment)
    head = [f"{key} = {value}" for key, value in TOP.items() if key not in given]
    tail = [
        f"[materials.{name}]\ndensity = 2500\nfriction = 0.4"
        for name in MATERIALS
        if name not in given.get("materials", {})
    ]
    return "\n".join([*head, fragment, *tail, ""])


def entries(table: str, shared: str, *own: str) -> str:
    """Return numbered entries of a list, which have the `shared` lines and their `own`."""
    return "".join(
        f"[[{table}]]\nname = '{table}{index}'\n{shared}\n{lines}\n"
        for index, lines in enumerate(own)
    )


BOX = "min = [0, 0, 0], max = [1, 1, 1]"
BALL = "center = [0, 0, 0], radius = 0.5"
ROD = "center = [0, 0, 0], axis = [0, 0, 1], radius = 0.5, length = 1"
PLANE = "point = [0, 0, -1], normal = [0, 0, 1]"
TURN = "{ axis = [0, 0, 1], angle = 0.5 }"
RANGE = "min = 0.01, max = 0.02"
WINDOW = "from = 0.25\nuntil = 0.5"
SPIN = "velocity = [1, 0, 0]\nangular_velocity = [0, 1, 0]"
SURFACE = """friction = 0.3
restitution = 0.1
rolling_friction = 0.1
twisting_friction = 0.1
adhesion_energy = 0.1
crushing_strength = 1e7
tangential_restitution = 0.1
consolidation_cohesion = 0.1
liquid_fraction = 0.01
surface_tension = 0.05
contact_angle_deg = 10
"""
SPRING = "limits = [-inf, 2]\nstiffness = 10\ndamping = 1\nrest = 0.5"
AXLE = "point = [0, 0, 0]\naxis = [0, 0, 1]"
ENDS = "points = [[0, 0, 0], [0, 0, 1]]"
LINE = "type = 'profile'\nstart = [0.5, 0.5, 0]\nend = [0.5, 0.5, 1]"
CHANGED_MOTIONS = [
    f"""{SPIN}
until = 0.75
center = [0, 0, 0]
oscillation = {{ amplitude = [0, 0, 0.1], frequency = 2, phase = 0 }}
angular_oscillation = {{ amplitude = [0, 0, 0.1], frequency = 2, phase = 0 }}
keyframes = [{{ time = 1, displacement = [0, 0, 1], rotation = {TURN} }}]""",
    "keyframes = [{ time = 1, rotation = { axis = [0, 0, 1], angle_deg = 9 } }]",
    "oscillation = { amplitude = [0, 0, 0.1], frequency = 2, phase_deg = 0 }",
    "rpm = [0, 0, 1]\nangular_oscillation = { amplitude_deg = [0, 0, 9], frequency = 2, phase_deg = 0 }",
    "piston = { force = [0, 0, 1], mass = 1 }",
    "piston = { pressure = 1, mass = 1 }",
]
ARM = entries("bodies", "material = 'steel'", f"shape = {{ type = 'box', {BOX} }}")

FRAGMENTS = [
    f"""title = 'Trial'
gravity = [0, 0, -1]
domain = {{ {BOX} }}
[output]
series_interval = 0.1
contact_interval = 0.1
problem_times = [0]
frame_interval = 0
frame_contacts = true
frame_wall_maps = true
frame_dump = true
report = false
checkpoint_interval = 0
average_from = 0.5
peak_window = 0.1
""",
    """[solver]
max_overlap = 0.02
method = 'pgs'
friction_law = 'coulomb'
time_step = 0.001
max_iterations = 10
tolerance = 0.01
omega = 0.5
lambda = 0.5
scheme = 'rattle'
stabilisation = 'scaling'
kappa = 0.5
restitution_law = 'newton'
""",
    "solver = { method = 'pgs', stabilisation = 'scaling' }",
    "solver = { stabilisation = 'clamping', recovery_speed = 0.1 }",
    "solver = { method = 'lemke' }",
    """[solver]
method = 'lemke'
friction_directions = 4
friction_anisotropy = 0.5
lemke_variant = 'linear'
""",
    "air = { density = 1, viscosity = 2e-5, velocity = [1, 0, 0] }",
    "air = { file = 'wind.txt', columns = ['x', 'y', 'z', 'vx', 'vy', 'vz'], scale = 1 }",
    "clumps.rock = { mesh = 'rock.stl', sphere_count = 2, scale = 0.01 }",
    f"""output.frame_solids = false
[shapes]
box = {{ type = 'box', {BOX} }}
ball = {{ type = 'sphere', {BALL} }}
pellet = {{ type = 'cylinder', {ROD} }}
pill = {{ type = 'capsule', {ROD} }}
chip = {{ type = 'hull', points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], vertex_count = 4 }}
rock = {{ type = 'mesh', file = 'rock.stl', scale = 0.5, vertex_count = 4 }}
"""
    + entries("grains", "material = 'ore'", "shape = 'chip'\npositions = [[5, 0, 0]]")
    + entries(
        "inserters",
        "material = 'ore'",
        f"shape = 'pill'\nradius = 0.1\nregion = {{ {BOX} }}\ntotal_count = 1",
    ),
    """[materials.coal]
density = 1400
friction = 0.5
[materials.coal.breakage]
smallest_diameter = 0.002
largest_fragment = 0.6
exponent = 0.8
impact_selectivity = 1
impact_threshold = 0.1
""",
    "materials.rubber = { friction = 1, youngs_modulus = 1e6, poisson_ratio = 0.4 }",
    f"[materials.clay]\n{SURFACE}[[material_pairs]]\nmaterials = ['ore', 'clay']\n{SURFACE}",
    f"""[periodic]
axes = ['x', 'y']
min = [0, 0, 0]
max = [1, 1, 1]
strain_rate = [0.1, 0, 0]
{WINDOW}
""",
    """[periodic]
axes = ['x', 'y', 'z']
min = [0, 0, 0]
max = [1, 1, 1]
shear_rate = 1
stress = [0, 0, 100]
""",
    """[clumps]
bead = { spheres = [[0, 0, 0, 1]], scale = 0.01 }
pair = { file = 'pair.csv', columns = ['x', 'y', 'z', 'r'] }
"""
    + entries("grains", "material = 'ore'", "clump = 'bead'\npositions = [[0, 0, 0]]")
    + entries(
        "inserters",
        "material = 'ore'",
        f"clump = 'bead'\nregion = {{ {BOX} }}\ntotal_count = 1",
    ),
    entries(
        "grains",
        "material = 'ore'",
        "file = 'bed.csv'\nscale = 2\ncolumns = ['x', 'y', 'z', 'r']\nfixed = true",
        "file = 'bed.dump'\nframe = 0\ntypes = { 1 = 'glass' }",
        f"positions = [[2, 0, 0]]\nradius = 0.01\n{SPIN}\nlocked_rotation = false",
    ),
    entries(
        "grains",
        "material = 'ore'",
        f"""count = 2e0
seed = 2
region = {{ type = 'box', {BOX} }}
radius = {{ type = 'uniform', by = 'count', {RANGE} }}""",
        f"""mass = 0.01
region = {{ type = 'sphere', {BALL} }}
diameter = {{ type = 'normal', by = 'mass', {RANGE}, mean = 0.015, deviation = 0.01 }}""",
    ),
    "stop_at = 'events0'\n"
    + entries(
        "inserters",
        f"material = 'ore'\nregion = {{ type = 'cylinder', {ROD} }}",
        f"radius = 0.01\nmass_rate = 1\ntotal_mass = 1\nseed = 2\n{SPIN}\n{WINDOW}",
        f"""mass_rate_tph = 1
locked_rotation = true
radius = {{ type = 'log-normal', by = 'count', {RANGE}, median = 0.015, sigma = 0.2 }}""",
        """count_rate = 1
diameter = { type = 'sieve', by = 'mass', diameters = [0.01, 0.02], passing = [0, 1] }""",
    )
    + entries(
        "sinks",
        f"region = {{ type = 'half-space', {PLANE} }}",
        "return_to = 'inserters0'\nfrom = 'events0'\nuntil = 'events1'",
        "log = true\nproduct = 'oversize'",
    )
    + entries(
        "events",
        "",
        "when = { time = 0.5 }",
        "when = { at_rest = 0.2, speed = 0.01 }\nafter = 'events0'\ndelay = 0.1",
        "when = { finished = 'inserters0' }",
        "when = { removed = 1, sink = 'sinks0' }",
        "when = { grains_left = 0 }",
    ),
    entries(
        "probes",
        "",
        "type = 'flow'\npoint = [0, 0, 0]\nnormal = [0, 0, 1]\nradius = 1\nlog = true",
        f"type = 'region'\nregion = {{ {BOX} }}",
        f"{LINE}\nradius = 0.1\nbins = 4\ninterval = 0.1",
        f"{LINE}\nwall = 'walls0'",
        "type = 'field'\nmin = [0, 0, 0]\nmax = [1, 1, 1]\ncells = [2, 1, 2]\ninterval = 0.1",
        f"type = 'impacts'\nregion = {{ {BOX} }}",
    )
    + entries("walls", "material = 'steel'", f"shape = {{ type = 'bin', {BOX} }}")
    + entries(
        "walls",
        "material = 'steel'\nshape = { type = 'plane', point = [0, 0, 1], normal = [0, 0, -1] }",
        "motion.piston = { pressure = 100, mass = 1 }",
    ).replace("walls0", "lid")
    + """[[changes]]
at = 0.5
material = 'ore'
friction = 0.2
[[changes]]
at = 0.5
wall = 'lid'
motion = { velocity = [0, 0, 1] }
""",
    entries(
        "walls",
        "material = 'steel'",
        f"shape = {{ type = 'plane', {PLANE} }}\nsurface_velocity = [1, 0, 0]\n{WINDOW}",
        f"shape = {{ type = 'bin', {BOX} }}\nmap = true\ntorque_center = [0, 0, 0]",
        f"shape = {{ type = 'box', {BOX} }}\nposition = [0, 0, 1]\nrotation = [{TURN}]",
        f"shape = {{ type = 'sphere', {BALL} }}\nrotation = {{ axis = [0, 0, 1], angle_deg = 9 }}",
        *(
            f"shape = {{ type = '{t}', {ROD} }}"
            for t in ["drum", "cylinder", "capsule"]
        ),
        "shape = { type = 'hull', points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]] }",
        f"""[walls.shape]
type = 'mesh'
file = 'part.obj'
scale = 2
position = [0, 0, 1]
rotation = {TURN}""",
        """[walls.shape]
type = 'orifice'
center = [0, 0, 0]
normal = [0, 0, 1]
hole_diameter = 0.1
outer_diameter = 1""",
        """[walls.shape]
type = 'funnel'
center = [0, 0, 0]
axis = [0, 0, 1]
outlet_diameter = 0.1
top_diameter = 1
height = 1
straight_height = 1""",
    ),
    entries(
        "walls",
        f"material = 'steel'\nshape = {{ type = 'plane', {PLANE} }}\n[walls.motion]",
        f"""{SPIN}
{WINDOW}
center = [0, 0, 0]
oscillation = {{ amplitude = [0, 0, 0.1], frequency = 2, phase = 1 }}
angular_oscillation = {{ amplitude = [0, 0, 0.1], frequency = 2, phase = 1 }}
keyframes = [{{ time = 1, displacement = [0, 0, 1], rotation = {TURN} }}, {{ time = 2 }}]""",
        """rpm = [0, 0, 1]
oscillation = { amplitude = [0, 0, 0.1], frequency = 2, phase_deg = 9 }
angular_oscillation = { amplitude_deg = [0, 0, 9], frequency = 2, phase_deg = 9 }""",
        "piston = { force = [0, 0, 1], mass = 1 }",
    ),
    entries(
        "bodies",
        "material = 'steel'",
        f"""shape = {{ type = 'box', {BOX} }}
position = [0, 0, 5]
rotation = {TURN}
{SPIN}
mass = 1
inertia = [1, 1, 1]
center_of_mass = [0.5, 0.5, 0.5]
force = [0, 0, 1]
torque = [0, 0, 1]
group = 'rig'
ignore = ['grains']""",
        f"""positions = [[0, 0, 0]]
inertia = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
[[bodies.parts]]
shape = {{ type = 'sphere', {BALL} }}
material = 'wood'
position = [0, 0, 1]
rotation = {TURN}""",
    ),
    *(
        ARM + entries("joints", "bodies = ['bodies0']", joint)
        for joint in [
            "type = 'fixed'\npoint = [0, 0, 0]",
            "type = 'ball'\npoint = [0, 0, 0]",
            f"type = 'revolute'\n{AXLE}\n{SPRING}\nmotor = {{ position = 0, max_torque = 1 }}",
            f"type = 'revolute'\n{AXLE}\nlimits_deg = [-9, 9]\nstiffness = 1\nrest_deg = 1",
            f"type = 'revolute'\n{AXLE}\nmotor.position_deg = {{ keyframes = [[0, 0], [1, 9]] }}",
            f"type = 'revolute'\n{AXLE}\nmotor.speed = {{ keyframes = [[1, 1]], repeat = true }}",
            f"type = 'revolute'\n{AXLE}\nmotor.rpm = {{ amplitude = 1, frequency = 1, phase = 1 }}",
            f"type = 'revolute'\n{AXLE}\nmotor.torque = 1",
            f"type = 'prismatic'\n{AXLE}\n{SPRING}\nmotor = {{ position = 0, max_force = 1 }}",
            f"type = 'distance'\n{ENDS}\n{SPRING}\nmotor.speed = 1",
            f"""type = 'spring'\n{ENDS}\n{SPRING}
motor.force = {{ amplitude = 1, frequency = 1, mean = 1, phase_deg = 9 }}""",
        ]
    ),
    entries("walls", "material = 'steel'", f"shape = {{ type = 'bin', {BOX} }}")
    + entries(
        "walls", "material = 'steel'", f"shape = {{ type = 'plane', {PLANE} }}"
    ).replace("walls0", "lid")
    + "".join(
        f"[[changes]]\nat = 0.5\nwall = 'lid'\n[changes.motion]\n{motion}\n"
        for motion in CHANGED_MOTIONS
    ),
    f"grains_from = '{CHECKPOINT}'",
]
SAMPLES = [completed(fragment) for fragment in FRAGMENTS]
