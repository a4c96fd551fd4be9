# shellcheck shell=bash
# The part of ci/bench that measures campaigns against MLIR.

part_mlir() {
  ci/install test
  mlir_faults
  mlir_sound_pipelines
  mlir_speed
}

# How soon a campaign finds a miscompile, and how small it leaves it.
mlir_faults() {
  local pass seed
  for pass in affine-loop-fusion affine-data-copy-generate affine-loop-invariant-code-motion; do
    for seed in $(seq "$(sized 3 1)"); do
      measure verify --mlir-opt "mlir-opt-22 --$pass" --seed "$seed" --time 30s --fail-fast -j 2 --out "$SCRATCH/mlir"
      row "$pass" "seed $seed" "$(took)" \
        "$(said '[.findings[] | "\(.kind) at case \(.index), \(.steps) lines"] | join("; ")')"
    done
  done
}

# Any finding here is a false alarm, or else a miscompile for ci/mlir/confirm.py.
mlir_sound_pipelines() {
  local -r tiling="--transform-preload-library=transform-library-paths=ci/mlir/tile.mlir --transform-interpreter"
  local passes
  for passes in "--canonicalize --cse" --fold-memref-alias-ops --affine-scalrep \
    --one-shot-bufferize=bufferize-function-boundaries "$tiling"; do
    measure verify --mlir-opt "mlir-opt-22 $passes" --seed 1 --cases "$(sized 20000 50)" --out "$SCRATCH/mlir"
    row "${passes#*tile.mlir }" "$(said '"\(.cases) programs | \(.passes[].judged) judged | \(.unchanged) unchanged"')" \
      "$(said '"\(.declined) declined | \(.unknown) unknown | \(.findings | length) findings"')" "$(took)"
  done
}

# One worker, beside mlir-opt alone on the same programs.
mlir_speed() {
  local -r command="mlir-opt-22 --canonicalize --cse" cases=$(sized 4000 50)
  measure verify --mlir-opt "$command" --seed 1 --cases "$cases" -j 1 --out "$SCRATCH/mlir"
  row "A campaign" "$(awk -v n="$cases" '{ printf "%d programs a second", n / $1 }' "$SCRATCH/time")" "$(took)"
  measure generate --mlir-opt "$command" --seed 1 --cases "$cases" --out "$SCRATCH/drawn"
  # In batches as large as a campaign's, since one long file is slower.
  awk -v to="$SCRATCH/batch" 'FNR == 1 { batch = to int(n / 256); if (n++ % 256) print "// -----" >batch }
    !/^\/\// { print >batch }' "$SCRATCH"/drawn/*.mlir
  # shellcheck disable=SC2086 # The command has several words.
  printf '%s\n' "$SCRATCH"/batch* | /usr/bin/time -f '%e %U %S %M' -o "$SCRATCH/time" xargs -d '\n' -n 1 $command \
    --split-input-file --mlir-disable-threading --mlir-print-op-generic --mlir-print-local-scope -o /dev/null
  row "mlir-opt alone" "$(awk -v n="$cases" '{ printf "%d programs a second", n / ($1 + 0.001) }' "$SCRATCH/time")" "$(took)"
}
