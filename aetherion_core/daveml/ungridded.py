"""Ungridded tables as graph nodes: linear on each simplex of the Delaunay triangulation.

Outside the data, a point moves to their bounding box and then towards their centre, up to the convex
hull. So the value stays continuous, and data on a grid hold their end values as a gridded table does.
"""

import math
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from aetherion_core.daveml.definitions import Argument, Table
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.errors import AetherionError


class _Mesh(NamedTuple):
    """Places in the graph's data. Coordinates are measured from the centre."""

    centre: list[float]
    facets: int
    facet_count: int
    tree: int
    tree_rows: int
    planes: int


def look_up(table: Table, arguments: tuple[Argument, ...], inputs: list[Node]) -> Node:
    graph, size = inputs[0].graph, len(inputs)
    if table not in graph.shared:
        graph.shared[table] = _triangulate(graph, table)
    mesh = graph.shared[table]

    asked = [x - middle for x, middle in zip(inputs, mesh.centre, strict=True)]
    boxed = [
        x.limited(column.min(), column.max()) - middle
        for x, column, middle in zip(inputs, table.coordinates, mesh.centre, strict=True)
    ]
    facet = graph.apply("farthest_facet", mesh.facets, mesh.facet_count, graph.apply("tuple", *boxed))
    reach = _linear(facet * size + mesh.facets, boxed).limited(1.0, math.inf)
    inside = [x / reach for x in boxed]
    simplex = graph.apply("simplex", mesh.tree, mesh.tree_rows, graph.apply("tuple", *inside))

    point = []
    for argument, x, held in zip(arguments, asked, inside, strict=True):
        below, above = x.apply("lt", held), x.apply("gt", held)
        coordinate = below.select(x, held) if argument.extrapolates_below else held
        point.append(above.select(x, coordinate) if argument.extrapolates_above else coordinate)
    plane = simplex * (size + 1) + mesh.planes
    return _linear(plane, point) + (plane + size).apply("take")


def _linear(at: Node, point: list[Node]) -> Node:
    return reduce(add, ((at + axis).apply("take") * x for axis, x in enumerate(point)))


def _triangulate(graph: Graph, table: Table) -> _Mesh:
    from scipy.spatial import ConvexHull, Delaunay, QhullError  # slow to import, and seldom needed

    centre = np.mean(table.coordinates, axis=1)
    points = table.points - centre
    try:
        triangulation, hull = Delaunay(points), ConvexHull(points).equations
    except QhullError:
        raise AetherionError(f"the points of table {table.name!r} are too flat to triangulate") from None
    if len(triangulation.coplanar):
        raise AetherionError(f"table {table.name!r} has points too close together to triangulate")
    facets = np.unique(hull[:, :-1] / -hull[:, -1:], axis=0)

    # Rows that give each barycentric coordinate from (point, 1); NaN for a simplex with no volume.
    matrices, origins = triangulation.transform[:, :-1], triangulation.transform[:, -1]
    leading = np.concatenate([matrices, -np.einsum("sij,sj->si", matrices, origins)[..., None]], axis=2)
    last = np.eye(len(centre) + 1)[-1] - leading.sum(axis=1)
    barycentric = np.concatenate([leading, last[:, None]], axis=1)
    planes = np.einsum("si,sij->sj", table.values[triangulation.simplices], barycentric)

    tree = _box_tree(points[triangulation.simplices], barycentric)
    graph.triangulations[graph.keep(tree)] = triangulation
    return _Mesh(
        centre.tolist(), graph.keep(facets), len(facets), graph.keep(tree), len(tree), graph.keep(planes)
    )


def _box_tree(corners: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
    """The rows that kernels.simplex searches."""
    margin = 1e-9 * np.ptp(corners, axis=(0, 1))
    boxes = np.hstack([corners.min(axis=1) - margin, corners.max(axis=1) + margin])
    size, middles = corners.shape[2], corners.mean(axis=1) / margin
    blocks: list[np.ndarray] = []

    def grow(members: np.ndarray, first_row: int) -> int:
        branch = np.zeros((1, 2 * size + 2 + (size + 1) ** 2))
        blocks.append(branch)
        if len(members) <= 8:
            end = first_row + 1 + len(members)
            coefficients = barycentric[members].reshape(len(members), -1)
            following = np.arange(first_row + 2, end + 1)
            blocks.append(np.column_stack([boxes[members], following, members, coefficients]))
        else:
            widest = np.argmax(np.ptp(middles[members], axis=0))
            lower, upper = np.array_split(members[np.argsort(middles[members, widest], kind="stable")], 2)
            end = grow(upper, grow(lower, first_row + 1))
        box = [*boxes[members, :size].min(axis=0), *boxes[members, size:].max(axis=0)]
        branch[0, : 2 * size + 2] = [*box, end, -1]
        return end

    grow(np.flatnonzero(np.isfinite(barycentric).all(axis=(1, 2))), 0)
    return np.vstack(blocks)
