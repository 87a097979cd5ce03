"""`python -m tests.release` writes the signature of today's seeded results."""

import json
from pathlib import Path

from tests.release.results import CALLS, fingerprint

signature = {name: fingerprint(call()) for name, call in CALLS.items()}
file = Path(__file__).with_name("signature.json")
file.write_text(json.dumps(signature, indent=1) + "\n", "utf-8")
