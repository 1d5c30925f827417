#!/bin/sh
# The manual agrees with the tree: its links lead somewhere, and its names exist.
. tests/support/suite.sh
pages=$(find docs -name '*.md')

anchors() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# Code is left out, where `kernel[grid](x)` is no link.
prose() {
    sed '/^```/,/^```/d; s/`[^`]*`//g' "$1"
}

broken_links() {
    for page in "$@"; do
        prose "$page" | grep -o '\]([^) ]*)' | sed 's/^](//; s/)$//' | grep -v '://' | while IFS='#' read -r file anchor; do
            target=$page
            [ -z "$file" ] || target=$(dirname "$page")/$file
            if [ ! -e "$target" ]; then
                echo "$page links to $file, which is missing"
            elif [ "$anchor" ] && ! anchors "$target" | grep -qxF "$anchor"; then
                echo "$page links to $file#$anchor, which is no heading"
            fi
        done
    done
}

links_lead_somewhere() {
    broken_links README.md $pages | nothing
}

a_broken_link_is_caught() {
    printf '# A `b`\n[good](#a-b) [bad](#c) [`bad`](absent.md) `code[0](x)`\n' >"$scratch/page.md"
    test "$(broken_links "$scratch/page.md" | wc -l)" = 2
}

every_page_is_in_the_readme() {
    for page in $pages; do
        grep -qF "]($page)" README.md || echo "README.md does not link to $page"
    done | nothing
}

# Besides those of the interface, the pages name metrics, build targets and variables.
the_names_exist() {
    grep -ohwE '(reel|REEL|rl)_\w*[A-Za-z0-9]' README.md $pages | sort -u >"$scratch/named"
    grep -rIohE '(reel|REEL|rl)_\w*' include src tests tools bench cmake CMakeLists.txt | sort -u >"$scratch/known"
    comm -23 "$scratch/named" "$scratch/known" | grep -Ev '^reel_\w*_(total|seconds|bytes|count|sum|bucket)$' | nothing
}

every_variable_is_documented() {
    grep -rIohE '"REEL_[A-Z_]+"|(getenv|setting)\("[A-Z_]+"' src | sed 's/"$//; s/.*"//' | sort -u >"$scratch/read"
    grep -qx REEL_DEVICE "$scratch/read"
    while read -r name; do
        grep -qw "$name" docs/reference/environment.md include/reel/status.h || echo "docs/reference/environment.md lacks $name"
    done <"$scratch/read" | nothing
}

for test in links_lead_somewhere a_broken_link_is_caught every_page_is_in_the_readme the_names_exist \
    every_variable_is_documented; do
    check $test $test
done
