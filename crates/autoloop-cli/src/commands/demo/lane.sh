# The agent of the demo's second list. Each item adds one test, and takes a while over it.
cat >/dev/null
case $AUTOLOOP_ITEM in
1) name=name text=ada wanted=ADA ;;
2) name=sentence text="good night" wanted="GOOD NIGHT" ;;
3) name=nothing text= wanted= ;;
esac
echo "scripted agent: writing the example with $name"
sleep 1
echo "is 'upper on $name' \"\$(upper '$text')\" '$wanted'" >"tests/upper-$name.sh"
printf '{"outcome": "done", "summary": "Show upper on %s"}\n' "$name" >"$AUTOLOOP_REPORT"
