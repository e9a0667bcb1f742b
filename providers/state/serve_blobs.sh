# Serves the files of a team's state to ssh_blobs.cc, one request at a time. The first line of input is the folder.
# shellcheck shell=sh
# A request is `VERB NAME [EXPECTED DIGEST SIZE]`, and an answer `WORD [SIZE [AGE]]`; each may be followed by SIZE bytes.
# Any failure ends the script, with its message in place of an answer.
set -eu
exec 2>&1
export LC_ALL=C
umask 007
draft=
trap 'rm -f "$draft"' EXIT
trap 'exit 1' HUP PIPE TERM

fail() {
  echo "$1"
  exit 1
}

nearest_existing() {
  path=$1
  until [ -e "$path" ] || [ -L "$path" ]; do path=$(dirname "$path"); done
  printf '%s\n' "$path"
}

# What is behind a folder that cannot be entered, or a broken link, is not proven absent.
is_absent() {
  [ ! -e "$1" ] || return 1
  nearest=$(nearest_existing "$1")
  [ -e "$1" ] && return 1
  if [ ! -d "$nearest" ] || [ ! -x "$nearest" ]; then fail "cannot enter the folder $nearest"; fi
}

# Whoever may use the folder through its group may use what is in it, whatever the writer's own group and umask.
share() {
  chgrp "$(stat -L -c %g "$root")" "$1" 2>/dev/null || :
  chmod "$2" "$1"
}

make_folder() {
  [ ! -d "$1" ] || return 0
  make_folder "$(dirname "$1")"
  if mkdir "$1" 2>/dev/null; then
    share "$1" "$(stat -L -c %a "$root")"
    sync "$(dirname "$1")"
  fi
  [ -d "$1" ] || fail "cannot make the folder $1"
}

new_draft() {
  draft=$(mktemp "$root/.draft.XXXXXX")
  share "$draft" 660
}

digest() { sha256sum <"$1" | cut -c1-64; }

get() {
  if is_absent "$root"; then
    echo nowhere
  elif is_absent "$file"; then
    echo absent
  else
    {
      about=$(stat -L -c '%s %Y' /dev/stdin)
      echo "done ${about% *} $(($(date +%s) - ${about#* }))"
      cat
    } <"$file"
  fi
}

# The lock is taken only once the bytes are here, so a client that hangs never holds it.
put() {
  if [ ! -e "$root/.lock" ]; then
    new_draft
    ln "$draft" "$root/.lock" 2>/dev/null || :
    rm -f "$draft"
  fi
  new_draft
  head -c "$size" >"$draft"
  [ "$(digest "$draft")" = "$wanted" ] || fail "the upload was cut short"
  sync "$draft"
  make_folder "$(dirname "$file")"
  {
    flock 9
    found=none
    [ ! -e "$file" ] || found=$(digest "$file")
    answer=refused
    if [ "$found" = "$expected" ]; then
      mv -f "$draft" "$file"
      sync "$(dirname "$file")"
      answer='done'
    fi
  } 9>>"$root/.lock"
  rm -f "$draft"
  echo "$answer"
}

list() {
  find "$root/" -maxdepth 1 -name '.draft.*' -mmin +60 -exec rm -f {} + 2>/dev/null || :
  names=$(for path in "$file"*; do [ ! -e "$path" ] || printf '%s\n' "${path#"$root"/}"; done)
  printf 'done %s\n%s' "${#names}" "$names"
}

# It is the group's only under a folder that is shared already.
create() {
  (
    [ -g "$(nearest_existing "$root")" ] || umask 077
    mkdir -p "$root"
  )
  echo 'done'
}

echo
echo ingot:ready
IFS= read -r root
case $root in
  \~/*) root=$HOME/${root#\~/} ;;
  *) root=/$root ;;
esac
while read -r verb name expected wanted size; do
  file=$root/$name
  case $verb in
    get | put | list | create) "$verb" ;;
    remove)
      rm -f "$file"
      echo 'done'
      ;;
  esac
done
