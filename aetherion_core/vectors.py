"""Three-vectors and 3x3 matrices as tuples, which compile to registers."""

import math

import numpy as np

from aetherion_core.compiled import Buffer, inlined

type Vec3 = tuple[float, float, float]
type Mat3 = tuple[Vec3, Vec3, Vec3]  # rows

ZERO: Vec3 = (0.0, 0.0, 0.0)
_ARCTANGENT = np.array([(-1.0) ** n / (2 * n + 1) for n in range(12)])
_SMALL_TANGENT = 0.24  # up to here, that series is exact to rounding


@inlined
def load(buffer: Buffer, at: int) -> Vec3:
    return (buffer[at], buffer[at + 1], buffer[at + 2])


@inlined
def load_matrix(buffer: Buffer, at: int) -> Mat3:
    return (load(buffer, at), load(buffer, at + 3), load(buffer, at + 6))


@inlined
def store(buffer: Buffer, at: int, a: Vec3) -> None:
    buffer[at], buffer[at + 1], buffer[at + 2] = a


@inlined
def add(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


@inlined
def subtract(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


@inlined
def scale(factor: float, a: Vec3) -> Vec3:
    return (factor * a[0], factor * a[1], factor * a[2])


@inlined
def elementwise(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2])


@inlined
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vec3, b: Vec3) -> Vec3:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@inlined
def norm(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@inlined
def times(m: Mat3, a: Vec3) -> Vec3:
    return (dot(m[0], a), dot(m[1], a), dot(m[2], a))


@inlined
def transpose_times(m: Mat3, a: Vec3) -> Vec3:
    return add(add(scale(a[0], m[0]), scale(a[1], m[1])), scale(a[2], m[2]))


@inlined
def transpose(m: Mat3) -> Mat3:
    return ((m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2]))


@inlined
def product(a: Mat3, b: Mat3) -> Mat3:
    return (transpose_times(b, a[0]), transpose_times(b, a[1]), transpose_times(b, a[2]))


@inlined
def matrix_sum(a: Mat3, b: Mat3) -> Mat3:
    return (add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2]))


@inlined
def matrix_scale(factor: float, m: Mat3) -> Mat3:
    return (scale(factor, m[0]), scale(factor, m[1]), scale(factor, m[2]))


@inlined
def solve(m: Mat3, b: Vec3) -> Vec3:
    """The x of m x = b, by Cramer's rule."""
    cofactors = (cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))
    return transpose_times(matrix_scale(1.0 / dot(m[0], cofactors[0]), cofactors), b)


@inlined
def series(terms: Buffer, count: int, x: float) -> float:
    """The sum of terms[n] x^n, for a count that four divides. Four chains of it run side by side."""
    square = x * x
    a, b, c, d = terms[count - 4], terms[count - 3], terms[count - 2], terms[count - 1]
    for n in range(count - 8, -1, -4):
        a, b = a * (square * square) + terms[n], b * (square * square) + terms[n + 1]
        c, d = c * (square * square) + terms[n + 2], d * (square * square) + terms[n + 3]
    return (a + b * x) + (c + d * x) * square


@inlined
def angle(y: float, x: float) -> float:
    """atan2. Most angles in flight are small, and need no call. Zeros of either sign give zero."""
    if abs(y) < _SMALL_TANGENT * x:
        tangent = y / x
        return tangent * series(_ARCTANGENT, len(_ARCTANGENT), tangent * tangent) + 0.0
    if x == 0.0:
        return math.copysign(0.5 * math.pi, y) if y != 0.0 else 0.0
    return math.atan(y / x) + (0.0 if x > 0.0 else math.pi if y >= 0.0 else -math.pi)


@inlined
def clamp(value: float, lowest: float, highest: float) -> float:
    """`value`, or the nearer of `lowest` and `highest` if it is not between them."""
    return min(max(value, lowest), highest)
