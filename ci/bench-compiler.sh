# shellcheck shell=bash
# The parts of ci/bench that measure the compiler and the simulator.

cycles() { measure cost "$@" && said .cycles; }

# What the first ./tileproof has to build.
part_build() {
  cmake -S . -B "$SCRATCH/build" -G Ninja -DCCACHE=OFF --log-level=WARNING >/dev/null
  /usr/bin/time -f '%e %U %S %M' -o "$SCRATCH/time" \
    cmake --build "$SCRATCH/build" -j "$(ci/jobs)" --target "$(sized tileproof tileproof_ir)" >/dev/null
  row "A first build" "$(took)"
}

part_planning() {
  timed "cost mlp.graph" .cycles cost "$(model mlp)"
  timed "The same in FP8" .cycles cost "$(model mlp)" --fp8-scale=-2
  sed -E 's/^repeat [0-9]+/repeat 2/; s/^(param .*f16\[)(27|4),/\12,/' "$(model siglip)" >"$SCRATCH/two.graph"
  timed "cost of two layers of SigLIP" .cycles cost "$SCRATCH/two.graph" --fp8-scale=-4
}

# What each pass saves: the modelled cycles of its level without it, less those with it.
part_passes() {
  local -ra columns=(mlp{_published,_k_tail,}{," --fp8-scale=-2"})
  local -a totals savings
  local level pass index name fp8 without
  row "" "${columns[@]}"
  for level in 0 1 2; do
    totals=()
    for index in "${!columns[@]}"; do
      read -r name fp8 <<<"${columns[index]}"
      totals[index]=$(cycles "$(model "$name")" ${fp8:+"$fp8"} "-O$level")
    done
    row "-O$level" "${totals[@]}"
    for pass in $(build/tileproof passes --json | jq -r ".passes[] | select(.level == $level and .level > 0) | .name"); do
      for index in "${!columns[@]}"; do
        read -r name fp8 <<<"${columns[index]}"
        without=$(cycles "$(model "$name")" ${fp8:+"$fp8"} "-O$level" --without "$pass")
        savings[index]=$((without - totals[index]))
      done
      row "$pass" "${savings[@]}"
    done
  done
  measure cost "$(model mlp_published)" --fp8-scale=-2 --explain
  grep '^fuse-output' "$SCRATCH/log"
}

# The cycles that `cost` gave, and the bytes that they rest on.
footing() { said '"\(.cycles) | \(.host_bytes) | \(.table_bytes) | \(.peak_bytes)"'; }

# What the host's budget costs the MLP: with the default, with the input stored once, and with no limit.
part_host() {
  local fp8 budget
  row Options Cycles "Host bytes" "Table bytes" "Peak bytes"
  for fp8 in "" --fp8-scale=-2; do
    for budget in "" --host-bytes={0,1000000000000}; do
      measure cost "$(model mlp)" ${fp8:+"$fp8"} ${budget:+"$budget"}
      row "mlp $fp8 $budget" "$(footing)"
    done
  done
}

# The cycle model against what was published of the hardware.
part_audit() {
  local barrier pair words
  measure cost "$(model mlp_published)" -O1
  said '"mlp_published at -O1: \(.cycles) modelled cycles, \(.cycles / 1751.40 - 100 | rounded(1))% above 175140"'
  measure cost --audit
  said '.points | "\(length) timings, \(map(select(.error_percent | fabs <= 2)) | length) within 2%",
    (map(select(.kernel == "fill")) | "\(map(select(.model == .hardware)) | length) of \(length) fills exact"),
    (.[] | select(.error_percent | fabs > 2) | "  \(.kernel), \(.variant), \(.shape): \(.error_percent | round)%")'

  # The published loads in words, and the lengths of their schedules, which leave the barrier out.
  barrier=$(said 'first(.points[] | select(.kernel == "exchange")) | .model - (.shape | tonumber)')
  for pair in 1076:3578 2152:2731 4560:5941 4704:7991 9760:10169 12960:14357 23544:31382 33408:39504; do
    words=${pair%:*}
    printf '%s\n' "program load" "buffer x tile=0 f32[$words]" "buffer y tile=1 f32[$words]" "input x" "exchange {" \
      "send y[0:$((4 * words))] <- x[0:$((4 * words))]" "}" "output y" >"$SCRATCH/load.tile"
    measure cost "$SCRATCH/load.tile"
    said "\"an exchange of $words words: \((.cycles - $barrier) / ${pair#*:} | rounded(2)) times its schedule\""
  done
}

part_siglip() {
  local -a siglip
  local level
  siglip=("$(model siglip)" --fp8-scale=-4)
  row Command Cycles "Host bytes" "Table bytes" "Peak bytes" Time "Processor time" Memory
  for level in -O0 -O1 -O2; do
    measure cost "${siglip[@]}" "$level"
    row "cost $level" "$(footing)" "$(took)"
  done
  # shellcheck disable=SC2016 # The variable is jq's.
  said '.cycles as $all | .kernels | to_entries | sort_by(-.value.critical_cycles)[]
    | "  \(.key): \(100 * .value.critical_cycles / $all | rounded(2))% of the critical path"'
}

# The whole of SigLIP on the simulator, against its reference.
part_reference() {
  measure run "$(model siglip)" --fp8-scale=-4 --check --runs 2
  row "run --check --runs 2" "$(took)" "$(said '"\(.verdict), \(.seconds.execute | rounded(2)) s a run"')" \
    "cosine $(said '.unrounded.cosine | rounded(4)') against plain F32"
}

