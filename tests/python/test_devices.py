import pytest

import reel


def test_an_unknown_device_is_an_error():
    with pytest.raises(reel.Error, match="abacus"):
        reel.Device("abacus")
