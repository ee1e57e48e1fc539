#!/bin/bash
# A table of docs/results.md under `<!-- rows of FILE -->` may hold only lines of that report.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."

report='' checked=0
while IFS= read -r line; do
    if [[ $line =~ ^'<!-- rows of '(.*)' -->'$ ]]; then
        report=${BASH_REMATCH[1]}
    elif [[ $report && $line == '|'* ]]; then
        grep -Fxq -- "$line" "$report" || { echo "$report lacks: $line" && exit 1; }
        checked=$((checked + 1))
    elif [[ $line ]]; then
        report=''
    fi
done <docs/results.md
echo "$checked rows"
((checked))
