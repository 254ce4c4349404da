#!/bin/sh
# Turns what `git describe` prints into a version that both pip and npm take:
# v1.2.3-rc1 gives 1.2.3-rc1, v1.2.3-4-g5d6e gives 1.2.3+4.g5d6e, and 5d6e gives 0.0.0+5d6e.
set -eu

release=$(printf '%s\n' "$1" | sed -En 's/^v?([0-9]+\.[0-9]+\.[0-9]+(-(alpha|beta|rc)\.?[0-9]+)?)(-.*)?$/\1/p')
rest=${1#*"$release"}
rest=$(printf '%s\n' "${rest#-}" | sed -E 's/[^A-Za-z0-9]+/./g')
printf '%s\n' "${release:-0.0.0}${rest:++$rest}"
