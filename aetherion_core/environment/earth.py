"""The Earth's figure and gravitation, in Earth-centred, Earth-fixed (ECEF) axes."""

import math

from aetherion_core.compiled import compiled, inlined
from aetherion_core.vectors import Mat3, Vec3, angle, dot, scale

RADIUS_M = 6378137.0
FLATTENING = 1.0 / 298.257223563
GM_M3_S2 = 3.986004418e14
J2 = 1.08262982e-3
ROTATION_RAD_S = 7.292115e-5

# The equator's radius, the flattening, the eccentricity's square, and 3/2 J2 times the radius's square.
type Figure = tuple[float, float, float, float]
WGS_84: Figure = (RADIUS_M, FLATTENING, FLATTENING * (2.0 - FLATTENING), 1.5 * J2 * RADIUS_M**2)
SPHERE: Figure = (6371007.1809, 0.0, 0.0, 0.0)  # of the same area, as in NASA's cases 4 and 5


@inlined
def _inverse_root(square: float) -> float:
    """The root and the division run side by side. All the loads wait for the altitude, so that counts."""
    return math.sqrt(square) * (1.0 / square)


@inlined
def gravitation(figure: Figure, position_m: Vec3) -> Vec3:
    """Mass attraction alone, with no centrifugal part."""
    (x, y, z), (_, _, _, bulge_m2) = position_m, figure
    inverse_square = 1.0 / dot(position_m, position_m)
    central = -GM_M3_S2 * inverse_square * _inverse_root(dot(position_m, position_m))
    oblate = bulge_m2 * inverse_square
    equatorial = central * (1.0 + oblate * (1.0 - 5.0 * z * z * inverse_square))
    return (equatorial * x, equatorial * y, (equatorial + 2.0 * central * oblate) * z)


@inlined
def _estimated_vertical(figure: Figure, position_m: Vec3) -> tuple[float, float, float]:
    """The k of a vertical (k x, k y, z), the inverse of its length, and how far its tangent plane is out.

    That distance from the Earth's centre is multiplied by the length.
    """
    (radius_m, flattening, eccentricity_squared, _), (x, y, z) = figure, position_m
    across, square = x * x + y * y, dot(position_m, position_m)
    per_metre = eccentricity_squared * radius_m * (1.0 / square) * (1.0 - flattening * z * z * (1.0 / square))
    k = 1.0 - per_metre * math.sqrt(square)
    polar = radius_m * radius_m * (1.0 - eccentricity_squared) * z * z
    plane = math.sqrt(radius_m * radius_m * across * (k * k) + polar)
    return k, _inverse_root(across * (k * k) + z * z), plane


@inlined
def up(figure: Figure, position_m: Vec3) -> Vec3:
    """The geodetic vertical, within 1e-7 rad near the surface."""
    (x, y, z), (k, inverse_length, _) = position_m, _estimated_vertical(figure, position_m)
    return scale(inverse_length, (k * x, k * y, z))


@inlined
def altitude(figure: Figure, position_m: Vec3) -> float:
    """Geodetic altitude, within 0.1 mm up to 1000 km.

    The height over the tangent plane is stationary in the vertical's direction, so an estimate of that
    direction needs no iteration.
    """
    (x, y, z), (k, inverse_length, plane) = position_m, _estimated_vertical(figure, position_m)
    return (k * (x * x + y * y) + z * z - plane) * inverse_length


@inlined
def curvature_radii(figure: Figure, sin_latitude: float) -> tuple[float, float]:
    """The ellipsoid's radii along the meridian (M) and across it (N)."""
    radius_m, _, eccentricity_squared, _ = figure
    shrink = 1.0 - eccentricity_squared * sin_latitude * sin_latitude
    across_m = radius_m / math.sqrt(shrink)
    return across_m * (1.0 - eccentricity_squared) / shrink, across_m


@inlined
def _ned_axes(sin_lat: float, cos_lat: float, sin_lon: float, cos_lon: float) -> Mat3:
    return (
        (-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat),
        (-sin_lon, cos_lon, 0.0),
        (-cos_lat * cos_lon, -cos_lat * sin_lon, -sin_lat),
    )


@inlined
def local_axes(figure: Figure, position_m: Vec3, altitude_m: float) -> Mat3:
    """North, east and down at a position, as rows."""
    (x, y, z), (radius_m, _, eccentricity_squared, _) = position_m, figure
    across_m, (_, inverse_length, plane) = math.sqrt(x * x + y * y), _estimated_vertical(figure, position_m)
    # (N + altitude) / N, for the radius N across the meridian. It hardly depends on the estimate.
    stretch = 1.0 + altitude_m * (plane * inverse_length * (1.0 / (radius_m * radius_m)))
    outward_m, northward_m = across_m * (stretch - eccentricity_squared), z * stretch
    length_m = math.sqrt(outward_m * outward_m + northward_m * northward_m)
    sin_lon, cos_lon = (y / across_m, x / across_m) if across_m > 0.0 else (0.0, 1.0)
    return _ned_axes(northward_m / length_m, outward_m / length_m, sin_lon, cos_lon)


@inlined
def axes_about(upward: Vec3) -> Mat3:
    """North, east and down where the vertical is known."""
    x, y, z = upward
    across = math.sqrt(x * x + y * y)
    sin_lon, cos_lon = (y / across, x / across) if across > 0.0 else (0.0, 1.0)
    return _ned_axes(z, across, sin_lon, cos_lon)


@inlined
def latitude_longitude(axes: Mat3) -> tuple[float, float]:
    return angle(-axes[2][2], axes[0][2]), angle(-axes[1][0], axes[1][1])


@compiled
def axes_at(latitude_rad: float, longitude_rad: float) -> Mat3:
    sin_lat, cos_lat = math.sin(latitude_rad), math.cos(latitude_rad)
    return _ned_axes(sin_lat, cos_lat, math.sin(longitude_rad), math.cos(longitude_rad))


@compiled
def place(figure: Figure, latitude_rad: float, longitude_rad: float, altitude_m: float) -> tuple[Vec3, Mat3]:
    """The position of geodetic coordinates, and the local axes there."""
    axes, (_, _, eccentricity_squared, _) = axes_at(latitude_rad, longitude_rad), figure
    sin_lat, cos_lat, sin_lon, cos_lon = -axes[2][2], axes[0][2], -axes[1][0], axes[1][1]
    radius_m = curvature_radii(figure, sin_lat)[1]
    across_m = (radius_m + altitude_m) * cos_lat
    z_m = (radius_m * (1.0 - eccentricity_squared) + altitude_m) * sin_lat
    return (across_m * cos_lon, across_m * sin_lon, z_m), axes


@inlined
def rates_in(axes: Mat3, rotation_rad_s: float) -> Vec3:
    """The Earth's rotation, along axes that are given in ECEF."""
    return scale(rotation_rad_s, (axes[0][2], axes[1][2], axes[2][2]))


@inlined
def geodetic_turn_rates(
    figure: Figure, axes: Mat3, altitude_m: float, velocity_ned_m_s: Vec3
) -> tuple[float, float]:
    """How fast the vertical tilts towards north and towards east. Both are finite at the poles."""
    meridian_m, across_m = curvature_radii(figure, -axes[2][2])
    return velocity_ned_m_s[0] / (meridian_m + altitude_m), velocity_ned_m_s[1] / (across_m + altitude_m)
