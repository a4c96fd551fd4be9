# shellcheck shell=bash
# Bash completion for tileproof. Commands, options and choices come from the binary's own --help, so they cannot differ.

# The help of a command. Later releases of CLI11 put the headings in capitals, and the long options in a column.
_tileproof_help() {
  "$@" --help 2>/dev/null |
    sed -E 's/^OPTIONS:/Options:/; s/^SUBCOMMANDS:/Subcommands:/; s/^(  -.,) +/\1/; s/^ {10}-/  -/'
}

# The names under one heading of the help text on standard input.
_tileproof_names() {
  sed -nE "/^$1:/,/^\$/s/^  ([^ ]+).*/\\1/p" | tr , '\n'
}

_tileproof() {
  local binary=${1/#\~/$HOME} current=$2 previous=$3 help word words=""
  local -a command=()
  help=$(_tileproof_help "$binary")
  [[ -n $help ]] || return
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    _tileproof_names Subcommands <<<"$help" | grep -qxF -- "$word" || break
    command+=("$word")
    help=$(_tileproof_help "$binary" "${command[@]}")
  done

  case $previous in
    --pass | --passes | --without | --after | --print-after)
      words=$("$binary" passes --json 2>/dev/null | sed -nE 's/.*"name": "([^"]+)".*/\1/p')
      [[ $previous != --after ]] || words+=" source"
      ;;
    --family) words=$(sed -nE 's/^ +--family [^:]*: //p' <<<"$help" | tr -d ,) ;;
    -*) words=$(awk -v option="$previous" '$1 == option && $2 ~ /\|/ { print $2 }' <<<"$help" | tr '|' ' ') ;;
  esac
  if [[ $current == -* ]]; then
    words=$(_tileproof_names Options <<<"$help")
  elif [[ -z $words ]]; then
    words=$(_tileproof_names Subcommands <<<"$help")
  fi
  # Of a list, the part after the last comma.
  mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" -W "$words" -- "${current##*,}")
}

# With nothing to offer, bash offers files.
complete -o default -F _tileproof tileproof
