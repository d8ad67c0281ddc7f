"""Our flight control law for the F-16. It uses only the public API, so a copy is a start for your own.

Altitude asks for a rate of climb, and that for a load factor. The track asks for a course, that for a bank,
and that for a roll rate. The rudder keeps the sideslip at zero, and the throttle holds the speed.
"""

import math

from aetherion_core.components.flight_control_gains import ALTITUDES_FT, ENGINE, LATERAL, PITCH, SPEEDS_KT
from aetherion_core.modelling import Component, Input, Output, Parameter, State, Table, clamp

FOOT_M, GRAVITY_M_S2 = 0.3048, 9.80665
PITCH_GAINS, LATERAL_GAINS, ENGINE_GAINS = (
    Table(SPEEDS_KT, ALTITUDES_FT, g) for g in (PITCH, LATERAL, ENGINE)
)

# The outer loops are kinematic, so one set of gains serves every flight. Each is in 1/s unless it says not.
ALTITUDE_GAIN, CLIMB_GAIN, CLIMB_INTEGRAL_PER_S2 = 0.14, 0.5, 0.03
TRACK_GAIN, COURSE_GAIN, COURSE_INTEGRAL_PER_S2, BANK_GAIN = 0.06, 0.2, 0.008, 1.0
ROLL_INTEGRAL, SLIP_GAIN, SLIP_INTEGRAL_PER_S2 = 0.7, 1.0, 0.4
SPEED_GAIN, SPEED_INTEGRAL_PER_S2, EXCHANGE_GAIN = 0.26, 0.0125, 0.12

SLOWEST_KT, FASTEST_KT, BEST_CLIMB_KT, SPEED_SLACK_KT = 150.0, 750.0, 250.0, 10.0
STEEPEST_SINE, FASTEST_CLIMB_M_S, MOST_HEAVE_M_S2 = 0.35, 60.0, 4.0
LEAST_G, LEAST_ALPHA_DEG, FASTEST_G_PER_S = 0.2, -8.0, 1.0
FASTEST_ROLL_DEG_S, ROLL_ONSET_DEG_S2 = 15.0, 45.0
TRAVEL_DEG = (25.0, 21.5, 30.0)


