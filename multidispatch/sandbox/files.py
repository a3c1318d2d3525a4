"""Files and folders that only their owner can read, since most of ours hold credentials."""

import base64
import os
import shutil
from pathlib import Path
from typing import BinaryIO

from multidispatch.kube.certificates import KeyPair


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    return path


def empty_folder(path: Path) -> Path:
    if path.exists():
        shutil.rmtree(path)
    return private_folder(path)


def open_private(path: Path) -> BinaryIO:
    """Opens a file for appending."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def write_private(path: Path, content: str | bytes) -> Path:
    """Replaces the file in one step, so that no reader sees half of it."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with open_private(draft) as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return draft.replace(path)


def write_pair(folder: Path, pair: KeyPair, name: str = "tls") -> tuple[Path, Path]:
    """Returns the paths of the certificate and the key."""
    private_folder(folder)
    certificate = write_private(folder / f"{name}.crt", pair.certificate)
    return certificate, write_private(folder / f"{name}.key", pair.key)


def base64_text(content: bytes) -> str:
    return base64.b64encode(content).decode()
