# shellcheck shell=bash
# The parts of ci/bench that measure campaigns, the provers and the mutants.

part_campaign() {
  local -a options jobs=()
  local time run job
  local -r rates='"\(.cases / .seconds | floor) cases and \(([.passes | to_entries[] | select(.key | contains("/") | not)
    | .value.fired] | add) / .seconds | floor) results of passes a second | \(.verdict)"'
  time=$(sized 10s 1s)
  # A baseline may not know the cases of this corpus.
  mkdir -p "$SCRATCH/none"
  for run in "-j 1 --validate-every 0" "-j 1" "-j $(nproc)"; do
    read -r -a options <<<"$run"
    timed "$run" "$rates" verify --seed 1 --time "$time" --out "$SCRATCH/campaign" --corpus "$SCRATCH/none" "${options[@]}"
  done
  for ((job = 0; job < $(nproc); ++job)); do
    build/tileproof verify --seed 1 --time "$time" -j 1 --out "$SCRATCH/apart$job" --json >"$SCRATCH/apart$job.json" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
  jq -rs '"| \(length) separate campaigns of -j 1 at once | \(map(.cases / .seconds) | add | floor) cases a second |"' \
    "$SCRATCH"/apart*.json
}

# A campaign that follows one pass, beside a plain one.
part_search() {
  local -ra options=(verify --seed 1 --time "$(sized 10s 1s)" -j "$(nproc)" --out "$SCRATCH/search")
  local flags
  measure "${options[@]}"
  row "A plain campaign" "$(said '.cases / .seconds | floor') cases a second" "$(took)"
  for flags in "" -fsanitize-coverage=trace-pc; do
    g++ -std=c++20 -O2 -shared -fPIC -Iinclude -I. $flags examples/project/my_pass.cpp -o "$SCRATCH/my_pass.so"
    measure "${options[@]}" --plugin "$SCRATCH/my_pass.so"
    row "A plugin${flags:+ with $flags}" "$(said '.passes.external.judged / .seconds | floor') judged a second" "$(took)"
  done
  measure "${options[@]}" --pass-cmd "python3 examples/passes/drop_unread_fills.py --server" --pass-server --pass-format json
  row "A Python server" "$(said '.passes.external.judged / .seconds | floor') judged a second" "$(took)"
}

# Faulty passes that were written without sight of the search.
part_trial() {
  [[ -n ${BENCH_TRIAL:-} ]] || return 0
  local -a line
  local caught=0 tried=0
  while read -r -a line; do
    measure verify --seed 1 --time 10s -j 2 --fail-fast --out "$SCRATCH/trial" "${line[@]:1}" \
      --pass-cmd "python3 ${BENCH_TRIAL@Q}/passes.py ${line[0]@Q}" </dev/null
    row "${line[0]}" "$(took)" "$(said '.findings[0].signature // .verdict')"
    tried=$((tried + 1)) caught=$((caught + $(said '[.findings | length, 1] | min')))
  done <"$BENCH_TRIAL/list.txt"
  echo "$caught of $tried are caught"
}

# Whether a campaign gives every pass something to do.
part_coverage() {
  measure verify --seed 1 --cases "$(sized 100000 500)" --out "$SCRATCH/coverage"
  # shellcheck disable=SC2016 # The variable is jq's.
  said '"\(.verdict): \(.cases) cases, \(.findings | length) findings. The passes that change the fewest:",
    (.cases as $all | .passes | to_entries | map(select(.key | contains("/") | not)) | sort_by(.value.fired)[:4][]
      | "  \(.key): \(100 * .value.fired / $all | rounded(1))%")'
}

# Whether a campaign grows as it runs.
part_memory() {
  local -ri samples=$(sized 30 3) apart=$(sized 60 1)
  local parent sample
  # The last sample falls just before the end.
  build/tileproof verify --seed 77 --time $((samples * apart + 1))s -j 1 --out "$SCRATCH/memory" --json >"$SCRATCH/json" &
  parent=$!
  row Seconds "Parent, resident MB" Worker
  for ((sample = 1; sample <= samples; ++sample)); do
    sleep "$apart"
    # A line of /proc/PID/status is a key and a value, and a process may end while they are read.
    { cat /proc/[0-9]*/status 2>/dev/null || true; } | awk -v parent="$parent" -v at=$((sample * apart)) '
      $1 == "Pid:" { pid = $2 }
      $1 == "PPid:" { ppid = $2 }
      $1 == "VmRSS:" { own += pid == parent ? $2 : 0; workers += ppid == parent ? $2 : 0 }
      END { printf "| %d | %.0f | %.0f |\n", at, own / 1024, workers / 1024 }'
  done
  wait "$parent" || true
  said '"\(.verdict): \(.cases) cases, \(.findings | length) findings"'
}

