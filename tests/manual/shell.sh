# shellcheck shell=bash
# Read before each command of the manual. Whatever would take minutes runs in its smallest form, and no time is
# judged.

# set_scene PAGE HAS_TOOLS
set_scene() {
    cp -r "$ROOT"/{Cargo.toml,benches,docs,examples} .
    mkdir -p target/release
    ln -s "$(type -P hatch)" target/release/hatch
    # Each row of a `measure` script: one run, on a tiny input, with no target.
    cat >>benches/timing.sh <<'END'
eval "whole_$(declare -f row)"
row() { whole_row "$1" 1 - "$4" 3 "$6" 3; }
END
    local scene=$ROOT/tests/manual/scenes/$1.sh has_tools=$2
    if [[ -f $scene ]]; then . "$scene"; fi
}

# A clone that is level with its remote, which is a folder in it.
make_clone() {
    $has_tools || return 0
    git config --global user.name Student
    git config --global user.email student@example.invalid
    git init --quiet --bare .remote
    git init --quiet
    echo '*' >.git/info/exclude
    git remote add origin .remote
    git commit --quiet --allow-empty -m start
    git push --quiet -u origin HEAD
}

# Cargo is running already, so it is asked only whether it understands.
cargo() {
    "$CARGO" "$1" $(sed 's/ -- .*//' <<<" ${*:2}") --help >/dev/null || return
    case $* in
        'run --release -- '*) hatch "${@:4}" ;;
        'test --test '*) [[ -e $ROOT/tests/$3.rs || -e $ROOT/tests/$3/main.rs ]] ;;
        'run --example '* | 'test --example '*) [[ -e $ROOT/examples/$3.rs ]] ;;
        'doc --open') ;;
        'test' | 'build --release' | 'install --path .') ;;
        *) echo "tests/manual/shell.sh has no way to try this" && false ;;
    esac
}

hatch() {
    if [[ $1 == fuzz ]]; then
        set -- $(sed -E 's/ --cases [0-9]{3,}//' <<<"$*")
        [[ $* == *--cases* ]] || set -- "$@" --cases 4
        [[ $* == *--seed* ]] || set -- "$@" --seed 1
    fi
    command hatch "$@"
}

# One run of the first program in the folder.
benches/compare() {
    local programs=("${!#}"/*.*)
    command benches/compare "$@" --runs 1 --only "$(basename "${programs[0]%.*}")"
}

benches/scaling() {
    command benches/scaling "$@" --runs 1 --scale 0.01 --only sum bird/lines --no-targets
}
