import pytest

from hack.generate.files import ROOT, generated_files


@pytest.mark.parametrize(("path", "text"), generated_files().items(), ids=list(generated_files()))
def test_a_generated_file_has_not_drifted_from_the_code(path, text):
    assert (ROOT / path).read_text() == text, "run `make manifests`"
