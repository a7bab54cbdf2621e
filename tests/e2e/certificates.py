"""Throwaway certificates for servers on loopback, and their clients."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Identity:
    """The paths of a PEM certificate and its key."""

    certificate: Path
    key: Path


def issue(folder: Path, name: str, authority: Identity | None = None) -> Identity:
    """A certificate for localhost and 127.0.0.1 that `authority` signs, or else a new authority."""
    identity = Identity(folder / f"{name}.pem", folder / f"{name}.key")
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
               "-days", "2", "-subj", f"/CN={name}", "-out", str(identity.certificate), "-keyout", str(identity.key)]
    if authority:
        command += ["-CA", str(authority.certificate), "-CAkey", str(authority.key),
                    "-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    return identity
