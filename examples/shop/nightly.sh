#!/usr/bin/env bash
# Trains on the latest export and publishes it: nightly.sh ORDERS.csv PRODUCTS.csv [FOLDER]
# The first night searches for settings, and later nights reuse them. Delete FOLDER/runs/search to search again.
# The exit status is 1 if the live version was left in place, and the message says why.
set -euo pipefail
folder=${3:-$(dirname "$0")}
flags=(--data="$1" --items="$2" --group_column=category --export_dir="$folder/serving/shop")

mkdir -p "$folder/runs"
run=$(mktemp -d "$folder/runs/$(date +%F)-XXXX")
if [ -e "$folder/runs/search" ]; then
  tfrec easer "${flags[@]}" --output_dir="$run" --reuse="$folder/runs/search"
else
  tfrec easer "${flags[@]}" --output_dir="$run"
  ln -sfn "$(basename "$run")" "$folder/runs/search"
fi
