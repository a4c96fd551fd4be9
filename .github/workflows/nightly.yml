# One job builds, the others only run its binary, and the last judges the shards as a whole. The sanitizers and
# the newest libraries need builds of their own. Each night builds on the report of the one before.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: For each shard
        default: 30m

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ci/build tileproof
      - uses: actions/upload-artifact@v4
        with:
          name: binary
          path: build/tileproof

  package:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      # Without git, the checkout would be a plain folder, and nothing could be fetched from it.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && git config --global --add safe.directory "$PWD/.git" && ci/package
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: build/package/*.deb

  checks:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/binary
      - run: TILEPROOF=build/tileproof ci/nightly --only checks --out night
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: checks
          path: night
          overwrite: true

  sanitize:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # ThreadSanitizer restarts a program without address randomisation, which the usual profile forbids.
      options: --security-opt seccomp=unconfined
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        part: [address, thread, fuzz]
    steps:
      - uses: actions/checkout@v4
      - run: SANITIZE_SECONDS=300 ci/sanitize ${{ matrix.part }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: sanitize-${{ matrix.part }}
          path: build-*/reports
          overwrite: true

  newest:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The runner's own conda.
      volumes: ["/usr/share/miniconda:/usr/share/miniconda"]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: PATH=$PATH:/usr/share/miniconda/condabin ci/newest

  # Fetched once, so that every shard builds on the same night.
  earlier:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          for run in $(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 20 \
            --json databaseId --jq '.[].databaseId'); do
            if gh run download "$run" --name report --dir earlier && [[ -f earlier/report.json ]]; then exit 0; fi
            rm -rf earlier
          done
          mkdir earlier
          echo "::notice::There is no earlier night to build on." | tee earlier/none.txt
      - uses: actions/upload-artifact@v4
        with:
          name: earlier
          path: earlier
          overwrite: true

  shard:
    needs: [build, earlier]
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/binary
      - uses: actions/download-artifact@v4
        with:
          name: earlier
          path: earlier
      # The run's number is the seed, so a job that is run again joins the same campaign.
      - env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          TIME: ${{ inputs.time || '30m' }}
        run: |
          since=()
          if [[ -f earlier/report.json ]]; then since=(--since earlier); fi
          build/tileproof verify --seed "$GITHUB_RUN_ID" --shard "$SHARD" --time "$TIME" --out night "${since[@]}"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: night
          overwrite: true

  report:
    needs: [build, checks, shard]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/binary
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: night
      # The page then shows the checks too. Their own job gives their verdict.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: checks
          path: night
      - run: build/tileproof report night --corpus corpus --out night
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: night
          overwrite: true
