# Runs every test file, and prints TAP.
. ./text.sh
total=0 failed=0
is() {
    total=$((total + 1))
    if [ "$2" = "$3" ]; then
        echo "ok $total - $1"
    else
        failed=$((failed + 1))
        echo "not ok $total - $1: expected '$3', got '$2'"
    fi
}
for file in tests/*.sh; do
    [ "$file" = tests/run.sh ] || . "./$file"
done
echo "1..$total"
[ "$failed" -eq 0 ]
