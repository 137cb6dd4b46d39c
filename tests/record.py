"""`python -m tests.record` rewrites docs/flags.md, and saves a small model of each kind that has none yet."""

import pandas as pd

import tfrec
from tests.support import QUICK, ROOT, TESTS, events
from tfrec.base.saving import FORMAT
from tfrec.cli import commands
from tfrec.cli.parsing import described


def flag_reference():
    lines = [
        "# Flags\n",
        "A flag on the command line beats the data set's or preset's file in [flags/](../flags),",
        "which beats the default shown here. `--flagfile=FILE` reads flags from a file.",
    ]
    everything = {name: commands.command(name) for name in commands.names()}
    for group in dict.fromkeys(group for command in everything.values() for group in command.groups):
        names = [name for name, command in everything.items() if group in command.groups]
        lines += [f"\n## {', '.join(names)}\n", group.__doc__, "\n| Flag | Meaning |\n|---|---|"]
        for flag, text in described(group):
            lines.append(f"| `{flag}` | " + text.replace("|", r"\|") + " |")
    return "\n".join(lines) + "\n"


def sample_lists(model):
    lists = [model.recommend(["u1", "u2", "?"], k=3), model.recommend(history=[20, 50], k=3)]
    return pd.concat(lists, ignore_index=True)


if __name__ == "__main__":
    (ROOT / "docs" / "flags.md").write_text(flag_reference())
    small = events()[(events()["user"].str.len() <= 3) & (events()["item"] <= 400)]
    for name, entry in tfrec.MODELS.items():
        if not (folder := TESTS / "saved" / f"format-{FORMAT}" / name).exists():
            model = entry.model_class()(**QUICK[name]).fit(small)
            model.save(folder)
            sample_lists(model).to_csv(folder.with_suffix(".csv"), index=False)
