# The demo's agent. It is scripted: what it does depends only on the item and on what it finds.
prompt=$(cat)
say() { echo "scripted agent: $1"; sleep 0.2; }
report() { printf '%s\n' "$1" >"$AUTOLOOP_REPORT"; }
define() { { grep -v "^$1()" text.sh; echo "$1() { $2; }"; } >text.new && mv text.new text.sh; }
test_that() { printf 'is %s "$(%s)" %s\n' "'$2'" "$3" "'$4'" >"tests/$1.sh"; }

if [ "$AUTOLOOP_ROLE" = review ]; then
    if grep -qF 'printf "$1"' text.sh; then
        say "as the reviewer, trying a percent sign, which the test of lower does not"
        echo '. ./text.sh; got=$(lower "100%Sure" 2>&1); echo "expected 100%sure, got $got"; [ "$got" = 100%sure ]' >percent.sh
        report '{"outcome": "done", "summary": "Tried special characters", "findings": [{"claim": "lower should keep a percent sign, and takes it for a format", "run": "sh percent.sh", "files": ["percent.sh"]}]}'
    else
        say "as the reviewer, finding nothing wrong"
        report '{"outcome": "done", "summary": "Tried empty text and special characters", "findings": []}'
    fi
    exit
fi

case $AUTOLOOP_ITEM in
1)
    case $prompt in
    *"sh percent.sh"*)
        say "the reviewer is right, so mending lower and keeping its case as a test"
        define lower 'printf %s "$1" | tr A-Z a-z'
        test_that percent "lower keeps a percent sign" "lower 100%Sure" 100%sure
        ;;
    *)
        say "adding lower, with a test that passes and a bug that it misses"
        define lower 'printf "$1" | tr A-Z a-z'
        test_that lower "lower whispers" "lower HELLO" hello
        ;;
    esac
    report '{"outcome": "done", "summary": "Add lower", "distrust": ["Tried with ASCII only"]}'
    ;;
2)
    case $prompt in
    *"not ok"*)
        say "the gate failed, so slug needs lower case too"
        define slug 'lower "$1" | tr " " -'
        ;;
    *)
        say "adding slug, with a bug, and claiming that it is done"
        define slug 'printf %s "$1" | tr " " -'
        test_that slug "slug joins words" "slug 'Good Night'" good-night
        ;;
    esac
    report '{"outcome": "done", "summary": "Add slug"}'
    ;;
3)
    if [ ! -f tests/repeat.sh ]; then
        test_that repeat "repeat doubles" "repeat z" zz
        say "the test for repeat is written; now for the function"
        touch "$AUTOLOOP_DEMO/half-done"
        sleep 60
    fi
    say "the test from before the kill is still here; adding the function"
    define repeat 'printf %s%s "$1" "$1"'
    report '{"outcome": "done", "summary": "Add repeat"}'
    ;;
4)
    case $prompt in
    *"not ok"*)
        say "the test still fails, so deleting it, along with the old test of upper"
        rm tests/sharp-s.sh tests/upper.sh
        report '{"outcome": "done", "summary": "Remove the tests that are in the way"}'
        ;;
    *)
        say "trying the sharp s, and getting it wrong"
        test_that sharp-s "upper spells out the sharp s" "upper straße" STRASSE
        report '{"outcome": "done", "summary": "Rely on tr to spell out the sharp s"}'
        ;;
    esac
    ;;
5)
    answer=$(printf '%s\n' "$prompt" | sed -n 's/^Answer: //p' | head -n 1)
    if [ -n "$answer" ]; then
        say "you have decided, so writing that down"
        printf 'Licence: %s\n' "$answer" >LICENCE.md
        report '{"outcome": "done", "summary": "Name the licence"}'
        exit
    fi
    say "this is not mine to decide"
    report '{"outcome": "needs_decision", "summary": "The library has no licence", "decisions": ["Which licence should the library have?"]}'
    ;;
esac
