"""Asks the shop's server through each signature: `python client.py [URL]`. It needs only Python."""

import json
import sys
import urllib.request
from collections.abc import Sequence
from typing import Any

URL = "http://127.0.0.1:8501/v1/models/shop:predict"

type Request = dict[str, Any]


def filtered(
    user: str = "",
    clicks: Sequence[str] = (),
    category: str = "",
    in_stock: Sequence[str] | None = None,
    in_cart: Sequence[str] = (),
    k: int = 10,
) -> Request:
    """A list for `user`, after the `clicks` that training has not seen yet. Every input is required."""
    # No candidates at all would mean any item, so an empty stock names one that does not exist.
    candidates = [""] if in_stock is None else list(in_stock) or ["no such product"]
    history = list(clicks) or [""]
    instance = {
        "user": user,
        "history": history,
        "ratings": [0] * len(history),  # this model is not trained on ratings, and ignores them
        "candidates": candidates,
        "exclude": list(in_cart) or [""],
        "group": category,
        "include_seen": False,
        "k": k,
    }
    return {"signature_name": "recommend_filtered", "instances": [instance]}


def _request(signature: str, **instance: Any) -> Request:
    return {"signature_name": signature, "instances": [instance]}


PAGES = {
    "home page": _request("serving_default", user="1000", k=5),
    "a visitor's session": _request("recommend_from_history", user="", history=["P31", "P32"], k=5),
    "category page": filtered("1000", clicks=["P60"], category="toys", in_cart=["P61"], k=5),
    "product page": _request("similar_items", item="P0", group="", k=5),
    "one score": _request("predict", user="1000", item="P0"),
}


def main(url: str = URL) -> None:
    for page, request in PAGES.items():
        with urllib.request.urlopen(url, json.dumps(request).encode(), timeout=10) as response:
            (answer,) = json.load(response)["predictions"]
        if not answer["known"]:
            sys.exit(f"{page}: the model does not know these ids")
        print(
            f"{page}: {[item for item in answer['items'] if item] if 'items' in answer else answer['scores']}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
