#!/usr/bin/env bash
# Plays a first night in a clone of any project: `init --yes`, one scripted change, and a look at what was left behind.
# Usage: tests/first-night.sh CLONE SOURCE-FILE COMMENT-MARK, with `autoloop` on PATH and a HOME that may be used up.
set -euo pipefail
cd "$1"
file=$2 mark=$3

# All that is the user's: the checkout with its ignored files, and git's settings, hooks and index.
fingerprint() {
    git status --porcelain --ignored -- . ':!autoloop.toml'
    git ls-files --stage | cksum
    cat .git/config "$HOME/.gitconfig"
    find .git/hooks .git/info -type f -exec cksum {} + | sort
    [ -z "${VIRTUAL_ENV:-}" ] || find "$VIRTUAL_ENV" -type f -not -name '*.pyc' -exec cksum {} + | sort | cksum
}

before=$(fingerprint)
autoloop init --yes
agent="printf '\n%s A scripted change.\n' '$mark' >>'$file' && echo LOOP_COMPLETE"
autoloop run "Add a comment to $file" --command "$agent" --no-push
[ "$(git diff --name-only "HEAD...$(git for-each-ref --format='%(refname)' refs/heads/autonomous)" -- . ':!.claude')" = "$file" ]
diff <(echo "$before") <(fingerprint)
echo "The change landed, and all else is as it was."
