"""The Mulan files: found in the folder named by MLSOM_DATA, or downloaded once and checked."""

import hashlib
import os
from pathlib import Path

from mlsom_cli.errors import InputError

ADDRESS = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/"
    "43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
)
TIMEOUT_SECONDS = 15
SHA256 = {
    "bibtex-test.arff": "9b03329cde64d3f994bdf7fbbac3f3b10fe185c311cb9ae725475f59c7f3f922",
    "bibtex-train.arff": "8dcc9de6e0b2cebaec8c1f4fac78431adeeb73cfd3ab879b530a66d366e59174",
    "bibtex.xml": "08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232",
    "birds-test.arff": "51ba6326d65ccdd7c755b6461280eb6d2769c7f59d8e12fd4250f91e6ca28326",
    "birds-train.arff": "8f215db6ee163149901e753977f631ba8bea0e0e8e1abc42b234414822f8ae36",
    "birds.xml": "0f4ea547b2b3d538c8402662daf689e0d4520cc8b4f5ba113c2e7c01700f010f",
    "cal500.arff": "cfe6097ba5fd6e8584e54911ab9783dcab34e898446b7c9370c71d477eae56d3",
    "cal500.xml": "877e128531268d7661faa3e44f7bb43cbcda829c0895e49879168775b192728c",
    "delicious-test.arff": "2dfb01723a819914b0ca83361177ed413ce3f2169851d9f228d4692915d63944",
    "delicious-train.arff": "030186cdb542ebdd32052fcdbb1ebe30115b3a22518c1b4b198c45eb827aebe1",
    "delicious.xml": "4e0c0f93c7d86a39b9fca4aaefaa00e9428f2c80277732dfbf03ca48e2c14da2",
    "enron.arff": "d0889ef0576d4e7b5ec0df3b3e4760e476ac11a6e7d7ddeee4c4a34470dedf97",
    "enron.xml": "ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b",
    "genbase.arff": "cb23052a49191e36e9a59cd661e97d79bed2e3f2583030a206692b57bf1e3671",
    "genbase.xml": "198e8a1d7070e9603119e02e626cedc589db7577339b307b06f5192047b69eb9",
    "medical.arff": "ad0630a9a409ed0023c3bb56a0be7610b635c1ca185c6035e3b198b01167aac4",
    "medical.xml": "51fa9d5c09e48caff3f0a0c75db1c9aa85944f8e35451f3ad8bd56fc422286ce",
    "scene-test.arff": "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
    "scene-train.arff": "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
    "scene.xml": "55d8b247b949ad5c52e5a73d8c6775ec6e5469ce9682465b45b333b68ee4bcc5",
}


class Unavailable(InputError):
    """A file is not on this computer, and could not be downloaded."""


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("mlsom", appauthor=False)


def find_file(file: str) -> Path | None:
    """The copy on this computer, if there is one. The user's folder is only ever read."""
    own = os.environ.get("MLSOM_DATA")
    folders = [Path(own).expanduser(), cache_folder()] if own else [cache_folder()]
    return next((folder / file for folder in folders if (folder / file).is_file()), None)


def fetch_file(name: str, file: str) -> Path:
    """A checked copy of one file of the set `name`."""
    path = find_file(file)
    if path is None:
        return _download(f"{ADDRESS}/{name}/{file}", file)
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[file]:
        raise InputError(
            f"{path} is not Mulan's {file}: its checksum differs. Remove it to have it "
            "downloaded, or give its path as the data set to read it as it is."
        )
    return path


def _download(url: str, file: str) -> Path:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel("WARNING")
    by_hand = (
        f"Save {url} as {file} in {cache_folder()}, or in a folder named by the environment "
        "variable MLSOM_DATA."
    )
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        return Path(pooch.retrieve(url, SHA256[file], file, cache_folder(), downloader=downloader))
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise Unavailable(f"Could not download {file} ({cause}). {by_hand}") from error
    except ValueError as error:
        raise Unavailable(f"The download of {file} has the wrong checksum. {by_hand}") from error
