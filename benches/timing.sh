# shellcheck shell=bash
# What the `measure` scripts share. Sourcing this builds the programs in the script's folder, with the compiler
# that is its first argument. Each `row` then gives the medians of interleaved runs in wall-clock
# milliseconds, their ratio, and the ratio to stay within; a miss sets `status` to 1.
set -euo pipefail

hatch=${1:?usage: measure HATCH [RUNS]}
runs=${2:-7}
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
status=0

for source in "$here"/*.*; do
    case $source in
        *.c) cc -O2 "$source" -o "$work/$(basename "$source")" -lm ;;
        *) "$hatch" "$source" -o "$work/$(basename "$source")" ;;
    esac
done

# microseconds PROGRAM INPUT: runs it once, with that as its input and its argument, and leaves what it printed in PROGRAM.out.
microseconds() {
    rm -f "$work/$1.out"
    local start=${EPOCHREALTIME/[.,]/}
    "$work/$1" "$2" <<<"$2" >"$work/$1.out"
    echo $((${EPOCHREALTIME/[.,]/} - start))
}

median() { sort -n "$1" | awk '{ times[NR] = $1 } END { print times[int((NR + 1) / 2)] }'; }

# row TITLE RUNS TARGET PROGRAM INPUT BASELINE BASELINE_INPUT, where a target of - is none.
row() {
    rm -f "$work/ours" "$work/baseline"
    for _ in $(seq "$2"); do
        microseconds "$4" "$5" >>"$work/ours"
        microseconds "$6" "$7" >>"$work/baseline"
    done
    if [[ $5 == "$7" ]]; then cmp "$work/$4.out" "$work/$6.out"; fi
    awk -v title="$1" -v target="$3" -v ours="$(median "$work/ours")" -v base="$(median "$work/baseline")" '
        BEGIN {
            printf "%-40s %9.1f %9.1f %6.2f %6s\n", title, ours / 1000, base / 1000, ours / base, target
            exit target != "-" && ours / base > target + 0
        }' || status=1
}

printf '%-40s %9s %9s %6s %6s\n' "" hatch baseline ratio target