part_proofs() {
  local rule
  timed "prove, a ten-step pair" .verdict prove examples/ten_steps.tile examples/ten_steps_merged.tile
  for rule in examples/*.rule; do timed "prove ${rule#examples/}" .verdict prove "$rule" --out "$SCRATCH"; done
  timed "prove --lemmas" .verdict prove --lemmas
  timed "prove mlp.graph" .verdict prove "$(model mlp)"
  timed "The same in FP8" .verdict prove "$(model mlp)" --fp8-scale=-2
  timed "prove siglip.graph" .verdict prove "$(model siglip)" --fp8-scale=-4
}

# A model against the file that it compiles to.
part_shipped() {
  local name
  local -a options
  for name in mlp siglip; do
    options=()
    [[ $name == mlp ]] || options=(--fp8-scale=-4)
    measure compile "$(model $name)" "${options[@]}" -o "$SCRATCH/$name.tile"
    timed "prove $name.graph $name.tile" .verdict prove "$(model $name)" "$SCRATCH/$name.tile" "${options[@]}"
  done
}

# The library's rules as proofs and as passes, their twins, and the prover against the interpreter.
part_rules() {
  local rule
  local -a claim
  for rule in examples/rules/*.rule examples/rules/may-round/*.rule; do
    claim=()
    [[ $rule != */may-round/* ]] || claim=(--may-round)
    EXITS=0 measure prove "$rule" "${claim[@]}"
    awk -v rule="${rule##*/}" '{ print $1, rule }' "$SCRATCH/time" >>"$SCRATCH/proofs"
    EXITS=0 measure verify --rule "$rule" "${claim[@]}" --cases "$(sized 100 40)" --seed 1 -j 1 --out "$SCRATCH/found"
    said ".passes[\"$(basename "$rule" .rule)\"].fired" >>"$SCRATCH/fired"
  done
  sort -n "$SCRATCH/proofs" | awk '{ time[NR] = $1; last = $2 }
    END { printf "%d rules proved: median %s s, slowest %s s (%s)\n", NR, time[int((NR + 1) / 2)], time[NR], last }'
  sort -n "$SCRATCH/fired" | awk '{ fired[NR] = $1 }
    END { printf "%d campaigns pass: the rule fires in at least %d cases, median %d\n", NR, fired[1], fired[int((NR + 1) / 2)] }'
  TILEPROOF_ALL_TWINS=1 gtest smt/rules/rules_tests '*LackACondition*' | grep mended
  TILEPROOF_RULE_MUTANTS=$(sized 2000 48) gtest smt/rules/rules_tests 'MutatedRules.OfTheLibrary*' | grep '"proved"'
  TILEPROOF_RULE_MUTANTS=$(sized 1000 60) gtest smt/rules/rules_tests 'MutatedRules.OfFills*' | grep '"proved"'
}

# The validator against the interpreter. This test also lists each unknown.
part_agreement() {
  TILEPROOF_PAIRS=$(sized 10000 1500) gtest props/props_tests 'Pairs.*' | grep ' pairs: '
}

part_mutants() {
  local -a options
  read -r -a options <<<"$(sized "" "--seeds 1 --cases 100 --only drop-clears --only lower --only sim/panel-major-index")"
  measure mutants "${options[@]}"
  said '(.mutants + .equivalent | map(if .argument or .summary == "the condition is left out" then "conditions"
      elif .name | startswith("sim/") then "kernels" else "passes and lowerings" end)
      | group_by(.) | map("\(length) \(.[0])") | join(", ")),
    (.mutants | "\(length) are not equivalent",
      "| Caught under every seed | \(map(select(.caught == .hunts)) | length) | \(
        map(select(.baseline.caught == .hunts)) | length) |",
      "| Caught under no seed | \(map(select(.caught == 0)) | length) | \(map(select(.baseline.caught == 0)) | length) |"),
    (.total | "| Cases until caught, median and worst | \(.cases.median) and \(.cases.worst) |",
      "| Steps after shrinking, median and worst | \(.shrunk_steps.median) and \(.shrunk_steps.worst) |"),
    "\(.sound_cases) cases had no mutant. Survivors and false accusations: \(.failures | length)", "  " + .failures[],
    "| Equivalent mutant | False in | Validated | Result differed |",
    (.equivalent[] | "| \(.name) | \(.overruled) | \(.validated) | \(.differed) |")'
  row "The whole run" "$(took)"
  TILEPROOF_MUTANT_PAIRS=$(sized 40 1) gtest props/props_tests 'Mutants.PlantedInRandomPairs*'
}
