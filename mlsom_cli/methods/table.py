"""The table of multi-label methods. A new method is one more entry, and its name in the config."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from mlsom_cli.common.seeds import generator
from mlsom_cli.common.wording import listed
from mlsom_cli.config.classifier import Rule
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.table import Form
from mlsom_cli.data.limits import MAX_CELLS
from mlsom_cli.engines.multilabel.baselines.bpmll import BpMll, fit_bpmll
from mlsom_cli.engines.multilabel.baselines.constant import Constant, fit_constant
from mlsom_cli.engines.multilabel.baselines.mlknn import MlKnn, fit_mlknn
from mlsom_cli.engines.multilabel.classifier import Classifier, TrainingRows
from mlsom_cli.engines.multilabel.decisions import check_count
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble, fit_ensemble
from mlsom_cli.engines.multilabel.growing import fit_growing
from mlsom_cli.engines.multilabel.voting import VotingMap, fit_voting, neighbor_choices
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import check_size, train_maps
from mlsom_cli.errors import InputError
from mlsom_cli.methods import costs
from mlsom_cli.methods.maps import EnsembleMaps, NoMap, SingleMap

CANNOT_TAKE = "takes no"  # begins the failure of a method that was not tried
SOM_MLL_THRESHOLD = 0.5
MAX_FIT_HOURS = 12  # by the estimate from the data's size


@dataclass(frozen=True)
class Fitting:
    """One model to fit."""

    training: TrainingRows
    setup: Setup
    run: int

    def generator(self, purpose: str = "model") -> np.random.Generator:
        return generator(self.setup.split.seed, self.run, purpose)


@dataclass(frozen=True)
class Method:
    name: str
    fit: Callable[[Sequence[Fitting]], Iterator[Classifier]]  # one for each fitting, in order
    seconds: Callable[[costs.Shape, Setup], float]
    stored_as: type | None = None  # None: scikit-learn's, which only a pickle could hold
    stacks: bool = False  # whether fitting several at once is quicker
    decides: bool = False  # whether its engine applies the `classifier` section itself
    own_rule: Rule | None = None  # None: it has a way of its own to pick labels
    keys: tuple[str, ...] = ()  # how the keys that it reads begin, beyond those that all read
    takes: Form = "dense"
    maps: NoMap = NoMap()  # noqa: RUF009
    is_one_map: bool = False  # whether it trains just the map that the `som` section describes
    gives_scores: bool = True
    gives_chances: bool = False  # whether its scores can be taken for probabilities as they are
    own_threshold: bool = False  # whether it reads `classifier.threshold` only under a named rule
    holds_rows: bool = False  # whether a saved model has the training rows in it
    library: str = ""  # a module that takes long to import, and is no part of a fit's time
    advice: str = ""  # what to do next, for whoever has trained it

    def check(self, setup: Setup) -> None:
        """Refuse, before any work, settings that cannot go together."""
        if "classifier.neighbors" in self.keys:
            grid = Grid(setup.som.rows, setup.som.columns, setup.som.topology)
            neighbor_choices(grid, setup.classifier)

    def refusal(self, dataset: Dataset) -> str:
        """Why it cannot take this data, if it cannot."""
        if self.takes != "dense":
            return ""
        if bags := [dataset.features[at] for at in dataset.bags]:
            kind = "text" if any(feature.kind == "text" for feature in bags) else "lists"
            return f"{CANNOT_TAKE} {kind} ({listed([feature.name for feature in bags], 3)})"
        if len(dataset.known) * len(dataset.features) > MAX_CELLS:
            return f"{CANNOT_TAKE} sparse columns (so many, at least)"
        return ""

    def check_size(self, setup: Setup, shape: costs.Shape) -> None:
        """Refuse a fit that the data cannot serve, or that would run for days."""
        check_count(setup.classifier, shape.labels)
        if self.is_one_map:
            check_size(setup.som, shape.rows, shape.features)
        elif (hours := self.seconds(shape, setup) / 3600) > MAX_FIT_HOURS:
            raise InputError(
                f"One fit of {self.name} on {shape.rows:,} rows would take some {hours:,.0f} "
                f"hours, and the limit is {MAX_FIT_HOURS}. Name other methods with --method, or "
                "use fewer rows."
            )

    def trains_on(self, setup: Setup) -> Hashable:
        """The settings that the costly part of a fit reads. Equal ones can share that part."""
        return setup.som if self.is_one_map else setup


def _ml_som(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    """Fittings that differ only in how they vote share one trained map."""
    keys = [(id(each.training), each.setup.som) for each in fittings]
    distinct = dict(zip(keys, fittings, strict=True))
    maps = train_maps(
        [each.training.features for each in distinct.values()],
        [each.setup.som for each in distinct.values()],
        [each.generator() for each in distinct.values()],
    )
    trained = dict(zip(distinct, maps, strict=True))
    for key, each in zip(keys, fittings, strict=True):
        yield fit_voting(trained[key], each.training, each.setup.classifier)


def _som_mll(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    return _ml_som([replace(each, setup=_as_som_mll(each.setup)) for each in fittings])


def _as_som_mll(setup: Setup) -> Setup:
    """The winner alone votes, on a hexagonal grid. A rule that is named still applies."""
    classifier = replace(setup.classifier, neighbors=0)
    if classifier.rule == "auto":
        classifier = replace(classifier, threshold=SOM_MLL_THRESHOLD)
    return replace(setup, som=replace(setup.som, topology="hexagonal"), classifier=classifier)


def _ensemble(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    for each in fittings:
        yield fit_ensemble(
            each.training, each.setup.ensemble, each.setup.classifier, each.generator()
        )


def _growing(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    for each in fittings:
        yield fit_growing(each.training, each.setup.som, each.setup.classifier, each.generator())


def _mlknn(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    for each in fittings:
        given = each.setup.baselines
        training = each.training
        groups = None if training.groups is None else training.groups[training.known]
        yield fit_mlknn(*training.labelled(), given.mlknn_neighbors, given.mlknn_smoothing, groups)


def _bpmll(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    def stackable(each: Fitting) -> Any:
        return each.training.known.sum(), each.training.features.shape[1], each.setup.baselines

    for (*_, settings), alike in groupby(fittings, stackable):
        stack = list(alike)
        features, labels = zip(*(each.training.labelled() for each in stack), strict=True)
        generators = [each.generator() for each in stack]
        yield from fit_bpmll(np.stack(features), np.stack(labels), settings, generators)


def _constant(fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    return (fit_constant(each.training.labels[each.training.known]) for each in fittings)


def _from_scikit_learn(source: Any, fittings: Sequence[Fitting]) -> Iterator[Classifier]:
    """`source` is a baseline's name, or an estimator."""
    from mlsom_cli.methods.scikit_learn import as_matrix, fit_baseline, fit_estimator
    from mlsom_cli.methods.tuned import TUNED, fit_tuned

    for each in fittings:
        seed, training = int(each.generator().integers(2**31)), each.training
        rows = slice(None) if training.known.all() else np.flatnonzero(training.known)
        features, labels = as_matrix(training.table[rows]), training.labels[rows]
        if not isinstance(source, str):
            yield fit_estimator(source, features, labels, seed)
        elif source in TUNED:
            held = np.isin(
                np.flatnonzero(training.known), training.folds(4, each.generator("tuning"))[0]
            )
            yield fit_tuned(source, features, labels, held, each.setup.baselines, seed)
        else:
            yield fit_baseline(source, features, labels, each.setup.baselines, seed)


