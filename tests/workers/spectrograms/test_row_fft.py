import numpy as np
import pytest

from workers.spectrograms.row_fft import inverse_fft_rows


@pytest.mark.parametrize(("rows", "length"), [(1, 64), (3, 4096), (2, 2**18), (1, 3 * 2**17)])
def test_is_numpys_padded_inverse_fft(rows, length):
    values = np.random.default_rng(0).normal(size=(2, rows, length * 5 // 8))
    spectra = (values[0] + 1j * values[1]).astype(np.complex64)
    expected = np.fft.ifft(spectra.astype(complex), length, norm="forward")
    found = inverse_fft_rows(spectra, rows, length, like=spectra)
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())