class FlightControl(Component):
    """Holds altitude, equivalent airspeed, and course or track, within limits on g and angle of attack."""

    period_s = Parameter(
        "s",
        0.01,
        "Sample period of the law. Its gains are for 0.01 s or less",
        name="control.period_s",
        minimum=1e-5,
        maximum=1.0,
    )
    most_g = Parameter(
        "", 2.3, "The most load factor that it asks for", name="control.max_g", minimum=1.2, maximum=9.0
    )
    most_alpha_deg = Parameter(
        "deg",
        20.0,
        "The most angle of attack that it asks for",
        name="control.max_alpha_deg",
        minimum=15.0,
        maximum=30.0,
    )
    most_bank_deg = Parameter(
        "deg",
        60.0,
        "The steepest bank that it asks for",
        name="control.max_bank_deg",
        minimum=5.0,
        maximum=80.0,
    )

    # These defaults only mean "untouched", so they are numbers that nobody would type.
    altitude_command_ft = Input(
        "ft",
        10013.37,
        "Altitude to hold. Untouched, it is the initial flight's",
        name="cmd.altCmd_ft",
        follows="law.held_altitude_ft",
        ignores_default=True,
    )
    speed_command_kt = Input(
        "kt",
        288.0137,
        "Equivalent airspeed to hold. Untouched, it is the initial flight's",
        name="cmd.keasCmd_kt",
        minimum=0.0,
        follows="law.held_speed_kt",
        ignores_default=True,
    )
    course_command_deg = Input(
        "deg",
        45.01372,
        "Course to hold. Untouched, it is the initial flight's",
        name="cmd.baseChiCmd_deg",
        minimum=-360.0,
        maximum=360.0,
        follows="law.held_course_deg",
        ignores_default=True,
    )
    offset_ft = Input("ft", 0.0, "How far the aircraft is to the right of its track", name="cmd.latOffset_ft")

    altitude_m = Input("m", source="out.alt_m")
    north_m_s = Input("m/s", source="out.v_north_m_s")
    east_m_s = Input("m/s", source="out.v_east_m_s")
    down_m_s = Input("m/s", source="out.v_down_m_s")
    speed_m_s = Input("m/s", source="out.vt_m_s")
    speed_kt = Input("kt", source="out.keas_kt")
    alpha_deg = Input("deg", source="out.alpha_deg")
    beta_deg = Input("deg", source="out.beta_deg")
    roll_rad = Input("rad", source="out.roll_rad")
    pitch_rad = Input("rad", source="out.pitch_rad")
    p_rad_s = Input("rad/s", source="out.p_rad_s")
    q_rad_s = Input("rad/s", source="out.q_rad_s")
    r_rad_s = Input("rad/s", source="out.r_rad_s")
    load_g = Input("", source="out.nz_g")
    trim_elevator_deg = Input("deg", source="trim.el_deg")
    trim_aileron_deg = Input("deg", source="trim.ail_deg")
    trim_rudder_deg = Input("deg", source="trim.rdr_deg")
    trim_throttle_pct = Input("%", source="trim.pwr_pct")

    held_altitude_ft = State("ft", stored_as="hold.altCmd_ft")
    held_speed_kt = State("kt", stored_as="hold.keasCmd_kt")
    held_course_deg = State("deg")
    load_command_g = State("")  # these two move at limited rates, from where the flight starts
    roll_command_deg_s = State("deg/s")
    heave_integral_m_s2 = State("m/s2")
    turn_integral_deg_s = State("deg/s")
    elevator_integral_deg = State("deg")
    aileron_integral_deg = State("deg")
    rudder_integral_deg = State("deg")
    thrust_integral_kt_s = State("kt/s", nominal=100.0)

    elevator_deg = Output("deg", "Elevator, positive nose down", name="ctrl.el_deg")
    aileron_deg = Output("deg", "Aileron, positive to roll left", name="ctrl.ail_deg")
    rudder_deg = Output("deg", "Rudder, positive to yaw left", name="ctrl.rdr_deg")
    throttle_pct = Output("%", "Throttle", name="ctrl.pwr_pct")

    def approach(self, distance: float, gain: float, braking: float) -> float:
        """The speed at which to close a distance: in proportion when near, and able to stop when far."""
        if abs(distance) <= braking / gain**2:
            return gain * distance
        return math.copysign(math.sqrt(2.0 * braking * abs(distance) - (braking / gain) ** 2), distance)

    def course_deg(self) -> float:
        return math.degrees(math.atan2(self.east_m_s, self.north_m_s))

    def climb_cost_kt_s(self) -> float:
        """The speed that each m/s of climb costs in a second."""
        return GRAVITY_M_S2 * self.speed_kt / max(self.speed_m_s, 10.0) ** 2

    def path_rates_deg_s(self) -> tuple[float, float]:
        """The roll rate about the flight path, and the yaw rate beyond that of a coordinated turn."""
        sine, cosine = math.sin(math.radians(self.alpha_deg)), math.cos(math.radians(self.alpha_deg))
        turn = GRAVITY_M_S2 / max(self.speed_m_s, 10.0) * math.sin(self.roll_rad) * math.cos(self.pitch_rad)
        roll, yaw = self.p_rad_s * cosine + self.r_rad_s * sine, self.r_rad_s * cosine - self.p_rad_s * sine
        return math.degrees(roll), math.degrees(yaw - turn)

    def thrust_feedback_kt_s(self) -> float:
        return -SPEED_GAIN * self.speed_kt - self.climb_cost_kt_s() * self.down_m_s

    def hold_speed(self, target_kt: float) -> tuple[float, float]:
        """Returns the acceleration that the throttle has left, up and down. Thrust counts from military."""
        dry_kt_s, wet_kt_s = ENGINE_GAINS(self.speed_kt, self.altitude_m / FOOT_M)
        wanted = self.thrust_integral_kt_s + self.thrust_feedback_kt_s()
        thrust = clamp(wanted, -50.0 * dry_kt_s, 50.0 * wet_kt_s)
        self.throttle_pct = clamp(50.0 + thrust / (wet_kt_s if thrust > 0.0 else dry_kt_s), 0.0, 100.0)
        error_kt = target_kt - self.speed_kt
        if error_kt * (wanted - thrust) <= 0.0:
            self.thrust_integral_kt_s += self.period_s * SPEED_INTEGRAL_PER_S2 * error_kt
        # A gust may push it past a stop and back. Taking all of that out would ratchet the speed away.
        slack_kt_s = 3.0 * SPEED_SLACK_KT * SPEED_GAIN
        self.thrust_integral_kt_s += clamp(wanted, thrust - slack_kt_s, thrust + slack_kt_s) - wanted
        return 50.0 * wet_kt_s - thrust, 50.0 * dry_kt_s + thrust

    def hold_altitude(self, above_least_kt: float, below_most_kt: float, spare: tuple[float, float]) -> float:
        """Returns a vertical acceleration. A climb or a descent is no steeper than the speed can bear."""
        error_m = self.altitude_command_ft * FOOT_M - self.altitude_m
        cost_kt_s = max(self.climb_cost_kt_s(), 1e-4)
        climb_m_s = (EXCHANGE_GAIN * above_least_kt + spare[0]) / cost_kt_s
        sink_m_s = (EXCHANGE_GAIN * below_most_kt + spare[1]) / cost_kt_s
        # To gain speed it only stops climbing. It gives up height only when it is nearly too slow to fly.
        holding_m_s = max(3.0 - 0.05 * abs(error_m), 0.0)
        surviving_m_s = EXCHANGE_GAIN * (self.speed_kt - SLOWEST_KT + 3.0 * SPEED_SLACK_KT) / cost_kt_s
        climb_m_s = max(climb_m_s, min(holding_m_s, surviving_m_s))
        sink_m_s = max(sink_m_s, 0.05 * self.speed_m_s)
        fastest_m_s = min(STEEPEST_SINE * self.speed_m_s, FASTEST_CLIMB_M_S)
        wanted_m_s = clamp(self.approach(error_m, ALTITUDE_GAIN, 0.5 * MOST_HEAVE_M_S2), -sink_m_s, climb_m_s)
        short_m_s = clamp(wanted_m_s, -fastest_m_s, fastest_m_s) + self.down_m_s
        # Only small errors count, or it would wind up in every manoeuvre.
        gained_m_s2 = self.period_s * CLIMB_INTEGRAL_PER_S2 * clamp(short_m_s, -0.5, 0.5)
        self.heave_integral_m_s2 = clamp(self.heave_integral_m_s2 + gained_m_s2, -0.5, 0.5)
        is_diving = self.down_m_s > 1.2 * fastest_m_s  # then it pulls all that it may
        return self.heave_integral_m_s2 + clamp(
            CLIMB_GAIN * short_m_s, -MOST_HEAVE_M_S2, math.inf if is_diving else MOST_HEAVE_M_S2
        )

    def hold_course(self, most_bank_deg: float) -> float:
        """Returns a bank angle in degrees."""
        over_ground_m_s = max(math.sqrt(self.north_m_s**2 + self.east_m_s**2), 10.0)
        closing_m_s = self.approach(self.offset_ft * FOOT_M, TRACK_GAIN, 2.0)
        cut_deg = clamp(math.degrees(closing_m_s / over_ground_m_s), -45.0, 45.0)
        error_deg = (self.course_command_deg - cut_deg - self.course_deg() + 180.0) % 360.0 - 180.0
        turn_rad_s = math.radians(COURSE_GAIN * error_deg + self.turn_integral_deg_s)
        bank_deg = math.degrees(math.atan(turn_rad_s * over_ground_m_s / GRAVITY_M_S2))
        if abs(bank_deg) < min(most_bank_deg, 5.0):
            self.turn_integral_deg_s += self.period_s * COURSE_INTEGRAL_PER_S2 * error_deg
        return clamp(bank_deg, -most_bank_deg, most_bank_deg)

    def load_for(self, heave_m_s2: float) -> float:
        """Past 70 deg of bank, a pull would not lift, so it eases off until the wings come round."""
        upright = math.cos(self.roll_rad)
        return (math.cos(self.pitch_rad) + heave_m_s2 / GRAVITY_M_S2) * upright / max(upright**2, 0.12)

    def pitch_feedback_deg(self) -> float:
        per_rate_s, per_alpha, per_g_deg, _, _ = PITCH_GAINS(self.speed_kt, self.altitude_m / FOOT_M)
        damping_deg = per_rate_s * math.degrees(self.q_rad_s)
        return damping_deg + per_alpha * self.alpha_deg - per_g_deg * self.load_command_g

    def load_at(self, alpha_deg: float) -> float:
        """What the wing would give there."""
        _, _, _, _, g_per_deg = PITCH_GAINS(self.speed_kt, self.altitude_m / FOOT_M)
        return self.load_g + g_per_deg * (alpha_deg - self.alpha_deg)

    def hold_load(self, wanted_g: float) -> None:
        """At a limit of angle of attack, the loop holds that instead."""
        _, _, _, integral_deg_s, _ = PITCH_GAINS(self.speed_kt, self.altitude_m / FOOT_M)
        change_g, most_g = (
            clamp(wanted_g, LEAST_G, self.most_g) - self.load_command_g,
            FASTEST_G_PER_S * self.period_s,
        )
        command_g = self.load_command_g + clamp(change_g, -most_g, most_g)
        self.load_command_g = clamp(
            command_g, self.load_at(LEAST_ALPHA_DEG), self.load_at(self.most_alpha_deg)
        )
        wanted_deg = self.elevator_integral_deg + self.pitch_feedback_deg()
        self.elevator_deg = clamp(wanted_deg, -TRAVEL_DEG[0], TRAVEL_DEG[0])
        error_g = self.load_command_g - self.load_g
        self.elevator_integral_deg += (
            self.elevator_deg - wanted_deg - self.period_s * integral_deg_s * error_g
        )

    def hold_bank(self, bank_deg: float) -> None:
        """Both surfaces serve both axes. `drag` is the share of a roll that the wing's own damping takes."""
        aileron_roll, aileron_yaw, rudder_roll, rudder_yaw, drag = LATERAL_GAINS(
            self.speed_kt, self.altitude_m / FOOT_M
        )
        wanted_deg_s = BANK_GAIN * (bank_deg - math.degrees(self.roll_rad))
        upset_deg = max(abs(math.degrees(self.roll_rad)) - 65.0, 0.0)
        fastest_deg_s = FASTEST_ROLL_DEG_S + BANK_GAIN * upset_deg
        change_deg_s = clamp(wanted_deg_s, -fastest_deg_s, fastest_deg_s) - self.roll_command_deg_s
        most_deg_s = ROLL_ONSET_DEG_S2 * self.period_s
        self.roll_command_deg_s += clamp(change_deg_s, -most_deg_s, most_deg_s)
        roll_deg_s, yaw_deg_s = self.path_rates_deg_s()
        roll, yaw = self.roll_command_deg_s - roll_deg_s, SLIP_GAIN * self.beta_deg - yaw_deg_s
        push = roll + drag * self.roll_command_deg_s
        aileron_deg = self.aileron_integral_deg + aileron_roll * push + aileron_yaw * yaw
        rudder_deg = self.rudder_integral_deg + rudder_roll * push + rudder_yaw * yaw
        self.aileron_deg = clamp(aileron_deg, -TRAVEL_DEG[1], TRAVEL_DEG[1])
        self.rudder_deg = clamp(rudder_deg, -TRAVEL_DEG[2], TRAVEL_DEG[2])
        if self.aileron_deg == aileron_deg and self.rudder_deg == rudder_deg:
            roll, yaw = ROLL_INTEGRAL * roll, SLIP_INTEGRAL_PER_S2 * self.beta_deg
            self.aileron_integral_deg += self.period_s * (aileron_roll * roll + aileron_yaw * yaw)
            self.rudder_integral_deg += self.period_s * (rudder_roll * roll + rudder_yaw * yaw)

    def start(self) -> None:
        """Set the integrators so that the first sample asks for the trim."""
        self.held_altitude_ft, self.held_speed_kt = self.altitude_m / FOOT_M, self.speed_kt
        self.held_course_deg = self.course_deg()
        self.elevator_deg, self.throttle_pct = self.trim_elevator_deg, self.trim_throttle_pct
        self.aileron_deg, self.rudder_deg = self.trim_aileron_deg, self.trim_rudder_deg
        self.load_command_g = self.load_g
        self.roll_command_deg_s = clamp(self.path_rates_deg_s()[0], -FASTEST_ROLL_DEG_S, FASTEST_ROLL_DEG_S)
        self.aileron_integral_deg, self.rudder_integral_deg = self.aileron_deg, self.rudder_deg
        self.elevator_integral_deg = self.elevator_deg - self.pitch_feedback_deg()
        dry_kt_s, wet_kt_s = ENGINE_GAINS(self.speed_kt, self.altitude_m / FOOT_M)
        thrust_kt_s = (self.throttle_pct - 50.0) * (wet_kt_s if self.throttle_pct > 50.0 else dry_kt_s)
        self.thrust_integral_kt_s = thrust_kt_s - self.thrust_feedback_kt_s()
        # Height, speed and the Earth's turning make a level flight's load a little other than 1 g.
        self.heave_integral_m_s2 = GRAVITY_M_S2 * clamp(self.load_g - self.load_for(0.0), -0.03, 0.03)

    def sample(self) -> None:
        target_kt = clamp(self.speed_command_kt, SLOWEST_KT, FASTEST_KT)
        spare_kt_s = self.hold_speed(target_kt)
        above_least_kt = self.speed_kt - (min(target_kt, BEST_CLIMB_KT) - SPEED_SLACK_KT)
        heave_m_s2 = self.hold_altitude(
            above_least_kt, target_kt + SPEED_SLACK_KT - self.speed_kt, spare_kt_s
        )
        self.hold_load(self.load_for(heave_m_s2))

        # A turn takes only the lift and the speed that the height can spare.
        lift_g = min(self.load_at(self.most_alpha_deg - 3.0), self.most_g - 0.1)
        lift_g /= 1.0 + max(heave_m_s2, 0.0) / GRAVITY_M_S2
        lifted_deg = math.degrees(math.acos(1.0 / max(lift_g, 1.02)))
        sustained_deg = max(15.0 + 2.0 * above_least_kt + 10.0 * spare_kt_s[0], 15.0)
        bank_deg = self.hold_course(min(self.most_bank_deg, lifted_deg, sustained_deg))
        self.hold_bank(bank_deg)
