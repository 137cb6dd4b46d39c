"""The package layout. Everything else is in pyproject.toml."""

from setuptools import find_namespace_packages, find_packages, setup

setup(
    # flags/ is installed as tfrec/flags/, so that it claims no top-level name.
    packages=[
        *find_packages(include=["tfrec*", "official_compat*"]),
        "tfrec.flags",
        *(f"tfrec.flags.{name}" for name in find_namespace_packages("flags")),
    ],
    package_dir={"tfrec.flags": "flags"},
    package_data={"": ["*.flags", "*.html", "*.pyi", "py.typed"]},
)
