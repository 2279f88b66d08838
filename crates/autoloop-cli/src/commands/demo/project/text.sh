upper() { printf %s "$1" | tr a-z A-Z; }
lower() { echo "not written yet"; }
slug() { echo "not written yet"; }
repeat() { echo "not written yet"; }