def _baseline(name: str, seconds: Any, key: str, **more: Any) -> Method:
    return replace(
        estimator_method(name, name), seconds=seconds, keys=(f"baselines.{key}",), **more
    )


def estimator_method(name: str, estimator: Any) -> Method:
    """A method made of any scikit-learn estimator that takes a table of labels."""
    fit = partial(_from_scikit_learn, estimator)
    return Method(
        name,
        fit,
        costs.forest,
        takes="sparse",
        holds_rows=True,
        library="mlsom_cli.methods.tuned",
    )


_map_method = partial(
    Method,
    stored_as=VotingMap,
    decides=True,
    own_rule="threshold",
    takes="reduced",
    maps=SingleMap(),
)
_one_map = partial(
    _map_method,
    seconds=costs.single_map,
    stacks=True,
    is_one_map=True,
    advice="add --method som-ensemble, an ensemble of maps, which usually scores higher",
)

_TRAINING = ("som.epochs", "som.learning_rate", "som.radius", "som.training", "som.init")
_CHANCES: dict[str, Any] = {"own_rule": "top-k", "gives_chances": True}
_SIZE = ("som.rows", "som.columns")
_POOL = ("som.topology", "classifier.neighbors")

# What any other method should beat.
CONSTANT = Method(
    "constant", _constant, costs.counting, Constant, takes="sparse", gives_chances=True
)
METHODS: dict[str, Method] = {
    method.name: method
    for method in [
        _one_map("ml-som", _ml_som, keys=_TRAINING + _SIZE + _POOL),
        _one_map("som-mll", _som_mll, keys=_TRAINING + _SIZE, own_threshold=True),
        _map_method("growing-som", _growing, costs.growing_map, keys=_TRAINING + _POOL),
        Method(
            "som-ensemble",
            _ensemble,
            costs.ensemble,
            Ensemble,
            decides=True,
            own_rule="top-k",
            keys=("ensemble",),
            takes="mostly-sparse",
            maps=EnsembleMaps(),
        ),
        _baseline("svm-br", costs.per_label(costs.svm), "svm_c"),
        _baseline("tree-br", costs.per_label(costs.tree), "tree"),
        _baseline("knn-br", costs.per_label(costs.neighbors), "knn"),
        _baseline("svm-lp", costs.svm, "svm_c", gives_scores=False),
        _baseline("tree-lp", costs.tree, "tree"),
        _baseline("knn-lp", costs.neighbors, "knn"),
        _baseline("extra-trees", costs.forest, "extra_trees", **_CHANCES),
        _baseline("logistic", costs.per_label(costs.logistic), "logistic", **_CHANCES),
        _baseline("svm-rbf", costs.per_label(costs.tuned_svm), "rbf", own_rule="top-k"),
        _baseline(
            "boosting", costs.per_label(costs.boosting), "boosting", takes="dense", **_CHANCES
        ),
        _baseline("chains", costs.per_label(costs.chain), "logistic", **_CHANCES),
        _baseline("rakel", costs.per_label(costs.rakel), "logistic", **_CHANCES),
        Method(
            "mlknn",
            _mlknn,
            costs.neighbors,
            MlKnn,
            keys=("baselines.mlknn",),
            holds_rows=True,
            gives_chances=True,
        ),
        Method("bpmll", _bpmll, costs.network, BpMll, stacks=True, keys=("baselines.bpmll",)),
        CONSTANT,
    ]
}
PAPER_METHODS = (
    *("ml-som", "som-mll", "svm-br", "tree-br", "knn-br", "svm-lp", "tree-lp", "knn-lp"),
    *("mlknn", "bpmll"),
)
