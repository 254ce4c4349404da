#!/bin/sh
# Prints the licences and notices of all that is linked into the binary, which
# those licences ask to go with every copy of it. The arguments name another module and its command.
set -eu

modules=$(go -C "${1:-.}" list -deps -f '{{with .Module}}{{if not (or .Main .Replace)}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "./cmd/${2:-agentcol}")
printf '%s\n' "go $(go env GOROOT)" "$modules" | sort -u | while read -r name dir; do
	for file in "$dir"/[Ll][Ii][Cc][Ee][Nn]* "$dir"/COPYING* "$dir"/NOTICE*; do
		if [ -f "$file" ]; then
			printf '\n===== %s: %s =====\n\n' "$name" "${file##*/}"
			cat "$file"
		fi
	done
done
for file in internal/price/data/LICENSE.*; do
	printf '\n===== Prices from %s =====\n\n' "${file##*.}"
	cat "$file"
done
printf '\n===== The web UI =====\n\n'
cat web/dist/assets/licenses.txt
