#!/usr/bin/env python3
"""Write the meshes of the bundled examples into scenes/, in millimetres as CAD programs do."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import cos, hypot, radians, sin
from pathlib import Path

Point = tuple[float, float, float]
Quad = tuple[Point, Point, Point, Point]


def loft(sections: Sequence[Sequence[Point]]) -> list[Quad]:
    """Join each line of points to the next, which has as many."""
    return [
        (a, b, d, c)
        for first, second in pairwise(sections)
        for (a, b), (c, d) in zip(pairwise(first), pairwise(second), strict=True)
    ]


def spaced(start: float, end: float, parts: int) -> list[float]:
    """Return the ends of equal parts of an interval."""
    return [start + (end - start) * index / parts for index in range(parts + 1)]


def hopper() -> list[Quad]:
    """Return a square hopper whose outlet, 140 mm wide, is centred on the origin."""
    corners = [(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)]
    levels = [(70, 0), (180, 240), (180, 600)]
    return loft([[(x * half, y * half, z) for x, y in corners] for half, z in levels])


def chute() -> list[Quad]:
    """Return a trough that starts at the origin, 70 degrees steep, and curves out to 30."""
    sections = []
    radius, first = 900, radians(70)
    # Across the trough: the offset sideways, and the height above its bottom.
    profile = [(-170, 200), (-145, 100), *((y, 0) for y in spaced(-120, 120, 6))]
    profile += [(145, 100), (170, 200)]
    for slope in spaced(first, radians(30), 14):
        x, z = radius * (sin(first) - sin(slope)), radius * (cos(first) - cos(slope))
        sections.append(
            [(x + up * sin(slope), y, z + up * cos(slope)) for y, up in profile]
        )
    return loft(sections)


def paddle() -> list[Quad]:
    """Return a shaft along z with two blades that lift grains as they turn about +z."""
    turn = [radians(angle) for angle in spaced(0, 360, 12)]
    quads = loft([[(15 * cos(a), 15 * sin(a), z) for a in turn] for z in (2, 300)])
    for side in (1, -1):
        edges = [(30, 2), (-30, 62)]
        quads += loft([[(side * x, side * y, z) for x in (0, 144)] for y, z in edges])
    return quads


def blade() -> list[Quad]:
    """Return a curved dozer blade that faces +x, with the middle of its edge at the origin."""
    arc = [radians(angle) for angle in spaced(-40, 30, 7)]
    radius = 160
    profile = [
        (radius * (cos(arc[0]) - cos(a)), radius * (sin(a) - sin(arc[0]))) for a in arc
    ]
    return loft([[(x, y, z) for y in spaced(-80, 80, 4)] for x, z in profile])


def bucket() -> list[Quad]:
    """Return a bucket that hangs from a hinge along y at the origin, open towards -x."""
    profile = [(0, 0), (90, -20), (90, -100), (0, -150)]
    left, right = ([(float(x), y, float(z)) for x, z in profile] for y in (70.0, -70.0))
    return loft([left, right]) + [(a, b, c, d) for a, b, c, d in (left, right)]


def liner(
    center: tuple[float, float], radius: float, angles: Sequence[float]
) -> list[Quad]:
    """Return a trough, 600 mm wide, whose bottom follows an arc about a line along y."""
    profile = [(-380, 240), (-340, 120), *((y, 0) for y in spaced(-300, 300, 8))]
    profile += [(340, 120), (380, 240)]
    x, z = center
    return loft(
        [
            [
                (x + (radius - up) * cos(a), y, z + (radius - up) * sin(a))
                for y, up in profile
            ]
            for a in map(radians, angles)
        ]
    )


def hood() -> list[Quad]:
    """Return the hood that turns the stream from a belt that ends at the origin downwards."""
    return liner((-350, -800), 1100, spaced(55, -5, 12))


def spoon() -> list[Quad]:
    """Return the spoon below the hood, which curves from a slope of 80 degrees to 35."""
    return liner((1780, -770), 1300, spaced(190, 235, 12))


def shell() -> list[Quad]:
    """Return a slice of a mill's shell about y, 3.6 m wide, with 24 lifters 80 mm high."""
    # Within one pitch: the angle in degrees, and the radius.
    lifter = [(0, 1800), (1, 1720), (3.5, 1720), (4.5, 1800), (9.75, 1800)]
    ring = [(radians(15 * n + a), r) for n in range(24) for a, r in lifter]
    ring.append(ring[0])
    return loft([[(r * cos(a), y, r * sin(a)) for a, r in ring] for y in (-225, 225)])


def deck() -> list[Quad]:
    """Return a screen, 1.2 m by 200 mm, with square holes of 16 mm after a blank feed box."""

    def plate(left: float, right: float, near: float, far: float) -> Quad:
        return (left, near, 0), (right, near, 0), (right, far, 0), (left, far, 0)

    quads = [plate(-200, 2, -100, 100)]
    quads += [plate(x - 2, x + 2, -100, 100) for x in spaced(20, 1200, 59)]
    quads += [plate(0, 1200, y - 2, y + 2) for y in spaced(-100, 100, 10)]
    sides = [(1200, -100), (-200, -100), (-200, 100), (1200, 100)]
    return quads + loft([[(x, y, z) for x, y in sides] for z in (0, 200)])


def pebble() -> list[Quad]:
    """Return a closed, flat pebble 36 mm long, whose far end is the narrower."""
    turn = [radians(angle) for angle in spaced(0, 360, 8)]
    rings = [(-18, 0.0), (-14, 0.7), (-5, 1.0), (6, 0.85), (14, 0.5), (18, 0.0)]
    return loft(
        [[(x, 13 * r * cos(a), 8 * r * sin(a)) for a in turn] for x, r in rings]
    )


def spell(point: Point, digits: int = 2) -> str:
    """Return the coordinates, rounded and without a negative zero."""
    return " ".join(f"{round(value, digits) + 0.0:g}" for value in point)


def normal(a: Point, b: Point, c: Point) -> Point:
    """Return the unit normal of a triangle."""
    (ux, uy, uz), (vx, vy, vz) = (
        [q - p for p, q in zip(a, end, strict=True)] for end in (b, c)
    )
    x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    length = hypot(x, y, z)
    return x / length, y / length, z / length


def stl(name: str, quads: Sequence[Quad]) -> Iterator[str]:
    """Yield the lines of an ASCII STL file."""
    yield f"solid {name}"
    for a, b, c, d in quads:
        for triangle in ((a, b, c), (a, c, d)):
            yield f"facet normal {spell(normal(*triangle), 4)}"
            yield "outer loop"
            yield from (f"vertex {spell(corner)}" for corner in triangle)
            yield "endloop"
            yield "endfacet"
    yield f"endsolid {name}"


def obj(name: str, quads: Sequence[Quad]) -> Iterator[str]:
    """Yield the lines of an OBJ file."""
    vertices = list(dict.fromkeys(spell(corner) for quad in quads for corner in quad))
    yield f"o {name}"
    yield from (f"v {vertex}" for vertex in vertices)
    for quad in quads:
        yield "f " + " ".join(str(vertices.index(spell(corner)) + 1) for corner in quad)


def main() -> None:
    meshes = [(shape, stl) for shape in (hopper, paddle)]
    meshes += [
        (shape, obj)
        for shape in (chute, blade, bucket, hood, spoon, shell, deck, pebble)
    ]
    for shape, form in meshes:
        path = Path(__file__).parent / "scenes" / f"{shape.__name__}.{form.__name__}"
        path.write_text("".join(f"{line}\n" for line in form(shape.__name__, shape())))


if __name__ == "__main__":
    main()
