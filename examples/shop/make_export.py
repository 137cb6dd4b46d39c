"""Writes a generated shop's raw export, with guests and returns: `python make_export.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

CATEGORIES = ("garden", "kitchen", "toys", "books", "tools")
PRODUCTS_A_CATEGORY, CUSTOMERS, DAYS = 30, 500, 120


def main(folder: str = ".") -> None:
    rng, rows = np.random.default_rng(0), []
    for customer in range(1000, 1000 + CUSTOMERS):
        for day in rng.choice(DAYS, 6, replace=False):
            category = customer % len(CATEGORIES) if rng.random() < 0.8 else rng.integers(len(CATEGORIES))
            buyer = "" if rng.random() < 0.05 else customer
            date = pd.Timestamp("2025-01-01") + pd.Timedelta(days=day, minutes=rng.integers(480, 1200))
            for product in category * PRODUCTS_A_CATEGORY + rng.choice(PRODUCTS_A_CATEGORY, 3, replace=False):
                rows.append((date, buyer, f"P{product}", rng.choice([1, 2, -1], p=[0.7, 0.27, 0.03])))
    orders = pd.DataFrame(rows, columns=["InvoiceDate", "CustomerID", "StockCode", "Quantity"])
    orders.sort_values("InvoiceDate", kind="stable").to_csv(Path(folder, "orders.csv"), index=False)
    products = [
        (f"P{number}", f"{category.title()} product {number}", category)
        for number, category in enumerate(np.repeat(CATEGORIES, PRODUCTS_A_CATEGORY))
    ]
    table = pd.DataFrame(products, columns=["StockCode", "Description", "category"])
    table.to_csv(Path(folder, "products.csv"), index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
