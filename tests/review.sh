#!/usr/bin/env bash
# Plays one commit of a project as an agent's work, has it reviewed, and prints the report as JSON.
#
#     tests/review.sh REPOSITORY COMMIT SETUP GATE AGENT
#
# AGENT is a command agent. It gets every session but the first, and a project that has no history.
# It runs without a sandbox, as does the project's code. It needs autoloop on PATH.
set -euo pipefail
source=$(realpath "$1") commit=$2 setup=$3 gate=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export AUTOLOOP_HOME=$work/home GIT_CONFIG_GLOBAL=$work/gitconfig CHANGE=$work/change.diff AGENT=$5
printf '[user]\nname = replay\nemail = replay@localhost\n' >"$GIT_CONFIG_GLOBAL"

git init -q "$work/project"
cd "$work/project"
git -C "$source" archive "$commit~" | tar -x
git add --all --force
git commit -qm "The project"
git -C "$source" diff --binary "$commit~" "$commit" -- . ':!.github' >"$CHANGE"

agent='if [ -e "$CHANGE" ]; then git apply "$CHANGE" && rm "$CHANGE" && echo LOOP_COMPLETE; else sh -c "$AGENT"; fi'
autoloop run --command "$agent" --review --setup "$setup" --verify "$gate" --attempts 1 --accept-failing \
    --allow-test-removal --unprotect '**' --no-fresh-clone --no-push --permission-mode unattended-full-access --yes \
    -- "$(git -C "$source" log -1 --format=%B "$commit")" >&2 || true
autoloop report --format json
