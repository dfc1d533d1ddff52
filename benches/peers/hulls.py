#!/usr/bin/env python3
"""Score the final state of a "hulls" run, as score.py does for spheres.

The CSV has the columns x,y,z,radius,vx,vy,vz,qw,qx,qy,qz. Overlaps are found from the poses by the
separating axis theorem, so no solver's own geometry is trusted. They are fractions of the mean radius.

    hulls.py final.csv WIDTH
"""

import json
import sys

import numpy as np
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation
from score import COLUMNS, Array, score_with

POSE_COLUMNS = ("qw", "qx", "qy", "qz")
AXES = (1.0, 0.85, 0.75)
DISTANCES = (1.0, 0.9, 1.05, 0.95, 0.85)


def rock() -> Array:
    """Return the vertices of granum-bench's rock about its centre of mass, for a radius of 1."""
    golden = (1 + 5**0.5) / 2
    corners = [(0, y, z) for z in (-golden, golden) for y in (-1, 1)]
    points = np.concatenate([np.roll(corners, turn, axis=1) for turn in range(3)])
    points = points * AXES * np.resize(DISTANCES, 12)[:, None]
    tetrahedra = points[ConvexHull(points).simplices]
    volumes = np.abs(np.linalg.det(tetrahedra)) / 6
    centre = np.average(tetrahedra.sum(axis=1) / 4, axis=0, weights=volumes)
    vertices: Array = (points - centre) / (volumes.sum() * 3 / (4 * np.pi)) ** (1 / 3)
    return vertices


def least_depths(first: Array, second: Array, axes: Array) -> Array:
    """Return for each pair of hulls their least overlap along its axes."""
    axes = axes / np.linalg.norm(axes, axis=2, keepdims=True)
    a, b = (axes @ hull.transpose(0, 2, 1) for hull in (first, second))
    depths: Array = np.minimum(a.max(2) - b.min(2), b.max(2) - a.min(2)).min(1)
    return depths


def hull_overlaps(centre: Array, arms: Array) -> Array:
    """Return the depth of every overlapping pair of rocks, whose vertices have these arms."""
    faces = ConvexHull(rock()).simplices
    ends = np.unique(np.sort(faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)), axis=0)
    edges = arms[:, ends[:, 1]] - arms[:, ends[:, 0]]
    a, b, c = (arms[:, corner] for corner in faces.T)
    normals = np.cross(b - a, c - a)
    reach = np.linalg.norm(arms, axis=2).max()
    pairs = KDTree(centre).query_pairs(2 * reach, output_type="ndarray")
    found = []
    for i, j in (part.T for part in np.array_split(pairs, len(pairs) // 1000 + 1)):
        first, second = arms[i] + (centre[i] - centre[j])[:, None], arms[j]
        of_faces = least_depths(first, second, np.hstack([normals[i], normals[j]]))
        near = of_faces > 0
        crossed = np.cross(edges[i[near], :, None], edges[j[near], None])
        crossed = crossed.reshape(-1, len(ends) ** 2, 3)
        of_edges = least_depths(first[near], second[near], crossed)
        found.append(np.minimum(of_faces[near], of_edges))
    depths: Array = np.concatenate(found)
    return depths[depths > 0]


def main() -> None:
    table = np.genfromtxt(sys.argv[1], delimiter=",", names=True, ndmin=1)
    state = np.column_stack([table[name] for name in COLUMNS])
    turns = np.column_stack([table[name] for name in POSE_COLUMNS])
    matrices = Rotation.from_quat(np.roll(turns, -1, axis=1)).as_matrix()
    centre, width = state[:, :3], float(sys.argv[2])
    arms = state[:, 3, None, None] * (rock() @ matrices.transpose(0, 2, 1))
    low, high = centre + arms.min(1), centre + arms.max(1)
    in_walls = np.hstack([-low, high[:, :2] - width])
    depth = np.concatenate([hull_overlaps(centre, arms), in_walls[in_walls > 0]])
    print(json.dumps(score_with(state, (width, width), depth)))


if __name__ == "__main__":
    main()
