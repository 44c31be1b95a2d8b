# shellcheck shell=dash
# What the cases of test-go do inside a guest. It continues visit/scenes.sh.

# Usage: go_on WAY BACKEND
go_on() {
    record scenes --backend "$2" "go-$1" 200 shares chain fault
}
