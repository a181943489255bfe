"""The manual's table has every option on rocprofv3's list."""

import re

from support import ROOT


def test_no_option_of_rocprofv3_is_missing_from_the_manual():
    upstream = (ROOT.parent / "shared/spec/cli.md").read_text().partition("### 1.1")[2].partition("\n## 2")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", upstream, re.M))
    manual = (ROOT / "docs/reference/from-rocprofv3.md").read_text()
    options = set(re.findall(r"`(--?[\w-]+)`", first_cells))
    assert len(options) > 100
    assert options - set(re.findall(r"`(--?[\w-]+)`", " ".join(re.findall(r"^\| (.*?) \|", manual, re.M)))) == set()
