#!/usr/bin/env bash
# Plays a project's latest commits as an agent's work, one run each, and prints the verdicts.
#
#     tests/replay.sh REPOSITORY SETUP GATE [COMMITS]
#
# The project's code runs without a sandbox. A change that is held gets a yes. It needs autoloop and jq on PATH.
set -euo pipefail
source=$(realpath "$1") setup=$2 gate=$3 commits=${4:-25}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export AUTOLOOP_HOME=$work/home GIT_CONFIG_GLOBAL=$work/gitconfig
printf '[user]\nname = replay\nemail = replay@localhost\n[init]\ndefaultBranch = main\n' >"$GIT_CONFIG_GLOBAL"

verdict() { autoloop report --format json | jq -r "$1"; }

for commit in $(git -C "$source" rev-list --first-parent --max-count "$commits" HEAD); do
    cd "$work" && rm -rf project home && git clone -q --shared "$source" project && cd project
    git switch -q -C replay "$commit~"
    git log -1 --format=%s "$commit" | jq -R '{outcome: "done", summary: .}' >"$work/report.json"
    agent="git diff --binary $commit~ $commit | git apply --allow-empty && cp '$work/report.json' \"\$AUTOLOOP_REPORT\""
    autoloop run Replay --command "$agent" --setup "$setup" --verify "$gate" --attempts 1 --accept-failing \
        --no-fresh-clone --no-push --permission-mode unattended-full-access --yes >"$work/log" 2>&1 || true
    held=$(verdict 'if .decisions == [] then "" else "held, then " end')
    [ -z "$held" ] || { autoloop answer task yes && autoloop run || true; } >>"$work/log" 2>&1
    echo "${commit:0:10} $held$(verdict '.items[0].evidence // "REFUSED"'): $(git log -1 --format=%s "$commit")"
    runs=$(autoloop log --json | jq -s 'map(select(.event == "command_finished" and .item and .purpose != "setup")) | length')
    verdict '"    changes \(.changed.product | length) product and \(.changed.tests | length) test files"
        + ", kind \(.items[0].kind // "code"), '"$runs"' runs of the gate",
        (.open[] | "    \(.reason)"), (.items[0].doubts[] | "    \(.kind): \(.text)")'
done
