"""Fetching a data set's pinned files."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Download

_CONNECTIONS = 4
_TIMEOUT_S = 30


def fetch(download: Download, names: list[str], data_dir: Path, title: str) -> None:
    """Fetch those of `names` that are absent or damaged. A file appears only once its checksum is right."""
    import pooch
    from rich.console import Console
    from rich.progress import track

    folder = data_dir / download.folder

    def intact(path: Path, name: str) -> bool:
        return path.is_file() and pooch.file_hash(str(path)) == download.sha256[name]

    def fetch_one(name: str) -> None:
        url = f"{download.url.rstrip('/')}/{quote(name)}"
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
                partial = Path(scratch) / "partial"
                pooch.HTTPDownloader(timeout=_TIMEOUT_S)(url, str(partial), None)
                if not intact(partial, name):
                    raise InputError(f"{url} does not have the checksum in the manifest, so it was not kept.")
                if path.exists():  # someone may have changed it on purpose
                    path.replace(path.with_name(f"{path.name}.changed"))
                partial.replace(path)
        except OSError as error:  # which includes the errors of requests
            raise InputError(
                f"cannot download {url} to {path.parent}: {error.strerror or type(error).__name__}. Run "
                "again to resume, or point --data-dir at a copy of the files."
            ) from error

    if due := [name for name in names if not intact(folder / name, name)]:
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            fetched = pool.map(fetch_one, due)  # the first failure cancels the rest
            for _ in track(fetched, f"Downloading {title}", total=len(due), console=Console(stderr=True)):
                pass
