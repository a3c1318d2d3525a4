"""Loopback ports that stay free between being chosen and being listened on."""

import random
import socket

from multidispatch.sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"
# Below the ports that Linux and macOS give to outgoing connections, which could take ours at any time.
PORTS = range(12000, 32768)

_claims: list[socket.socket] = []


def free_port() -> int:
    """A TCP port that no other caller, in any process, is given for as long as this process lives."""
    for port in random.SystemRandom().sample(PORTS, 500):
        # Holding the UDP port of the same number is a machine-wide lock that needs no cleaning up.
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise SandboxError(f"found no free port from {PORTS[0]} to {PORTS[-1]} on {LOOPBACK}; stop some servers")
