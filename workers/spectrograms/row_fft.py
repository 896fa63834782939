"""Many long inverse FFTs of short spectra, arranged as SciPy does them fastest."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from array_api_compat import array_namespace, device, is_numpy_array
from numpy.typing import NDArray
from scipy import fft

Array = Any  # of whichever array library holds the data

_LONGEST = 2**17  # beyond this, SciPy's working set outgrows the cache and it runs several times slower

# Once glibc has freed a block this large, it keeps smaller ones for reuse instead of returning them to the
# system. Faulting them back in for every chunk took a third of the Q-transform's time.
np.empty(2**25 - 2**16, dtype=np.uint8)


def inverse_fft_rows(spectra: Iterable[Array], rows: int, length: int, *, like: Array) -> Array:
    """Unscaled inverse FFT of each of `rows` spectra, padded with zeros to an even `length`."""
    xp, on_cpu = array_namespace(like), is_numpy_array(like)
    if on_cpu and length > _LONGEST:
        halves = inverse_fft_rows(_even_and_odd(spectra, length), 2 * rows, length // 2, like=like)
        return np.stack([halves[::2], halves[1::2]], axis=2).reshape(rows, length)
    # SciPy transforms four rows in the time of one, but takes any left over singly.
    spare = -rows % 4 if on_cpu and rows > 1 else 0
    padded = xp.zeros((rows + spare, length), dtype=like.dtype, device=device(like))
    for row, spectrum in enumerate(spectra):
        padded[row, : spectrum.shape[0]] = spectrum
    if on_cpu:
        return fft.ifft(padded, norm="forward", overwrite_x=True)[:rows]
    return xp.fft.ifft(padded, norm="forward")


def _even_and_odd(spectra: Iterable[NDArray], length: int) -> Iterator[NDArray]:
    """For each spectrum, those of its transform's even samples and of its odd ones."""
    for spectrum in spectra:
        for moved in (spectrum.copy(), spectrum * _one_sample_on(length)[: spectrum.size]):
            folded, beyond = np.split(moved, [length // 2])
            folded[: beyond.size] += beyond
            yield folded


@lru_cache(maxsize=4)
def _one_sample_on(length: int) -> NDArray[np.complex64]:
    return np.exp(2j * np.pi * np.arange(length) / length).astype(np.complex64)
