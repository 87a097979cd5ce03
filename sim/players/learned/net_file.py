"""A net as an `.npz` file: plain arrays and a header in JSON. Nothing in it is ever run."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np

from sim.common.errors import SimError, shown
from sim.common.files import read_path, reason_of
from sim.compiler.matrices.byte_layers import MOST_UNITS, STEP, WIDE_STEP
from sim.engine.cards import QS
from sim.engine.tricks.scoring import Game, game_of
from sim.games.presets import read_trick_rules
from sim.players.learned.features import padded, plain_candidate, plain_context, sizes_of
from sim.players.learned.net import MOST_BIAS, MOST_SHIFT, Layer, Layers, Net
from sim.players.learned.observation import Observation
from sim.version import __version__

KIND, FORMAT = "queensim net", 2
LARGEST_FILE = 1_000_000  # Bytes, packed or unpacked. The largest net has a quarter of that.
_TYPES = Layer("int8", "int32", "int32", "float32")  # type: ignore[arg-type]


def packed(net: Net) -> bytes:
    """The content of the net's file."""
    header = {"kind": KIND, "format": FORMAT, "game": net.rules.game, "rules": net.rules.options()}
    header |= {"house": net.house, "whole_pass": net.whole_pass, "training": net.training}
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    for name, layer in net.layers._asdict().items():
        arrays |= {f"{name}_{part}": array for part, array in layer._asdict().items()}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)  # type: ignore[arg-type]
    return content.getvalue()


def _arrays(path: Path) -> dict[str, np.ndarray]:
    too_large = SimError(f"{path} holds over 1 MB, which no net of `queensim train` does.")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise too_large
        if not path.is_file():
            raise SimError(f"The net {path} cannot be read: it is not a file.")
        content = io.BytesIO(path.read_bytes())
    except OSError as error:
        raise SimError(f"The net {path} cannot be read: {reason_of(error)}.") from None
    try:
        if sum(each.file_size for each in zipfile.ZipFile(content).infolist()) <= LARGEST_FILE:
            with np.lib.npyio.NpzFile(content, allow_pickle=False) as file:
                return {name: np.asarray(file[name]) for name in file}
    except Exception as error:  # Damage shows as an error of zip, of zlib or of NumPy.
        raise SimError(
            f"{path} is damaged, or not a net of `queensim train`: {reason_of(error)[:200]}."
        ) from None
    raise too_large


def _header(arrays: dict[str, np.ndarray], path: Path) -> dict[str, object]:
    try:
        header = json.loads(arrays["header"].tobytes())
    except (KeyError, ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("kind") != KIND:
        raise SimError(f"{path} is not a net of `queensim train`: it lacks the header of one.")
    return header


def is_net_file(path: Path) -> bool:
    """Whether `queensim train` wrote it, in whatever version of the format."""
    try:
        _header(_arrays(path), path)
    except SimError:
        return False
    return True


def _check_format(header: dict[str, object], path: Path) -> None:
    if (found := header.get("format")) not in range(1, FORMAT + 1):
        newer = isinstance(found, int) and found > FORMAT
        raise SimError(
            f"{path} has format version {shown(found)}, and queensim {__version__} reads those "
            f"up to {FORMAT}. {'Upgrade queensim to use it' if newer else 'Train it again'}."
        )


def _layer(arrays: dict[str, np.ndarray], name: str, inputs: int) -> Layer:
    """The compiled net trusts these shapes and ranges."""
    units = np.size(arrays.get(f"{name}_biases", ()))
    step = STEP if name == "mixed" else WIDE_STEP
    if units not in ([1] if name == "worth" else range(step, MOST_UNITS + 1, step)):
        raise SimError(f"its {name} layer cannot have {units} units.")
    parts = []
    for part, kind in _TYPES._asdict().items():
        array = arrays.get(f"{name}_{part}")
        shape = (inputs, units) if part == "weights" else (units,)
        if array is None or array.shape != shape or array.dtype.name != kind:
            raise SimError(f"{name}_{part} must be an array of {kind} with the shape {shape}.")
        parts.append(array.astype(kind))
    layer = Layer(*parts)
    ranges = {"biases": (-MOST_BIAS, MOST_BIAS), "shifts": (0, MOST_SHIFT), "scales": (1e-9, 1e9)}
    for part, (low, high) in ranges.items():
        if not low <= getattr(layer, part).min() <= getattr(layer, part).max() <= high:
            raise SimError(f"{name}_{part} must lie from {low:g} to {high:g}.")
    return layer


def _widened(layer: Layer, known: int, inputs: int) -> Layer:
    """With no weight for the inputs after the `known` ones."""
    return layer._replace(weights=np.pad(layer.weights[:known], [(0, inputs - known), (0, 0)]))


def _plain_sizes(game: Game) -> tuple[int, int]:
    """Format 1 has weights for only these features, and then for zeros up to a whole step."""
    seen = Observation()
    return len([*plain_context(game, seen)]), len([*plain_candidate(game, seen, QS)])


def _from_format_1(net: Net) -> Net:
    game, (summary, joint, mixed, worth) = game_of(net.rules), net.layers
    (context, candidate), (old_context, old_candidate) = sizes_of(game), _plain_sizes(game)
    joint = _widened(joint, len(summary.biases) + old_candidate, len(summary.biases) + candidate)
    layers = Layers(_widened(summary, old_context, context), joint, mixed, worth)
    migrated = dataclasses.replace(net, layers=layers)
    vars(migrated)["digest"] = net.digest  # Stored runs know it by that.
    return migrated


def read_net(given: object) -> Net:
    path = read_path(given, "A net's file")
    arrays = _arrays(path)
    header = _header(arrays, path)
    _check_format(header, path)
    old = header["format"] == 1
    try:
        rules = read_trick_rules(header.get("game"), header.get("rules", ()), purpose="A net")
        game = game_of(rules)
        context, candidate = map(padded, _plain_sizes(game)) if old else sizes_of(game)
        summary = _layer(arrays, "summary", context)
        joint = _layer(arrays, "joint", len(summary.biases) + candidate)
        mixed = _layer(arrays, "mixed", len(joint.biases))
        layers = Layers(summary, joint, mixed, _layer(arrays, "worth", len(mixed.biases)))
    except SimError as error:
        raise SimError(f"{path} is damaged: {error}") from None
    training = header.get("training")
    house, whole_pass = (header.get(name) is True for name in ("house", "whole_pass"))
    net = Net(rules, layers, training if isinstance(training, dict) else {}, house, whole_pass)
    return _from_format_1(net) if old else net
