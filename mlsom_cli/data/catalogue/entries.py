"""The data sets that can be asked for by name."""

from dataclasses import dataclass
from pathlib import Path

from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.data.catalogue.downloads import fetch_file, find_file
from mlsom_cli.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Entry:
    """A set with labels, or with classes in its column `target`."""

    name: str
    rows: int
    features: int
    outputs: int  # labels, or classes
    credit: str
    target: str | None = None
    categorical: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # Mulan's ARFF files, in row order; a bundled set has none

    @property
    def downloads(self) -> tuple[str, ...]:
        return (*self.parts, f"{self.name}.xml") if self.parts else ()

    @property
    def at_hand(self) -> bool:
        return all(find_file(file) for file in self.downloads)

    def fetch(self) -> list[Path]:
        """The set's files, downloaded if need be. A Mulan set's XML comes last."""
        if not self.parts:
            return [shipped_folder("datasets") / f"{self.name}.csv"]
        return [fetch_file(self.name, file) for file in self.downloads]


_ENTRIES = (
    Entry("emotions", 593, 72, 6, "Trohidis, Tsoumakas, Kalliris and Vlahavas, ISMIR 2008"),
    Entry("yeast", 2417, 103, 14, "Elisseeff and Weston, NIPS 2001"),
    Entry(
        "flags",
        194,
        19,
        7,
        "Forsyth, UCI 1990; Gonçalves, Plastino and Freitas, ICTAI 2013",
        categorical=("landmass", "zone", "language", "religion"),
    ),
    Entry(
        "cal500",
        502,
        68,
        174,
        "Turnbull, Barrington, Torres and Lanckriet, IEEE TASLP 2008",
        parts=("cal500.arff",),
    ),
    Entry(
        "genbase",
        662,
        1185,
        27,
        "Diplaris, Tsoumakas, Mitkas and Vlahavas, PCI 2005",
        parts=("genbase.arff",),
    ),
    Entry("medical", 978, 1449, 45, "Pestian et al., BioNLP 2007", parts=("medical.arff",)),
    Entry(
        "enron", 1702, 1001, 53, "UC Berkeley Enron Email Analysis Project", parts=("enron.arff",)
    ),
    Entry(
        "scene",
        2407,
        294,
        6,
        "Boutell, Luo, Shen and Brown, Pattern Recognition 2004",
        parts=("scene-train.arff", "scene-test.arff"),
    ),
    Entry(
        "birds",
        645,
        260,
        19,
        "Briggs et al., MLSP 2013",
        parts=("birds-train.arff", "birds-test.arff"),
    ),
    Entry(
        "bibtex",
        7395,
        1836,
        159,
        "Katakis, Tsoumakas and Vlahavas, ECML/PKDD Discovery Challenge 2008",
        parts=("bibtex-train.arff", "bibtex-test.arff"),
    ),
    Entry(
        "delicious",
        16105,
        500,
        983,
        "Tsoumakas, Katakis and Vlahavas, ECML/PKDD MMD 2008",
        parts=("delicious-train.arff", "delicious-test.arff"),
    ),
    Entry("iris", 150, 4, 3, "Fisher 1936", target="class"),
    Entry("wine", 178, 13, 3, "Forina et al., PARVUS", target="class"),
    Entry(
        "new-thyroid",
        215,
        5,
        3,
        "Coomans et al., Methods of Information in Medicine 22, 1983",
        target="Class",
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def find_entry(text: str) -> Entry | None:
    """The set that `text` names. `wine.csv` and `./wine` are files, and `wine` never is."""
    return CATALOGUE.get(text.casefold())


def named_entries(names: list[str]) -> list[Entry]:
    """As `find_entry`, where only sets will do. `all` is every one."""
    for name in names:
        if name != "all" and find_entry(name) is None:
            raise InputError(
                f"There is no data set called '{name}'.{did_you_mean(name, CATALOGUE)} "
                "'mlsom datasets list' shows them."
            )
    return list(_ENTRIES) if "all" in names else [CATALOGUE[name.casefold()] for name in names]
