"""Public data files: read from a folder that the user names, or downloaded into a cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import httpx
from platformdirs import user_cache_path

from reflectory_shared.errors import SetupError

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    """A file at a fixed commit. `name` is its path inside a data folder."""

    name: str
    url: str
    sha256: str

    def fetch(self, folder: Path | None) -> Path:
        path = (folder or user_cache_path("reflectory")) / self.name
        if not path.is_file():
            if folder:
                raise SetupError(f"{path} is missing. It comes from {self.url}")
            self._download(path)
        return path

    def _download(self, path: Path) -> None:
        try:
            content = httpx.get(self.url, timeout=60).raise_for_status().content
        except httpx.HTTPError as error:
            raise SetupError(
                f"Cannot download {self.url} ({type(error).__name__}). "
                f"Pass --data with a folder that holds {self.name}."
            ) from None
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise SetupError(f"The download of {self.url} does not match its checksum.")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(content)
        partial.replace(path)


MSRP = Source(
    "mrpc/msr_paraphrase_train.txt",
    f"{GITHUB}/wasiahmad/paraphrase_identification/88b208d0d094ab945d2401d9393531be1fec0076"
    "/dataset/msr-paraphrase-corpus/msr_paraphrase_train.txt",
    "61a88818ec384d8465297dda1883b469f1b22d442ab90183d13e06233b180591",
)
PAIR = Source(
    "pair/topic_clean_umich.csv",
    f"{GITHUB}/MichiganNLP/dynaopt/9eba2158853cc1539129ca68dcf3a53d9c763515/topic_clean_umich.csv",
    "d7657d76a0199a68eb7281fe46c436f8b4e2bcd1ffbdac8d73fe65122521640c",
)
ANNOMI = Source(
    "annomi/AnnoMI-full.csv",
    f"{GITHUB}/uccollab/AnnoMI/42936645ec3857a9c84ab296a36a3c34b779ef49/AnnoMI-full.csv",
    "3b60fec5e9d83cbb18ade0e412fb9afaef3b81724748a5d715f844bdd7432c9f",
)