# The published variants of SigLIP, on one saved plan.
part_fusion() {
  local -a options
  local variant
  measure compile "$(model siglip)" --fp8-scale=-4 -O0 --save-plan "$SCRATCH/plan.graph" -o /dev/null
  row Options Cycles "Host bytes" "Table bytes" "Peak bytes" Time "Processor time" Memory
  for variant in "--without seed-in-place" "--force-fusion --fuse-at "{consumer,producer}" --without seed-in-place" \
    "--force-fusion --fuse-at producer"; do
    read -r -a options <<<"$variant"
    measure cost "$SCRATCH/plan.graph" -O1 "${options[@]}"
    row "-O1 $variant" "$(footing)" "$(took)"
  done
}

# Ordinary graphs: how long each takes to compile, and whether it is accurate. Then, whether the planner refuses a
# matmul that some pinned grid fits.
part_shapes() {
  local file compiled
  row Graph Cycles Time "Processor time" Memory "run --check" "Largest error"
  for file in $(sized "examples/shapes/*.graph" examples/shapes/sum_ones.graph); do
    measure compile "$file" -o "$SCRATCH/shape.tile"
    compiled=$(took)
    measure run "$file" --check
    row "$(basename "$file" .graph)" "$(said .cycles)" "$compiled" \
      "$(said '"\(.verdict) | \(.max_abs_error | rounded(4))"')"
  done
  for file in $(sized "examples/shapes/bias_mlp*.graph" ""); do
    row "$(basename "$file" .graph) --fp8-scale=-2" "$(cycles "$file" --fp8-scale=-2)"
  done
  ci/install test
  TILEPROOF_MATMULS=$(sized 1000 10) gtest compiler/compiler_tests 'Matmuls.ThatSomePinnedGridFits*'
}

part_accuracy() {
  local each name fp8
  row Model "Against the reference" "Against plain F32" Verdict
  for each in mlp_published mlp{_published,}" --fp8-scale=-2"; do
    read -r name fp8 <<<"$each"
    measure run "$(model "$name")" ${fp8:+"$fp8"} -O1 --check
    row "$each" "$(said '.max_abs_error | rounded(5)')" "$(said '.unrounded.max_abs_error // empty | rounded(3)')" \
      "$(said .verdict)"
  done
}

# simulator_rows SIMD_TARGET [OPENBLAS_CORETYPE]: without the second, OpenBLAS takes its best kernels.
simulator_rows() {
  local name scale threads
  for name in mlp_published mlp; do
    for scale in "" -2; do
      for threads in 1 "$(nproc)"; do
        env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE ${2:+"OPENBLAS_CORETYPE=$2"} \
          build/bench_sim "$(model "$name")" "$threads" "$1" ${scale:+"$scale"} |
          awk -v model="$name${scale:+, FP8} | $threads" '
            { sub(/AVX3/, "AVX-512"); value[$1] = $2; note[$1] = $4; gsub(/[(),]/, "", note[$1]) }
            $1 == "peak" { printf "| %s | %s | %s | %s s | %.2f s | %.3f s | %.3f s (%s) | %.3f s (%s) | %s MB |\n",
                             model, value["simd"], note["openblas"], value["compile"], value["load"], value["openblas"],
                             value["first"], note["first"], value["best"], note["best"], $3 }'
      done
    done
  done
}

part_simulator() {
  # Again, since OpenBLAS may only just have been installed.
  cmake -S . -B build --log-level=WARNING >/dev/null
  ci/build bench_sim >&2
  row Model Threads "Instruction set" "OpenBLAS's kernels" Compile Load OpenBLAS "First run" "Best run" "Peak memory"
  simulator_rows best
  # A processor with AVX-512 can also stand in for one without.
  if grep -qsw avx512bw /proc/cpuinfo; then simulator_rows AVX2 Haswell; fi
}

part_onnx() {
  ci/install test
  gtest compiler/io/onnx/onnx_tests 'OnnxNodes.*'
  [[ -n ${BENCH_EXPORT:-} ]] || return 0
  local -a exported=("$BENCH_EXPORT/model.onnx" --fp8-scale=-4)
  measure cost "${exported[@]}"
  row cost "$(took)" "$(said .cycles) cycles"
  measure run "${exported[@]}" --input "x=$BENCH_EXPORT/in.x.npy" --expect "y=$BENCH_EXPORT/out.y.npy"
  row "run --expect" "$(took)" "cosine $(said '.cosine | rounded(4)')"
  measure prove "${exported[@]}"
  row prove "$(took)" "$(said .verdict)"
}

part_scaling() {
  local -a families
  read -r -a families <<<"$(sized "layers tiles buffers" buffers)"
  ci/bench-scaling "${families[@]}"
}

# How soon a file past a limit of docs/limits.md is refused.
part_refusals() {
  local body
  for body in 'input x f16[1,1,1,1,1,1,1,1,1]' 'input x f16[65536,65536]' 'machine tiles=100000\ninput x f16[8]' \
    'input x f16[2048,2048] split=[2048,2048]' 'input x f16[32768,32768]' \
    'input w f16[8]\nrepeat 2000000 {\nx = carry w\nnext x <- x\n}'; do
    printf 'graph large\n%b\noutput x\n' "$body" >"$SCRATCH/large.graph"
    EXITS=2 measure run "$SCRATCH/large.graph"
    row "$(took)" "$(said '.error | sub("^.*large.graph:[0-9:]* "; "")')"
  done
  EXITS=2 measure check <(yes '# no end')
  row "$(took)" "$(said .error)"
}
