"""A recipe that trains in milliseconds: which of its first four numbers is a row's largest?

Run as a script it trains into a folder, for the tests that need a process of their own.
"""

import json
import os
import sys
from pathlib import Path

import torch
from torch import nn

from glimt.errors import GlimtError
from glimt.train import runs
from glimt.train.loop import Schedule
from glimt.train.recipe import Options, Recipe

PLACE = "toy_recipe:ToyRecipe"


def batches(stream):
    if notes := os.environ.get("TOY_NOTES"):
        Path(notes, f"worker-{os.getpid()}").write_text(f"{stream.shard}/{stream.shards}")
    if os.environ.get("TOY_BAD_DATA"):
        raise GlimtError("Row 3 is bad.")
    generator = torch.Generator().manual_seed(stream.seed)
    while True:
        rows = torch.randn(32, 8, generator=generator)
        yield rows, rows[:, :4].argmax(1)


class ToyRecipe(Recipe):
    name = "toy"
    sizes = ("small",)
    learning_rate = 0.02

    def __init__(self):
        layers = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 4))
        self.network = nn.ModuleDict({"layers": layers, "unused": nn.Linear(2, 2)})

    @classmethod
    def from_size(cls, size, options):
        return cls()

    @classmethod
    def from_checkpoint(cls, checkpoint, options):
        recipe = cls()
        recipe.network.load_state_dict(checkpoint.weights)
        return recipe

    @classmethod
    def from_release(cls, release, options):
        raise GlimtError(f"No toy release at {release}.")

    def config(self):
        return {"width": 32}

    def vocabulary(self):
        return ["a", "b", "c", "d"]

    def batches(self):
        return batches

    def loss(self, batch, progress):
        loss = nn.functional.cross_entropy(self.network.layers(batch[0]), batch[1])
        if notes := os.environ.get("TOY_NOTES"):
            total = sum(parameter.sum().item() for parameter in self.network.parameters())
            note = Path(notes, f"rank-{os.environ.get('RANK')}")
            note.write_text(json.dumps({"weights": total, "batch": batch[0].sum().item()}))
        return loss, {"loss": loss}

    def takes_muon(self, name, parameter):
        return parameter.dim() > 1

    def validate(self):
        rows = torch.randn(200, 8, generator=torch.Generator().manual_seed(1))
        right = self.network.layers(rows).argmax(1) == rows[:, :4].argmax(1)
        return {"exact": right.float().mean().item()}

    def samples(self):
        raise GlimtError("Toys have no pictures.")

    def export(self, folder, options):
        (folder / "card.txt").write_text(f"{options.training['steps']} steps")
        if not options.kv_cache:
            raise GlimtError("The export failed its check.")
        return {"difference": 0.0}


if __name__ == "__main__":
    runs.RECIPES["toy"] = PLACE
    runs.train("toy", Path(sys.argv[1]), Schedule(**json.loads(sys.argv[2])), Options())
