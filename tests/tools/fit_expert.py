"""`make fit`: fits `expert` for each game with the tuner, and writes its `fitted.toml`.

It starts from the declared defaults, so the same code gives the same file. Each round plays
against the two before, which is how it learns to stop the moons that it has learnt to shoot.
"""

import sys
import tomllib
from pathlib import Path

import sim
import sim.players.expert
from sim.games.presets import TRICK_GAMES, read_rules
from sim.kit import named

FITTED = Path(sim.players.expert.__file__).with_name("fitted.toml")
# The first spread, the generations, and the deals for each candidate.
ROUNDS = [(0.10, 50, 1200), (0.07, 50, 1600), (0.05, 50, 2400), (0.03, 40, 3200)]


def _matters(name, rules):
    if name.startswith("pass_") or name == "moon_pass":
        return rules.has_pass
    if name.startswith(("moon_", "stop_")):
        return rules.moon != "none"
    return rules.trump != "none" or not ("trump" in name or "ruff" in name)


def fit(game):
    rules, expert = read_rules(game), named("expert")
    defaults = {name: param.default for name, param in expert.params.items() if name != "mistakes"}
    names = [name for name in defaults if _matters(name, rules)]
    player = earlier = expert.with_params(**defaults)
    for seed, (step, generations, deals) in enumerate(ROUNDS):
        field = [player, earlier.with_params(mistakes=0.05), "careful"]
        field += ["random"] if game == "fekete-macska" else []
        budget = {"step": step, "generations": generations, "deals": deals, "population": 40}
        budget["relative"] = rules.moon == "flip"  # Else stopping a moon there earns nothing.
        tuning = sim.tune(game, player, field, params=names, seed=seed, confirm=40_000, **budget)
        print(f"{game}, round {seed + 1}: {tuning.confirmation.advantage:+.3f}", flush=True)
        earlier, player = player, tuning.strategy
    return tuning.params["tuned"].to_dict()


if __name__ == "__main__":
    for game in sys.argv[1:] or TRICK_GAMES:
        values = fit(game)
        fitted = tomllib.loads(FITTED.read_text("utf-8")) | {game: values}
        lines = ["# Written by `make fit`. A parameter that a game lacks keeps its default."]
        for name in filter(fitted.__contains__, TRICK_GAMES):
            lines += ["", f"[{name}]", *(f"{key} = {n}" for key, n in fitted[name].items())]
        FITTED.write_text("\n".join(lines) + "\n", "utf-8")
