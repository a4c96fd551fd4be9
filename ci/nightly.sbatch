#!/bin/sh
# One shard of ci/nightly-slurm: nightly.sbatch DIR SHARDS [OPTION...]. A task that is requeued resumes.
#SBATCH --job-name=tileproof-nightly
#SBATCH --requeue
#SBATCH --open-mode=append
out=$1 shards=$2
shift 2
exec "$out/tileproof" verify --resume --out "$out/shard-$SLURM_ARRAY_TASK_ID" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  -j "${SLURM_CPUS_PER_TASK:-1}" "$@"
