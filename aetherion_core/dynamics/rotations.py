"""Attitude: quaternions (scalar first), matrices, ZYX Euler angles and Cayley coordinates."""

import math

from aetherion_core.compiled import Buffer, compiled, inlined
from aetherion_core.vectors import Mat3, Vec3, add, angle, cross, dot, product, scale, transpose

type Quaternion = tuple[float, float, float, float]


@inlined
def load_quaternion(buffer: Buffer, at: int) -> Quaternion:
    return (buffer[at], buffer[at + 1], buffer[at + 2], buffer[at + 3])


@inlined
def store_quaternion(buffer: Buffer, at: int, q: Quaternion) -> None:
    buffer[at], buffer[at + 1], buffer[at + 2], buffer[at + 3] = q


@inlined
def turned(q: Quaternion, turn: Vec3) -> Quaternion:
    """The attitude after a Cayley turn, which is 2 tan(angle / 2) along a body axis. Not normalised."""
    w, x, y, z = q
    a, b, c = scale(0.5, turn)
    return (
        w - x * a - y * b - z * c,
        x + w * a + y * c - z * b,
        y + w * b + z * a - x * c,
        z + w * c + x * b - y * a,
    )


@inlined
def turn_rate(turn: Vec3, rates_rad_s: Vec3) -> Vec3:
    """How Cayley coordinates change under body rates. Unlike the series for dexp's inverse, this is exact."""
    return add(
        add(rates_rad_s, scale(0.5, cross(turn, rates_rad_s))), scale(0.25 * dot(turn, rates_rad_s), turn)
    )


@inlined
def normalised(q: Quaternion) -> Quaternion:
    factor = 1.0 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return (factor * q[0], factor * q[1], factor * q[2], factor * q[3])


@inlined
def matrix(q: Quaternion) -> Mat3:
    """The rotation that a quaternion of any length stands for."""
    w, x, y, z = q
    s = 2.0 / ((w * w + x * x) + (y * y + z * z))
    return (
        (1.0 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)),
        (s * (x * y + w * z), 1.0 - s * (x * x + z * z), s * (y * z - w * x)),
        (s * (x * z - w * y), s * (y * z + w * x), 1.0 - s * (x * x + y * y)),
    )


@compiled
def quaternion(m: Mat3) -> Quaternion:
    """Shepperd's method: four multiples of the quaternion, of which the largest is well conditioned."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = m
    if xx + yy + zz > max(xx, yy, zz):
        return normalised((1.0 + xx + yy + zz, zy - yz, xz - zx, yx - xy))
    if xx >= max(yy, zz):
        return normalised((zy - yz, 1.0 + xx - yy - zz, xy + yx, xz + zx))
    if yy >= zz:
        return normalised((xz - zx, xy + yx, 1.0 - xx + yy - zz, yz + zy))
    return normalised((yx - xy, xz + zx, yz + zy, 1.0 - xx - yy + zz))


@inlined
def carried(vector: Vec3, origin: Vec3, target: Vec3) -> Vec3:
    """After the shortest rotation from one unit vector to another. It is finite even if they are opposite."""
    between = add(origin, target)
    share = 2.0 * dot(between, vector) / max(dot(between, between), 1e-300)
    return add(add(vector, scale(-share, between)), scale(2.0 * dot(origin, vector), target))


@inlined
def attitude_at(axes: Mat3, to_ned: Mat3) -> Quaternion:
    """From body axes to ECEF, at a place whose north, east and down are `axes`."""
    return quaternion(product(transpose(axes), to_ned))


@compiled
def from_euler(roll_rad: float, pitch_rad: float, yaw_rad: float) -> Mat3:
    """Body to north-east-down."""
    sr, cr = math.sin(roll_rad), math.cos(roll_rad)
    sp, cp = math.sin(pitch_rad), math.cos(pitch_rad)
    sy, cy = math.sin(yaw_rad), math.cos(yaw_rad)
    return (
        (cp * cy, sr * sp * cy - cr * sy, cr * sp * cy + sr * sy),
        (cp * sy, sr * sp * sy + cr * cy, cr * sp * sy - sr * cy),
        (-sp, sr * cp, cr * cp),
    )


@inlined
def to_euler(m: Mat3) -> Vec3:
    """Roll, pitch and yaw. Straight up or down, where they are one turn, yaw takes all of it."""
    level = math.sqrt(m[0][0] * m[0][0] + m[1][0] * m[1][0])
    pitch_rad = angle(-m[2][0], level)
    if level < 1e-10:
        return (0.0, pitch_rad, angle(-m[0][1], m[1][1]))
    return (angle(m[2][1], m[2][2]), pitch_rad, angle(m[1][0], m[0][0]))


@compiled
def euler_rates(roll_rad: float, pitch_rad: float, rates_rad_s: Vec3) -> Vec3:
    """Rates of roll, pitch and yaw, from body rates against the same frame."""
    p, q, r = rates_rad_s
    yaw_rate = (q * math.sin(roll_rad) + r * math.cos(roll_rad)) / math.cos(pitch_rad)
    return (p + yaw_rate * math.sin(pitch_rad), q * math.cos(roll_rad) - r * math.sin(roll_rad), yaw_rate)
