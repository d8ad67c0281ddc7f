"""An invented 15 m glider. Its air brake and its water ballast are inputs."""

from pathlib import Path

from aetherion_core.daveml import Deck
from fmus import aircraft

aero, inertia = (Deck(Path(__file__).with_name(name)) for name in ("aero.dml", "inertia.dml"))
fulmar = aircraft("Fulmar", aero, None, inertia, {"elevatorDeflection": "deL,deR"}, inputs=["brake", "water"])
fulmar["vt0_fps"] = 97.0
