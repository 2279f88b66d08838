#!/usr/bin/env bash
# Records the runs in this folder: record.sh AUTOLOOP FOLDER, with the first release's binary, on Linux.
set -euo pipefail
program=$(realpath "$1")
target=$(realpath "$2")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT

# The password is made up. The branch gets a placeholder for it, and only the journal has the value.
options=(--queue ../queue.json --command agent --verify 'gate postgres://app:Zk3vQ9wLp27Xn5Rb@db.invalid/app'
    --copy local.cfg --permission-mode unattended-full-access)

isolated() { env -i "PATH=$place/bin:/usr/bin:/bin" "HOME=$place/home" GIT_CONFIG_NOSYSTEM=1 TZ=UTC "$@"; }
autoloop() { isolated "$program" "$@"; }
git() { isolated git "$@"; }

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; exit 1; }
        sleep 0.05
    done
}
journal_has() { tail -n 1 .git/autoloop/*/journal 2>/dev/null | grep -q "$1"; }
inbox_is_empty() { [ -z "$(ls .git/autoloop/*/inbox)" ]; }

# begin NAME AGENT GATE: a project with items a, b and c. The two scripts say what happens on item b.
begin() {
    name=$1 place=$scratch/$1
    mkdir -p "$place"/{bin,home,project}
    cd "$place/project"
    cat >../bin/agent <<SCRIPT
#!/bin/sh
[ "\$AUTOLOOP_ITEM" != b ] || { $2; }
echo recorded >> "\$AUTOLOOP_ITEM.txt"
echo '{"outcome":"done","summary":"Recorded work"}' > "\$AUTOLOOP_REPORT"
SCRIPT
    printf '#!/bin/sh\n[ ! -e b.txt ] || { %s; }\n' "$3" >../bin/gate
    chmod +x ../bin/*
    echo '[{"id":"a","title":"Build a"},{"id":"b","title":"Build b"},{"id":"c","title":"Build c"}]' >../queue.json
    git config --global user.name 'Test User'
    git config --global user.email test@example.com
    git init -q -b main
    echo hello >README.md
    git add README.md
    git commit -qm Begin
    echo local >local.cfg
}

# As a power cut would: first the watchdog, if there is one, so that it starts no new engine.
kill_run() {
    local engine watchdog
    engine=$(cat .git/autoloop/*/heartbeat)
    if compgen -G '.git/autoloop/*/job.json' >/dev/null; then
        watchdog=$(ps -o ppid= -p "$engine")
        kill -9 "${watchdog// /}"
    fi
    kill -9 "$engine"
    wait
    await flock -n .git/autoloop/*/lock true
}

save() {
    local out=$target/$name local_files link worktree tree
    local_files=$(echo "$PWD"/.git/autoloop/*) link=$(echo "$PWD"/.git/worktrees/*)
    worktree=$(dirname "$(cat "$link/gitdir")")
    journal_has '"vault":\["'
    mkdir "$out"
    cp -R "$local_files" "$out/local"
    cp -R "$link" "$out/link"
    cp -R "$worktree" "$out/worktree"
    rm "$out/worktree/.git"
    git -C "$worktree" ls-files --stage >"$out/link/index"

    # A bundle holds only what a ref reaches.
    for tree in $(tail -n 1 "$local_files/journal" | grep -o '"candidate":{"tree":"[0-9a-f]*' | cut -d '"' -f 6); do
        git update-ref "refs/unreachable/$tree" "$(git commit-tree -m 'Carry a candidate' "$tree")"
    done
    git bundle create -q "$out/repository.bundle" --glob='refs/*'

    echo @PID@ >"$out/local/heartbeat"
    sed -i -E 's/"until":"[^"]*"/"until":"@RESET@"/g; s/"since":"[^"]*"/"since":"@NOW@"/g' "$out/local/journal"
    find "$out/local" "$out/link" -type f -exec sed -i \
        -e "s|$place/bin:/usr/bin:/bin|@PATH@|g; s|$place/project|@REPOSITORY@|g; s|$place/home|@HOME@|g" \
        -e "s|$(basename "$(dirname "$worktree")")|$(basename "$local_files")-@DIGEST@|g" {} +
    if grep -r "$scratch" "$out"; then exit 1; fi
}

hang='touch "$HOME/reached"; sleep 300'
limit='echo half > half.txt; echo "usage limit reached, try again in 2 hours"; exit 1'

begin working "echo half > half.txt; echo edited >> README.md; $hang" true
autoloop start --driver detached "${options[@]}"
await test -e ../home/reached
autoloop add 'Build late'
kill_run
save

begin verifying true "echo spoiled > b.txt; $hang"
autoloop run "${options[@]}" &
await test -e ../home/reached
kill_run
save

begin published true true
autoloop tick "${options[@]}"
autoloop tick
journal_has '"candidate":{'
save

begin waiting "$limit" true
autoloop run "${options[@]}" &
await journal_has '"waiting":{'
kill_run
save

begin paused "$limit" true
autoloop start --driver detached "${options[@]}"
await journal_has '"waiting":{'
autoloop pause
await journal_has '"paused":true'
await inbox_is_empty
kill_run
save
