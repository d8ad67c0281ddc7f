"""The coefficients of three-stage Radau IIA, as they act on a value with a lane for each stage.

Hairer and Wanner, Solving Ordinary Differential Equations II, sections IV.5 and IV.8. A register has four
lanes, and the last repeats the third.
"""

import math

import numpy as np

from aetherion_core.compiled import Lanes, inlined, lanes
from aetherion_core.vectors import Vec3

_ROOT_6 = math.sqrt(6.0)
NODES = ((4.0 - _ROOT_6) / 10.0, (4.0 + _ROOT_6) / 10.0, 1.0, 1.0)
TABLEAU = (
    ((88.0 - 7.0 * _ROOT_6) / 360.0, (296.0 - 169.0 * _ROOT_6) / 1800.0, (-2.0 + 3.0 * _ROOT_6) / 225.0),
    ((296.0 + 169.0 * _ROOT_6) / 1800.0, (88.0 + 7.0 * _ROOT_6) / 360.0, (-2.0 - 3.0 * _ROOT_6) / 225.0),
    ((16.0 - _ROOT_6) / 36.0, (16.0 + _ROOT_6) / 36.0, 1.0 / 9.0),
)
# The embedded third-order estimate (IV.8.18), less its factor of the real eigenvalue.
ERROR_WEIGHTS = ((-13.0 - 7.0 * _ROOT_6) / 3.0, (-13.0 + 7.0 * _ROOT_6) / 3.0, -1.0 / 3.0)
_BY_LANE = [0, 1, 2, 2]

# The tableau has a real eigenvalue and a complex pair. By Gauss's trick, a complex product is three real
# ones: of the real parts, of the imaginary parts, and of their sums. So both products fit one register.
_TO_FACTORS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])
_FROM_PRODUCTS = np.array([[1, 0, 0, 0], [0, 1, -1, 0], [0, -1, -1, 1]])


def _columns(matrix: np.ndarray) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.T.tolist()))


def _eigensystem() -> tuple[float, complex, np.ndarray, np.ndarray]:
    """The real and the complex eigenvalue, the real basis that splits the tableau so, and its inverse.

    They only steer Newton's iteration. Rounding them makes builds agree, whichever LAPACK is installed.
    """
    values, vectors = np.linalg.eig(TABLEAU)
    _, real, pair = np.argsort(values.imag)
    vectors = vectors / vectors[2]
    basis = np.column_stack([vectors[:, real].real, vectors[:, pair].real, -vectors[:, pair].imag])
    right, left = (matrix.round(12) + 0.0 for matrix in (basis, np.linalg.inv(basis)))
    values = values.round(12)
    return float(values[real].real), complex(values[pair]), right, left


REAL_VALUE, PAIR_VALUE, _RIGHT, _LEFT = _eigensystem()
_QUADRATURE = _columns(np.array(TABLEAU)[_BY_LANE])
_SPLIT, _JOIN = _columns(_TO_FACTORS @ _LEFT), _columns((_RIGHT @ _FROM_PRODUCTS)[_BY_LANE])


@inlined
def quadrature(slopes: Lanes, step_s: float) -> Lanes:
    """The integral up to each stage."""
    first, second, third = _QUADRATURE
    return (
        step_s * lanes(first) * slopes[0]
        + step_s * lanes(second) * slopes[1]
        + step_s * lanes(third) * slopes[2]
    )


@inlined
def split(stages: Lanes) -> Lanes:
    """Into the eigenbasis, ready to be multiplied lane by lane."""
    return lanes(_SPLIT[0]) * stages[0] + lanes(_SPLIT[1]) * stages[1] + lanes(_SPLIT[2]) * stages[2]


@inlined
def factors(real: float, pair: complex) -> Lanes:
    """What to multiply that by, for one factor on the real eigenvalue's part and one on the pair's."""
    return lanes((real, pair.real, pair.imag, pair.real + pair.imag))


@inlined
def joined(products: Lanes) -> Lanes:
    """From such products back to the stages."""
    return (lanes(_JOIN[0]) * products[0] + lanes(_JOIN[1]) * products[1]) + (
        lanes(_JOIN[2]) * products[2] + lanes(_JOIN[3]) * products[3]
    )


@inlined
def stage_weights(fraction: float) -> Vec3:
    """Of the stages' increments, in the collocation polynomial at that fraction of the step."""
    a, b, x = NODES[0], NODES[1], fraction
    return (
        x * (x - b) * (x - 1.0) / (a * (a - b) * (a - 1.0)),
        x * (x - a) * (x - 1.0) / (b * (b - a) * (b - 1.0)),
        x * (x - a) * (x - b) / ((1.0 - a) * (1.0 - b)),
    )
