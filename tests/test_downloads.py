import dataclasses
import functools
import hashlib
import http.server
import threading
import zipfile

import pytest

import tfrec
from tfrec.data import datasets
from tfrec.data.downloads import Wheel
from tfrec.data.options import DATASETS

RATINGS = "".join(f"{n % 50}\t{n // 50}\t{n % 5 + 1}\t{880000000 + n}\n" for n in range(20_100))


def packed(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Points ml-100k, and pip, at a server on loopback."""
    site = tmp_path / "site"
    site.mkdir()
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": address, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    checksum = packed(
        site / "ml-100k.zip", {"ml-100k/u.data": RATINGS, "ml-100k/u.item": "1|One|x\n2|Two|y\n"}
    )
    members = {
        "holder/data.inter": f"header\n{RATINGS}",
        "holder-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: holder\nVersion: 1\n",
        "holder-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    wheel = Wheel("holder==1", packed(site / "holder-1-py3-none-any.whl", members), "holder/data.inter")

    def publish(file="ml-100k.zip", sha256=checksum, second=None):
        second = None if second is None else dataclasses.replace(wheel, **second)
        source = dataclasses.replace(
            datasets.SOURCES["ml-100k"], url=f"{address}/{file}", sha256=sha256, wheel=second
        )
        monkeypatch.setitem(datasets.SOURCES, "ml-100k", source)
        return tmp_path / "cache"

    yield publish
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_and_read_as_a_zip(publish):
    cache = publish()
    assert len(tfrec.load_dataset("ml-100k", cache).test) == 20_000
    publish(sha256="a second download would fail")
    assert len(tfrec.load_dataset("ml-100k", cache).train) == 100
    assert datasets.load_titles("ml-100k", cache)["2"] == "Two"


def test_the_second_source_serves_when_the_first_does_not(publish):
    assert len(tfrec.load_dataset("ml-100k", publish("gone.zip", second={})).train) == 100


@pytest.mark.parametrize(
    "fault", [{"sha256": "0"}, {"file": "gone.zip"}, {"sha256": "0", "second": {"sha256": "0"}}]
)
def test_a_failure_keeps_nothing_and_says_what_to_put_where(publish, fault):
    cache = publish(**fault)
    with pytest.raises(tfrec.InputError, match="put it at"):
        tfrec.load_dataset("ml-100k", cache)
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_every_named_set_has_a_source():
    assert set(DATASETS) == {"demo", *datasets.SOURCES}
