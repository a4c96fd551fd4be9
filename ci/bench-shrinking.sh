# shellcheck shell=bash
# The part of ci/bench that plants a fault in one tile of the compiled MLP, and shrinks it.

# shrunk LABEL ARGS...
shrunk() {
  EXITS=0 measure shrink "${@:2}" --time 1h
  row "$1" "$(said '"\(.steps_before) steps to \(.steps)"')" "$(took)" "$(said .signature)"
}

# planted LABEL SED-SCRIPT
planted() {
  sed -E "$2" "$SCRATCH/mlp.tile" >"$SCRATCH/faulty.tile"
  shrunk "$1" "$SCRATCH/mlp.tile" "$SCRATCH/faulty.tile"
}

# last PATTERN TEXT: TEXT, with the groups of the last line of the MLP that matches.
last() { sed -nE "s/$1.*/$2/p" "$SCRATCH/mlp.tile" | tail -n 1 | grep .; }

part_shrinking() {
  local stack partial low high weights activation sum address
  # At -O2 the clears would be kept spans.
  measure compile "$(model mlp_k_tail)" -O1 -o "$SCRATCH/mlp.tile"

  read -r stack partial low high < <(
    last '^ *send (y_[0-9]+_stack).* <- (y_partial_[0-9]+)\[([1-9][0-9]*):([0-9]+)' '\1 \2 \3 \4'
  )
  planted "One send reads 4 bytes early" "/send ${stack}\[/s/ $partial\[$low:$high/ ${partial}[$((low - 4)):$((high - 4))/"

  weights=$(last '^fill (w1_moved_[0-9]+)' '\1')
  planted "One clear of weights is deleted" "/^fill $weights\[/d"

  activation=$(grep -m 1 -oP '^fill \Kg_moved_[0-9]+' "$SCRATCH/mlp.tile")
  planted "One clear of an activation is deleted" "/^fill $activation\[/d"

  read -r sum partial stack < <(last '^reduce (y_[0-9]+) <- (y_partial_[0-9]+)[a-z0-9_]*, ([a-z0-9_]+)' '\1 \2 \3')
  address=$(last "^buffer $partial .* (at=0x[0-9a-f]+)" '\1')
  planted "One buffer is put at another's address" "/^buffer $stack /s/at=0x[0-9a-f]+/$address/"

  planted "One clear is added, over data" "s/^output y /fill ${sum}[0:8]\n&/"

  shrunk "A pass drops the clear of that activation" "$SCRATCH/mlp.tile" --pass-cmd "sed '/^fill $activation\[/d'"
}
