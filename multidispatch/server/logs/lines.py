"""Cutting a stream at line ends."""

from collections.abc import AsyncIterator

LONGEST_LINE = 256 << 10


async def whole_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """So that logs never interleave within a line. An endless line is broken up."""
    unfinished = b""
    async for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        if len(unfinished) >= LONGEST_LINE:
            lines, unfinished = [*lines, unfinished], b""
        if lines:
            yield lines
    if unfinished:
        yield [unfinished]
