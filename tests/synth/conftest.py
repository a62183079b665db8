import pytest


@pytest.fixture(scope="module", autouse=True)
def only_the_bundled_fonts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLIMT_FONTS", "")
        yield
