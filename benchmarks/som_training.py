"""Training maps, beside MiniSom, numbasom and xpysom.

Both sides present as many rows to a map of the same size. Quality is equal if our quantization
error is at most 2% above the peer's.
"""

import io
from contextlib import redirect_stdout
from functools import partial

import numpy as np
from minisom import MiniSom
from numbasom.core import SOM as NumbaSom
from xpysom import XPySom

from benchmarks.harness import Race, race, show
from mlsom_cli import SOM
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import DatasetSettings, SplitSettings
from mlsom_cli.config.som import SomSettings
from mlsom_cli.data.encoders.matrix import fit_encoding
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import train_maps
from mlsom_cli.engines.som.winners import map_errors

PAPER_RATES = {"flags": 0.04, "emotions": 0.05, "cal500": 0.04, "yeast": 0.05, "genbase": 0.04}
TOLERANCE = 1.02


def training_tables(name):
    """The encoded and scaled training rows of the ten default splits."""
    dataset = load_dataset(DatasetSettings(name), "labels")
    parts = (dataset.values[split.train] for split in make_splits(dataset, SplitSettings()))
    return [fit_encoding(dataset.features, rows, "minmax").apply(rows) for rows in parts]


def blobs(rows, features):
    random = np.random.default_rng(0)
    centres = random.random((30, features))
    return centres[random.integers(30, size=rows)] + random.normal(0, 0.1, (rows, features))


def each(train):
    return lambda tables, som: [train(table, som, run) for run, table in enumerate(tables)]


@each
def minisom(table, som, seed):
    peer = MiniSom(
        som.rows,
        som.columns,
        table.shape[1],
        sigma=som.radius,
        learning_rate=som.learning_rate,
        decay_function="linear_decay_to_zero",
        random_seed=seed,
    )
    # None of the radius schedules that MiniSom offers by name falls to zero, as ours does.
    peer._sigma_decay_function = lambda radius, step, steps: radius * (1 - step / steps)
    peer.random_weights_init(table)
    # The loop of `MiniSom.train`, in the order of our definition: every row once an epoch.
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(table)) for _ in range(som.epochs)])
    for step, row in enumerate(order):
        peer.update(table[row], peer.winner(table[row]), step, len(order))
    return peer.get_weights()


@each
def numbasom(table, som, seed):
    with redirect_stdout(io.StringIO()):
        return NumbaSom((som.rows, som.columns)).train(table, som.epochs * len(table))


@each
def xpysom(table, som, seed):
    peer = XPySom(som.rows, som.columns, table.shape[1], random_seed=seed, xp=np)
    peer.train(table, som.epochs)
    return peer.get_weights()


@each
def estimator(table, som, seed):
    return SOM(**vars(som), random_state=seed).fit(table).weights_


def stacked(tables, som):
    generators = [generator(0, run, "model") for run in range(len(tables))]
    return [trained.weights for trained in train_maps(tables, [som] * len(tables), generators)]


PEERS = {"MiniSom": minisom, "numbasom": numbasom, "xpysom": xpysom}


def quantization_error(tables, som, maps):
    grid = Grid(som.rows, som.columns)
    pairs = zip(maps, tables, strict=True)
    return np.mean([map_errors(grid, w.reshape(grid.size, -1), table)[0] for w, table in pairs])


def contest(work, peer, ours, tables, som, required, aim, rounds):
    peer_seconds, our_seconds, *maps = race(
        partial(PEERS[peer], tables, som), partial(ours, tables, som), rounds
    )
    theirs, mine = (quantization_error(tables, som, side) for side in maps)
    quality = f"quantization error {theirs:.3f} (peer), {mine:.3f} (ours)"
    equal = bool(mine <= TOLERANCE * theirs)
    return Race(work, peer, peer_seconds, our_seconds, required, aim, quality, equal)


def run():
    sets = {name: training_tables(name) for name in PAPER_RATES}
    for warm_up in (numbasom, estimator):  # compiling and importing are left out
        warm_up(sets["flags"][:1], SomSettings(epochs=1))
    for name, tables in sets.items():
        work, som = f"Ten trainings, {name}", SomSettings(learning_rate=PAPER_RATES[name])
        long = name in ("yeast", "genbase")  # a peer takes tens of seconds for these
        yield contest(work, "MiniSom", stacked, tables, som, 30, 45, rounds=1 if long else 2)
        yield contest(work, "numbasom", stacked, tables, som, 1.7, 2, rounds=2 if long else 5)
    for name, side in [("emotions", 5), ("yeast", 5), ("emotions", 20)]:
        work, som = f"One SOM.fit, {name}, {side}×{side}", SomSettings(side, side)
        yield contest(work, "MiniSom", estimator, sets[name][:1], som, 15, 20, rounds=2)
    batch = SomSettings(20, 20, epochs=10, training="batch")
    work = "Ten batch epochs, 100,000 × 100, 20×20"
    yield contest(work, "xpysom", estimator, [blobs(100_000, 100)], batch, 2, 3, rounds=2)


if __name__ == "__main__":
    show(run())
